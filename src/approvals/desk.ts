import type { KeyObject } from "node:crypto";
import { RequestError } from "../gate/errors.ts";
import type { Gate } from "../gate/gate.ts";
import { type HeldApproval, NO_SUCH_APPROVAL } from "../gate/settling.ts";
import { signApproval } from "./keys.ts";

/** What the terminal and the page share: finding a pending call, and answering it through the gate. */
export class Desk {
  constructor(
    private readonly gate: Gate,
    private readonly key: KeyObject | undefined,
  ) {}

  async pending(): Promise<HeldApproval[]> {
    return this.gate.pendingApprovals();
  }

  /** The one pending call whose id starts with the prefix. */
  async find(prefix: string): Promise<HeldApproval> {
    const [found, ...others] = (await this.pending()).filter(({ id }) => id.startsWith(prefix));
    if (!found) throw new RequestError(NO_SUCH_APPROVAL);
    if (others.length > 0) throw new RequestError(`${others.length + 1} ids start like that; give more of the id`);
    return found;
  }

  /** Takes the approval that the person was shown, not its id, so that nothing else can be signed. */
  async approve({ id, call }: HeldApproval): Promise<void> {
    await this.gate.approve({ id, signature: this.key && signApproval(this.key, id, call) });
  }

  async reject(id: string): Promise<void> {
    await this.gate.reject({ id });
  }
}
