// What each tool may do. Guards, rules and limits can tighten any of it.
import type { Verdict } from "../../core/decision.ts";
import type { Effect } from "../../core/policy/document.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { GUARD_TYPES, type Subject } from "./subjects.ts";

export interface Powers {
  readonly tool: string;
  readonly effect: Effect;
  /** The verdict on a call that passes its checks. */
  readonly clean: Verdict;
  readonly tainted: Verdict;
  /** When the verdict after taint is another. */
  readonly unless: readonly string[];
  readonly output: "trusted" | "untrusted" | "trusted fields";
  readonly private: boolean;
  readonly checks: readonly string[];
}

export function powersOf(policy: Policy, subject: Subject): Powers {
  const { name, tool, rules } = subject;
  const { effect, whenTainted, rateLimit } = tool;
  const clean = effect === "destructive" ? "ask" : "allow";
  const afterTaint = typeof whenTainted === "string" ? whenTainted : "ask";
  const tainted = afterTaint === "allow" ? clean : afterTaint;
  const guards = subject.arguments.flatMap(({ name: argument, types }) =>
    types.filter(({ type }) => GUARD_TYPES.includes(type)).map(({ type }) => `${argument}: ${type}`),
  );
  return {
    tool: name,
    effect,
    clean,
    tainted,
    unless: effect === "destructive" ? [] : exceptions(policy, subject),
    output: tool.trustedOutput ? "trusted" : tool.trustedFields.length > 0 ? "trusted fields" : "untrusted",
    private: tool.private !== false,
    checks: [
      ...new Set(guards),
      ...rules.map(({ id }) => `rule ${id}`),
      ...(rateLimit ? [`${rateLimit.calls} in ${rateLimit.seconds} s`] : []),
    ],
  };
}

function exceptions({ document: { judge }, usesSeenLinks }: Policy, { tool }: Subject): string[] {
  const { effect, whenTainted, arguments: args } = tool;
  if (typeof whenTainted !== "string") return ["allowIf holds"];
  if (whenTainted !== "allow") return [];
  return [
    ...(effect === "read" && args.takesLinks && usesSeenLinks ? ["a new link could leak"] : []),
    ...(judge && (judge.effects ?? ["write"]).includes(effect) ? ["the judge objects"] : []),
  ];
}
