import * as v from "valibot";
import { ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { andThen, type Eventual } from "../core/eventual.ts";
import type { JsonObject } from "../core/json/value.ts";
import { writeJson } from "../core/json/write.ts";
import { didYouMean } from "../core/spelling.ts";
import { plainName } from "../core/text.ts";
import type { Gate } from "../gate/gate.ts";
import { extract, fence, fetchThrough } from "../gate/outer.ts";
import { METHODS, type MethodName, type ParamsOf, type ResultOf } from "./methods.ts";
import type { Result } from "./replies.ts";

/** Checks a method's params, calls the gate, and returns the result. */
export type Handler = (gate: Gate, params: JsonObject) => Eventual<Result>;

const ABORT_EARLY = { abortEarly: true };

function handler<Name extends MethodName>(
  name: Name,
  run: (gate: Gate, params: ParamsOf<Name>) => Eventual<ResultOf<Name>>,
  write: (result: ResultOf<Name>) => Result = JSON.stringify,
): { name: Name; handle: Handler } {
  const schema = METHODS[name].params;
  const schemaFor = narrowing(schema.entries);
  return {
    name,
    handle: (gate, params) => {
      const checked = v.safeParse(schemaFor(params), params, ABORT_EARLY);
      if (checked.success) return andThen(run(gate, checked.output as ParamsOf<Name>), write);
      throw new ResponseError(ErrorCodes.InvalidParams, `${name}: ${explain(checked.issues[0], schema.entries)}`);
    },
  };
}

/**
 * Gives the schema without the optional params that a message leaves out. That accepts the same, and valibot spends
 * nearly as long on an absent param as on a given one.
 */
function narrowing(entries: v.ObjectEntries): (params: JsonObject) => v.GenericSchema {
  const names = Object.keys(entries);
  const schemas: v.GenericSchema[] = [];
  const narrowed = (params: JsonObject): v.GenericSchema => {
    const kept = Object.entries(entries).filter(([name, { type }]) => name in params || type !== "exact_optional");
    return v.strictObject(Object.fromEntries(kept));
  };
  return (params) => {
    let given = 0;
    for (const name in params) given |= 1 << (names.indexOf(name) + 1);
    schemas[given] ??= narrowed(params);
    return schemas[given] as v.GenericSchema;
  };
}

function explain(issue: v.BaseIssue<unknown>, entries: object): string {
  const key = plainName(String(issue.path?.[0]?.key));
  if (issue.expected === "never") return `unknown param \`${key}\`${didYouMean(key, Object.keys(entries))}`;
  if (issue.input === undefined) return `param \`${key}\` is missing`;
  // Valibot's own messages quote the value.
  const problem = issue.message.startsWith("Invalid") ? `expected ${issue.expected}` : issue.message;
  return `param \`${v.getDotPath(issue)}\`: ${problem}`;
}

const nothing = (): Record<string, never> => ({});

/** A list, with the busiest first: comparing a new string is cheaper than hashing it. */
export const HANDLERS: readonly { readonly name: string; readonly handle: Handler }[] = [
  handler(
    "route",
    (gate, params) => gate.route(params),
    (decision) => decision,
  ),
  handler("routeAll", (gate, params) => andThen(gate.routeAll(params), (decisions) => ({ decisions }))),
  handler("markTainted", (gate, params) => andThen(gate.markTainted(params), () => ({ tainted: true as const }))),
  handler("observe", (gate, params) => andThen(gate.observe(params), (tainted) => ({ tainted }))),
  handler("openSession", (gate, params) => andThen(gate.openSession(params), (session) => ({ session }))),
  handler("closeSession", (gate, params) => andThen(gate.closeSession(params), nothing)),
  handler("inspect", (gate, params) => gate.inspect(params)),
  handler("approve", (gate, params) => andThen(gate.approve(params), nothing)),
  handler("reject", (gate, params) => andThen(gate.reject(params), nothing)),
  handler("fetch", fetchThrough),
  handler("fence", fence),
  handler("extract", extract, ({ value, tainted }) => writeJson({ value, tainted })),
];
