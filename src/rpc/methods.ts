import * as v from "valibot";
import { RequestType } from "vscode-jsonrpc";
import type { Decision } from "../core/decision.ts";
import { isObject, type Json, type JsonObject, numberValue } from "../core/json/value.ts";
import { LIMITS } from "../core/limits.ts";
import type { SessionReport } from "../gate/inspect.ts";
import type { Extracted, Fenced, Fetched } from "../gate/outer-types.ts";

/** Pairs a method's type with the schema of its params. The daemon checks by one, and the client calls by the other. */
function method<Result>() {
  return <Entries extends v.ObjectEntries>(name: string, entries: Entries) => {
    const params = v.strictObject(entries);
    return { type: new RequestType<v.InferOutput<typeof params>, Result, void>(name), params };
  };
}

const json = v.unknown() as v.GenericSchema<Json>;
const flag = v.exactOptional(v.boolean());
const text = v.exactOptional(v.string());
const session = v.exactOptional(
  v.custom<string>(
    (name) => typeof name === "string" && name !== "" && name.length <= LIMITS.nameCharacters,
    `expected a string of 1 to ${LIMITS.nameCharacters} characters`,
  ),
);
const allowlist = v.exactOptional(
  v.pipe(v.array(v.string()), v.maxLength(LIMITS.allowlist, `holds more than the limit of ${LIMITS.allowlist} tools`)),
);
// Not `v.record`, which takes arrays and skips some keys unchecked.
const object = v.custom<JsonObject>(isObject, "expected an object");
const vars = v.exactOptional(object);
const sources = v.exactOptional(
  v.custom<Record<string, string>>(
    (value) => isObject(value) && Object.values(value).every((source) => typeof source === "string"),
    'expected an object of strings, such as {"to": "user"}',
  ),
);
const turn = { session, allowlist, tainted: flag, sources, dryRun: flag };
const answer = { id: v.string(), signature: text };
/** A client that has only floats spells 5 as `5.0`. */
const upTo = (most: number): v.GenericSchema<number> =>
  v.pipe(
    v.custom<number>((value) => numberValue(value) !== undefined, "expected a number"),
    v.transform((value) => numberValue(value) as number),
    v.check((value) => value > 0 && value <= most, `expected more than 0 and at most ${most}`),
  );
type Empty = Record<string, never>;

export const METHODS = {
  route: method<Decision>()("route", { call: json, ...turn }),
  routeAll: method<{ decisions: readonly Decision[] }>()("routeAll", {
    calls: v.pipe(v.array(json), v.maxLength(LIMITS.batch, `holds more than the limit of ${LIMITS.batch} calls`)),
    ...turn,
  }),
  markTainted: method<{ tainted: true }>()("markTainted", { session, source: text, content: v.exactOptional(json) }),
  observe: method<{ tainted: boolean }>()("observe", {
    session,
    source: v.picklist(["system", "user", "tool", "model"]),
    content: json,
    tool: text,
    isError: flag,
    from: session,
    origin: text,
  }),
  openSession: method<{ session: string }>()("openSession", {
    session,
    allowlist,
    vars,
    parent: session,
    resume: flag,
  }),
  closeSession: method<Empty>()("closeSession", { session }),
  inspect: method<SessionReport>()("inspect", { session }),
  approve: method<Empty>()("approve", answer),
  reject: method<Empty>()("reject", answer),
  fetch: method<Fetched>()("fetch", {
    session,
    url: v.string(),
    tool: text,
    allowlist,
    sources,
    timeoutSeconds: v.exactOptional(upTo(300)),
    maxBytes: v.exactOptional(upTo(LIMITS.messageBytes)),
  }),
  fence: method<Fenced>()("fence", { session, content: json, source: text }),
  extract: method<Extracted>()("extract", { session, content: json, schema: object, instructions: text, source: text }),
};

export type MethodName = keyof typeof METHODS;
export type ParamsOf<Name extends MethodName> = v.InferOutput<(typeof METHODS)[Name]["params"]>;
export type ResultOf<Name extends MethodName> =
  (typeof METHODS)[Name]["type"] extends RequestType<infer _Params, infer Result, void> ? Result : never;
