// The `when` of a policy rule, in CEL.
import type { JsonObject } from "../json/value.ts";
import { checkCondition, type RuleTool } from "./condition/check.ts";
import { Meter, meteredEnvironment, meteredSource } from "./condition/meter.ts";
import { celObject } from "./condition/values.ts";

export type Condition = (input: {
  tool: string;
  args: JsonObject;
  vars: JsonObject;
  sources: Readonly<Record<string, string>>;
  tainted: boolean;
}) => boolean | "error";

/** Throws an error that names the cause if `source` is no sound condition for calls to `tools`. */
export function compileCondition(source: string, tools: RuleTool[]): Condition {
  const checked = checkCondition(source, tools);
  const { reads, integers } = checked;
  const meter = new Meter();
  const evaluate = meteredEnvironment(meter).parse(meteredSource(checked, meter));
  const { error } = evaluate.check();
  if (error) throw new Error(error.summary);

  return ({ tool, args, vars, sources, tainted }) => {
    meter.reset();
    // A loop can make an error on every turn, and most of an error's cost is a stack trace that nobody reads.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      const result: unknown = evaluate({
        tool,
        tainted,
        args: celObject(meter, args, reads.args, integers),
        vars: celObject(meter, vars, reads.vars),
        sources: celObject(meter, sources, reads.sources),
      });
      // `a || true` swallows an error in `a`, but running out of work must not go unnoticed.
      return typeof result === "boolean" && !meter.exhausted ? result : "error";
    } catch {
      return "error";
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  };
}
