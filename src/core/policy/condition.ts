// The `when` of a policy rule, in CEL.
import type { JsonObject } from "../json/value.ts";
import { cel } from "../libraries.ts";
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
  const { tree, reads, integers } = checkCondition(source, tools);
  const meter = new Meter();
  const evaluate = meteredEnvironment(meter).parse(meteredSource(tree, meter));
  const { error } = evaluate.check();
  if (error) throw new Error(error instanceof cel().TypeError ? error.summary : String(error));

  return ({ tool, args, vars, sources, tainted }) => {
    meter.reset();
    try {
      const result: unknown = evaluate({
        tool,
        tainted,
        args: celObject(args, reads.args, integers),
        vars: celObject(vars, reads.vars),
        sources: celObject(sources, reads.sources),
      });
      // `a || true` swallows an error in `a`, but running out of work must not go unnoticed.
      return typeof result === "boolean" && !meter.exhausted ? result : "error";
    } catch {
      return "error";
    }
  };
}
