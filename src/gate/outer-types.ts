import type { Decision } from "../core/decision.ts";
import type { Json, JsonObject } from "../core/json/value.ts";

export interface FetchParams {
  readonly session?: string;
  readonly url: string;
  /** The policy's tool that the request counts as a call to. `fetch` by default. */
  readonly tool?: string;
  readonly allowlist?: readonly string[];
  readonly sources?: Readonly<Record<string, string>>;
  readonly timeoutSeconds?: number;
  readonly maxBytes?: number;
}

export interface Fetched {
  /** On the last URL that was tried. The fields after `url` are there only if it allows. */
  readonly decision: Decision;
  /** Where the redirects ended, or the one that was refused. */
  readonly url: string;
  readonly status?: number;
  readonly contentType?: string;
  readonly text?: string;
  /** Whether the body went on past `maxBytes`. */
  readonly truncated?: boolean;
}

export interface FenceParams {
  readonly session?: string;
  readonly content: Json;
  readonly source?: string;
}

export interface Fenced {
  readonly text: string;
  readonly tainted: true;
}

export interface ExtractParams extends FenceParams {
  readonly schema: JsonObject;
  readonly instructions?: string;
}

export interface Extracted {
  readonly value: JsonObject;
  /** Whether the session is tainted, by this or by anything before it. */
  readonly tainted: boolean;
}
