import type { AuditEntry, AuditLog } from "../audit/entry.ts";
import type { Call } from "../core/call.ts";
import type { Outcome } from "../core/decide/decide.ts";
import { type Decision, denial } from "../core/decision.ts";
import type { Eventual } from "../core/eventual.ts";
import type { Policy } from "../core/policy/policy.ts";

export interface RecorderOptions {
  readonly audit?: AuditLog;
  /** Lets refused calls pass, and says in `wouldBe` what would have happened. */
  readonly reportOnly?: boolean;
  readonly onRefusal?: (decision: Decision, call: Call | undefined, session: string | undefined) => void;
}

/** Tells stderr and the audit log what the gate did. */
export class Recorder {
  /** `ownName` stands for the connection's own session in the log. */
  constructor(
    private readonly options: RecorderOptions,
    private readonly ownName: string,
  ) {}

  /** Undefined without an audit log. */
  audit(session: string | undefined, policy: Policy, what: AuditEntry["what"]): Promise<void> | undefined {
    return this.options.audit?.append({ session: session ?? this.ownName, policy: policy.hash, what });
  }

  decision(
    session: string | undefined,
    policy: Policy,
    call: Call | undefined,
    decision: Decision,
    dryRun = false,
  ): Promise<void> | undefined {
    if (!decision.allowed || decision.wouldBe) this.options.onRefusal?.(decision, call, session);
    return this.audit(session, policy, { event: "decision", call, decision, dryRun });
  }

  /** Records a turn, and holds its answer back until the audit log has it. */
  turn<Answer>(
    outcome: Outcome,
    { session, dryRun }: { readonly session?: string; readonly dryRun?: boolean },
    policy: Policy,
    answer: (decisions: readonly Decision[]) => Answer,
  ): Eventual<Answer> {
    const { audit, reportOnly, onRefusal } = this.options;
    const decisions = reportOnly ? outcome.decisions.map(letPass) : outcome.decisions;
    if (!audit && !onRefusal) return answer(decisions);
    let written: Promise<void> | undefined;
    decisions.forEach((decision, index) => {
      const call = outcome.calls[index];
      written = this.decision(session, policy, typeof call === "string" ? undefined : call, decision, dryRun);
    });
    const taint = dryRun ? undefined : outcome.events.find((event) => event.type === "taint");
    if (taint) written = this.audit(session, policy, { event: "taint", source: taint.source });
    if (!written) return answer(decisions);
    return written.then(
      () => answer(decisions),
      (error: Error) => {
        const unaudited = denial("unavailable", `nothing is allowed while ${error.message}`);
        onRefusal?.(unaudited, undefined, session);
        return answer(decisions.map(() => unaudited));
      },
    );
  }
}

/** A failure of the gate itself is no verdict of the policy, and stands even in report-only mode. */
function letPass(decision: Decision): Decision {
  if (decision.allowed || decision.rule === "unavailable") return decision;
  const { rule, reason } = decision;
  return { allowed: true, needsApproval: false, rule, reason, wouldBe: decision.needsApproval ? "ask" : "deny" };
}
