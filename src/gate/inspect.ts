import { type ApprovalState, stateOf } from "../core/session/approvals.ts";
import type { Session } from "../core/session/session.ts";
import { isoTime } from "../core/text.ts";

/** A session's state, without any of its content. */
export interface SessionReport {
  readonly tainted: boolean;
  readonly taintedBy?: string;
  readonly private: boolean;
  readonly privateBy?: string;
  readonly allowlist?: readonly string[];
  /** The latest messages, numbered from the session's first. */
  readonly messages: readonly ({ readonly number: number } & Session["history"][number])[];
  readonly approvals: readonly { id: string; tool: string; rule: string; state: ApprovalState; expiresAt: string }[];
}

export function reportOn(session: Session): SessionReport {
  const { taintedBy, privateBy, history } = session;
  return {
    tainted: taintedBy !== undefined,
    taintedBy,
    private: privateBy !== undefined,
    privateBy,
    allowlist: session.allowlist && [...session.allowlist],
    messages: history.map((message, index) => ({ number: session.messages - history.length + index + 1, ...message })),
    approvals: session.approvals.all().map((approval) => {
      const { id, tool, rule, expiresAt } = approval;
      return { id, tool, rule, state: stateOf(approval, Date.now()), expiresAt: isoTime(expiresAt) };
    }),
  };
}
