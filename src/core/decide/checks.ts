import type { Call } from "../call.ts";
import type { Finding } from "../decision.ts";
import type { Inspection } from "../inspection.ts";
import type { Tool } from "../policy/tool.ts";
import type { SessionEvent } from "../session/events.ts";
import { checkAfterTaint } from "./after-taint.ts";
import { checkRateLimits } from "./rate-limit.ts";
import type { Scene } from "./request.ts";
import { scanArguments } from "./scan.ts";

const DESTRUCTIVE: Finding = {
  verdict: "ask",
  rule: "destructive",
  reason: "a destructive tool always needs approval",
};
const NO_SOURCES = {};

export function isDenial(finding: Finding): boolean {
  return finding.verdict === "deny";
}

/** Every check that needs no network, in the order in which their findings are reported. A check can only add one. */
export function runChecks(scene: Scene, tool: Tool, call: Call, events: readonly SessionEvent[]): Inspection {
  const { policy, session, request, facts, taintedBy } = scene;
  const findings: Finding[] = [];
  const { vars, requests } = session;
  const tainted = taintedBy !== undefined;
  const inspection: Inspection = { vars, files: facts.files, findings, links: [], tainted, requests };
  if (request.alsoCheck) findings.push(...request.alsoCheck(scene));

  const fault = tool.arguments.validate(call.arguments);
  if (fault !== undefined) findings.push({ verdict: "deny", rule: "arguments", reason: fault });
  else scanArguments(tool, call, findings);
  // The rest may rely on the form and size of the arguments.
  if (findings.some(isDenial)) return inspection;

  for (const check of tool.arguments.checks) check(call.arguments, inspection);
  if (!policy.rules.isEmpty) {
    const input = { tool: call.name, args: call.arguments, vars, sources: request.sources ?? NO_SOURCES };
    policy.rules.apply({ ...input, tainted }, findings, request.onRuleFailure);
  }
  checkRateLimits(scene, tool, events, findings);
  if (tool.effect === "destructive") findings.push(DESTRUCTIVE);
  if (tainted) checkAfterTaint(scene, tool, call, inspection);
  return inspection;
}
