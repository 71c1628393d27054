import type { Finding } from "../decision.ts";
import type { RateLimit } from "../policy/document.ts";
import type { Tool } from "../policy/tool.ts";
import type { SessionEvent } from "../session/events.ts";
import type { Scene } from "./request.ts";

/** The counter of the policy's own limit. A tool's is its entry, so the tools of a glob share one. */
const ALL_TOOLS = "";

/** `events` are those of the turn so far, whose calls count too. */
export function checkRateLimits(scene: Scene, tool: Tool, events: readonly SessionEvent[], findings: Finding[]): void {
  const overall = scene.policy.document.rateLimit;
  if (tool.rateLimit) check(scene, tool.entry, tool.rateLimit, events, findings);
  if (overall) check(scene, ALL_TOOLS, overall, events, findings);
}

export function spend({ policy, facts }: Scene, tool: Tool, events: SessionEvent[]): void {
  const overall = policy.document.rateLimit;
  if (tool.rateLimit) events.push({ type: "spend", counter: tool.entry, at: facts.now, keep: tool.rateLimit.calls });
  if (overall) events.push({ type: "spend", counter: ALL_TOOLS, at: facts.now, keep: overall.calls });
}

function check(
  { session, facts }: Scene,
  counter: string,
  { calls, seconds }: RateLimit,
  events: readonly SessionEvent[],
  findings: Finding[],
): void {
  const left = calls - events.filter((event) => event.type === "spend" && event.counter === counter).length;
  const mustHaveLapsed = left <= 0 ? facts.now : session.spent.get(counter)?.at(-left);
  const wait = mustHaveLapsed === undefined ? 0 : Math.ceil((mustHaveLapsed - facts.now) / 1000 + seconds);
  if (wait <= 0) return;
  const scope = counter === ALL_TOOLS ? "this session" : "this tool";
  const reason = `${scope} is limited to ${calls} calls in ${seconds} s; try again in ${wait} s`;
  findings.push({ verdict: "deny", rule: "rate-limit", reason });
}
