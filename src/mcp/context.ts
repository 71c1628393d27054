import type { Peer } from "./peer.ts";
import type { Pins } from "./pins.ts";
import type { ClientSession } from "./session.ts";

/** What the parts of one proxy share. */
export interface Context {
  readonly client: Peer;
  readonly server: Peer;
  readonly session: ClientSession;
  readonly pins: Pins;
  /** Tells this server from the client's others, so that an approval holds for it alone. */
  readonly scope: string;
  readonly reportOnly: boolean;
  /** What a person types to answer a pending call, and to review a changed definition. Safe to show to the model. */
  readonly commands: { readonly approvals: string; readonly accept: string };
  readonly log: (line: string) => void;
}
