import type { Call } from "../call.ts";
import type { Scene } from "../decide/request.ts";
import type { Finding } from "../decision.ts";
import { matchesGlob } from "../policy/glob.ts";

/**
 * A rule may name a host's own tool, such as `Bash`, while the call is decided under a shared name. It must still
 * apply, and it expects the host's own arguments.
 */
export function applyOwnRules({ policy, session, taintedBy }: Scene, call: Call): Finding[] {
  const ids = (policy.document.rules ?? [])
    .filter(({ tools }) => tools?.some((pattern) => pattern !== "*" && matchesGlob(pattern, call.name)))
    .map(({ id }) => id);
  if (ids.length === 0) return [];
  const findings: Finding[] = [];
  const input = { tool: call.name, args: call.arguments, vars: session.vars, sources: {} };
  policy.rules.apply({ ...input, tainted: taintedBy !== undefined }, findings);
  return findings.filter(({ rule }) => ids.includes(rule));
}
