import type { Request } from "../core/decide/request.ts";
import type { Decision } from "../core/decision.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Observation } from "../core/session/observe.ts";
import { Gate } from "../gate/gate.ts";
import type { NeedsAnswerer } from "../gate/needs.ts";
import type { OpenParams } from "../gate/opening.ts";
import { MemoryStore } from "../store/memory.ts";

/** One thing that happened in a conversation: text that the model saw, or one turn of its calls. */
export type Step =
  { readonly observation: Observation } | Pick<Request, "calls" | "sources" | "mayRun" | "onRuleFailure">;

export interface ReplayOptions {
  /** Without it, DNS and the judge are really asked. */
  readonly answerNeeds?: NeedsAnswerer;
  readonly afterStep?: () => void;
}

/** Runs a conversation through a gate of its own, to the end whatever is decided. Returns a decision for each call. */
export async function replay(
  policy: Policy,
  steps: readonly Step[],
  opening: OpenParams = {},
  { answerNeeds, afterStep }: ReplayOptions = {},
): Promise<Decision[]> {
  const gate = new Gate({ policy, store: new MemoryStore(() => policy.sessionMs), answerNeeds });
  const session = await gate.openSession(opening);
  const decisions: Decision[] = [];
  for (const step of steps) {
    if ("observation" in step) await gate.observe({ session, ...step.observation });
    else for (const decision of await gate.routeAll({ session, ...step })) decisions.push(decision);
    afterStep?.();
  }
  return decisions;
}
