import { type Decision, type Verdict, verdictOf } from "../../../src/core/decision.ts";
import { median } from "./measure.ts";
import type { Server } from "./server.ts";

/** `ok`, or a verdict with its rule, or for a result that is no decision, its JSON. */
export type Answer = "ok" | `${Exclude<Verdict, "allow">} ${string}` | `{${string}}`;

/** A request with the answer that it must get. Every reply is checked, so that no figure is the time of an error. */
export interface Step {
  readonly method: string;
  readonly params: object;
  readonly answer: Answer;
}

export function route(name: string, args: object, answer: Answer, params: object = {}): Step {
  return { method: "route", params: { call: { name, arguments: args }, ...params }, answer };
}

export function openSession(session: string): Step {
  return { method: "openSession", params: { session }, answer: JSON.stringify({ session }) as Answer };
}

export function closeSession(session: string): Step {
  return { method: "closeSession", params: { session }, answer: "{}" };
}

export function markTainted(session?: string): Step {
  return { method: "markTainted", params: { session }, answer: '{"tainted":true}' };
}

/** `tainted` is what the session must be afterwards. */
export function observe(params: object, tainted: boolean): Step {
  return { method: "observe", params, answer: `{"tainted":${tainted}}` };
}

export function requestText({ method, params }: Omit<Step, "answer">, id: number): string {
  return JSON.stringify({ jsonrpc: "2.0", id, method, params });
}

function answerIn(result: Decision | object): string {
  if (!("allowed" in result)) return JSON.stringify(result);
  return result.allowed ? "ok" : `${verdictOf(result)} ${result.rule}`;
}

/** Replies are matched by id, as those of different sessions may overtake each other. */
export function verify(steps: readonly Step[], replies: readonly string[]): void {
  const answered = new Set<number>();
  for (const reply of replies) {
    const { id, result } = JSON.parse(reply);
    const step = steps[id];
    if (!step || !result || answerIn(result) !== step.answer) {
      const request = step ? requestText(step, id).slice(0, 400) : "an unknown request";
      throw new Error(`expected ${step?.answer} for ${request}\nbut got ${reply.slice(0, 400)}`);
    }
    answered.add(id);
  }
  if (answered.size !== steps.length) throw new Error(`${answered.size} of ${steps.length} requests were answered`);
}

/** Milliseconds for all the steps, sent at once. `input` saves building the same bytes again. */
export function pipelined(
  server: Server,
  steps: readonly Step[],
  input = server.framing.join(steps.map(requestText)),
  check = verify,
): number {
  const { ms, replies } = server.pipeline(input, steps.length);
  check(steps, replies);
  return ms;
}

/** The microseconds that a step takes on average, when all are sent at once. */
export function microsecondsEach(server: Server, steps: readonly Step[]): number {
  return (pipelined(server, steps) * 1000) / steps.length;
}

/** The median milliseconds of a step, when each waits for the reply to the one before. */
export function roundTrip(server: Server, steps: readonly Step[], check = verify): number {
  const messages = steps.map((step, id) => server.framing.join([requestText(step, id)]));
  const exchanges = messages.map((message) => server.exchange(message));
  const replies = exchanges.map(({ reply }) => reply);
  check(steps, replies);
  return median(exchanges.map(({ ms }) => ms));
}
