import type { Grant } from "../trust/trust.ts";

/**
 * Everything that can happen to a session, as plain JSON. Stores keep these, so a change here is a change of format.
 * Text from the conversation is only ever under `content`, which a store keeps apart; an event that has lost its
 * content grants nothing.
 */
export type SessionEvent =
  | { readonly type: "open"; readonly name: string /** JSON text. */; readonly vars: string }
  | { readonly type: "narrow"; readonly allowlist: readonly string[] }
  | { readonly type: "taint"; readonly source: string }
  | { readonly type: "private"; readonly source: string }
  | MessageEvent
  /** Hashes of links that stood in text which the model did not write. */
  | { readonly type: "seen"; readonly links: readonly string[] }
  /** Fingerprints of words that the model put into a call. */
  | { readonly type: "written"; readonly prints: readonly number[] }
  /** The tool, or without one every tool, vouches for nothing new from here on. */
  | { readonly type: "distrust"; readonly tool?: string }
  /** One allowed call, counted against a rate limit that needs the last `keep` of them. */
  | { readonly type: "spend"; readonly counter: string; readonly at: number; readonly keep: number }
  | AskEvent
  | SettleEvent;

export interface MessageEvent {
  readonly type: "message";
  readonly source: "system" | "user" | "tool" | "model" | "report";
  /** The tool, or the host's description of where the text came from. */
  readonly origin?: string;
  readonly taints: boolean;
  readonly vouches: boolean;
  /** Why it vouches for less than its source would suggest. */
  readonly note?: string;
  readonly content?: readonly Grant[];
}

export interface AskEvent {
  readonly type: "ask";
  readonly id: string;
  readonly tool: string;
  readonly rule: string;
  readonly expiresAt: number;
  /** `call` is the call's canonical JSON, which an approval is bound to. */
  readonly content?: { readonly call: string; readonly preview: string };
}

export interface SettleEvent {
  readonly type: "settle";
  readonly id: string;
  readonly state: "approved" | "rejected" | "used";
  readonly signature?: string;
}

/** Whether an event spends something that another process may be spending too. The others only add knowledge. */
export function isContested({ type }: SessionEvent): boolean {
  return type === "spend" || type === "ask" || type === "settle";
}
