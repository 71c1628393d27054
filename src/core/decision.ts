export type Verdict = "allow" | "ask" | "deny";

export interface Decision {
  readonly allowed: boolean;
  /** Implies `allowed: false`. */
  readonly needsApproval: boolean;
  /** A built-in id, or that of one of the policy's rules. */
  readonly rule: string;
  /** Safe to hand back to the model. */
  readonly reason: string;
  readonly approval?: { readonly id: string; readonly preview: string; readonly expiresAt: string };
  /** For each host that was looked up, the addresses that were checked. Connect to one of these. */
  readonly addresses?: Readonly<Record<string, readonly string[]>>;
  /** In report-only mode, the verdict that was not enforced. */
  readonly wouldBe?: "ask" | "deny";
}

/** One check's objection to a call. */
export interface Finding {
  readonly verdict: "ask" | "deny";
  readonly rule: string;
  readonly reason: string;
}

export const BUILT_IN_RULES = [
  "ok",
  "malformed-call",
  "unknown-tool",
  "not-in-allowlist",
  "arguments",
  "url",
  "email",
  "path",
  "command",
  "rate-limit",
  "injection-phrase",
  "secret",
  "destructive",
  "tainted-write",
  "data-leak",
  "self-protection",
  "judge",
  "unavailable",
] as const;

export const ALLOWED: Decision = { allowed: true, needsApproval: false, rule: "ok", reason: "ok" };

export function denial(rule: (typeof BUILT_IN_RULES)[number], reason: string): Decision {
  return { allowed: false, needsApproval: false, rule, reason };
}

/** For a finding that denies. One that asks needs an approval, which `decide` makes. */
export function refusal({ rule, reason }: Finding): Decision {
  return { allowed: false, needsApproval: false, rule, reason };
}

export function verdictOf(decision: Decision): Verdict {
  if (decision.allowed) return "allow";
  return decision.needsApproval ? "ask" : "deny";
}
