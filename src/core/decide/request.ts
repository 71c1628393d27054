import type { Finding } from "../decision.ts";
import type { Files } from "../guards/path.ts";
import type { Json } from "../json/value.ts";
import type { Policy } from "../policy/policy.ts";
import type { Session } from "../session/session.ts";

/** One model turn: calls that were all written before any of their results was read. */
export interface Request {
  readonly calls: readonly Json[];
  readonly allowlist?: readonly string[];
  /** From a host that tracks taint itself. Adds to the session's taint, and turns off automatic taint. */
  readonly tainted?: boolean;
  /** The host's word on where each argument came from. */
  readonly sources?: Readonly<Record<string, string>>;
  readonly dryRun?: boolean;
  /** Tells apart tools of one name in one session, such as those of two MCP servers. An approval is bound to it. */
  readonly scope?: string;
  /**
   * Which refused calls may run all the same, and so count as if allowed: `asked` where the host asks the person
   * itself, `all` in report-only mode. No approval is created for them.
   */
  readonly mayRun?: "asked" | "all";
  /** Told of each policy rule that could not be evaluated. A decision shows only its first finding. */
  readonly onRuleFailure?: (id: string) => void;
  /** One more check, for a way in that knows more of a call than its arguments. Like any other, it can only object. */
  readonly alsoCheck?: (scene: Scene) => readonly Finding[];
}

export type JudgeVerdict = "safe" | "unsafe" | "escalate" | "failed";

/** What the judge is shown: the user's messages, and the call as canonical JSON. */
export interface JudgeQuestion {
  readonly requests: readonly string[];
  readonly call: string;
}

/** Something that a decision cannot be made without. The gate fetches it and decides again. */
export type Need = { readonly kind: "dns"; readonly host: string } | ({ readonly kind: "judge" } & JudgeQuestion);

export interface Answers {
  /** By host; empty for a failed look-up. */
  readonly addresses: Map<string, readonly string[]>;
  /** By call. */
  readonly verdicts: Map<string, JudgeVerdict>;
}

/** All that a decision takes from the world. */
export interface Facts {
  readonly now: number;
  readonly files: Files;
  readonly newApprovalId: () => string;
  readonly answers: Answers | undefined;
}

/** What every call of a turn is judged against. */
export interface Scene {
  readonly policy: Policy;
  readonly session: Session;
  readonly request: Request;
  readonly facts: Facts;
  /** The taint as it stood before the turn. */
  readonly taintedBy: string | undefined;
}
