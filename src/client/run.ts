import type { Conversation, Decision, RunOptions } from "./api.ts";
import { CallgateError, Refused } from "./errors.ts";

export async function runGuarded<Args extends object, Result>(
  gate: Conversation,
  name: string,
  args: Args | string,
  tool: (args: Args) => Result,
  { ask }: RunOptions = {},
): Promise<Awaited<Result>> {
  // Text cannot change between the check and the run, as an object can.
  const text = typeof args === "string" ? args : (JSON.stringify(args) ?? "{}");
  await admit(gate, { name, arguments: text }, ask);
  const checked: Args = JSON.parse(text, typeof args === "string" ? refuseRounding : undefined);
  let result: Awaited<Result>;
  try {
    result = await tool(checked);
  } catch (error) {
    await gate.observe({ source: "tool", tool: name, content: String(error), isError: true });
    throw error;
  }
  await gate.observe({ source: "tool", tool: name, content: result });
  return result;
}

/** Returns only if the daemon allows the call. */
async function admit(gate: Conversation, call: object, ask: RunOptions["ask"]): Promise<void> {
  let decision: Decision = await gate.route(call);
  let cause: unknown;
  if (decision.approval && ask) {
    const { id } = decision.approval;
    const yes = (await ask(decision.approval, decision)) === true;
    // It may have lapsed, or have been answered elsewhere or with a signature. Routing again settles that.
    await (yes ? gate.approve(id) : gate.reject(id)).catch((error: CallgateError) => {
      if (error.code === undefined) throw error;
      cause = error;
    });
    if (yes) decision = await gate.route(call);
  }
  if (decision.allowed !== true) throw new Refused(decision, cause === undefined ? undefined : { cause });
}

/** The daemon checked every digit, and the tool would get another number. */
function refuseRounding(_key: string, value: unknown): unknown {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  throw new CallgateError("an argument is an integer past 2^53, which JavaScript would round; declare it as a string");
}
