import type { Decision } from "../core/decision.ts";
import type { Json } from "../core/json/value.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Observation } from "../core/session/observe.ts";
import { Gate } from "../gate/gate.ts";
import type { OpenParams } from "../gate/opening.ts";
import { MemoryStore } from "../store/memory.ts";

/** One thing that happened in a conversation: text that the model saw, or one turn of its calls. */
export type Step =
  | { readonly observation: Observation }
  | { readonly calls: readonly Json[]; readonly sources?: Readonly<Record<string, string>> };

/** Runs a conversation through a gate of its own, to the end whatever is decided. Returns a decision for each call. */
export async function replay(policy: Policy, steps: readonly Step[], opening: OpenParams = {}): Promise<Decision[]> {
  const gate = new Gate({ policy, store: new MemoryStore(() => policy.sessionMs) });
  const session = await gate.openSession(opening);
  const decisions: Decision[] = [];
  for (const step of steps) {
    if ("observation" in step) await gate.observe({ session, ...step.observation });
    else decisions.push(...(await gate.routeAll({ session, ...step })));
  }
  return decisions;
}
