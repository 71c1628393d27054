import { findFlaw, isObject, type Json, type JsonObject, newObject, SpeltNumber } from "../core/json/value.ts";

export type Id = string | number | SpeltNumber;

/** One JSON-RPC message: a request, a notification (no id) or an answer (no method). */
export interface Message {
  readonly id: Id | undefined;
  readonly method: string | undefined;
  readonly params: JsonObject;
  readonly body: JsonObject;
  /** Why it has no single reading. Such a message is never passed on. */
  readonly problem?: string;
  /** Its line, if every reader would cut it at the same place. */
  readonly bytes?: Buffer;
}

/** The part of an answer that is not its envelope. */
export type Answer = { readonly result: Json } | { readonly error: Json };

/** Keys of `_meta` in the stateless revision, where each request says what `initialize` used to. */
export const META = {
  version: "io.modelcontextprotocol/protocolVersion",
  client: "io.modelcontextprotocol/clientInfo",
  capabilities: "io.modelcontextprotocol/clientCapabilities",
  subscription: "io.modelcontextprotocol/subscriptionId",
} as const;

const REQUEST_KEYS = new Set(["jsonrpc", "id", "method", "params"]);
const ANSWER_KEYS = new Set(["jsonrpc", "id", "result", "error"]);
const METHOD = /^[!-~]{1,256}$/;

export function readMessage(value: Json, flawed: boolean, bytes?: Buffer): Message {
  const body = objectAt(value);
  const { id, method } = body;
  return {
    id: isId(id) ? id : undefined,
    method: typeof method === "string" ? method : undefined,
    params: objectAt(body.params),
    body,
    problem: (flawed ? findFlaw(value)?.problem : undefined) ?? envelopeProblem(body),
    bytes,
  };
}

/** Lists what may stand, because decoders fold keys in many ways: by case, by Unicode, or by ending them at a NUL. */
function envelopeProblem(body: JsonObject): string | undefined {
  const { id, method } = body;
  const known = method === undefined ? ANSWER_KEYS : REQUEST_KEYS;
  if (Object.keys(body).some((key) => !known.has(key))) return "it has a key that JSON-RPC does not define there";
  if (id != null && !isId(id)) return "its id is neither a string nor a number";
  if (body.result != null && body.error != null) return "it has both a result and an error";
  if (method === undefined) return "result" in body || "error" in body ? undefined : "it is no JSON-RPC message";
  if (typeof method !== "string" || !METHOD.test(method)) return "its method is not a plain name";
  const isLookAlike = method !== "tools/call" && folded(method) === "toolscall";
  return isLookAlike ? "its method must be spelt tools/call" : undefined;
}

/** A name as the most lenient reader sees it. */
export function folded(name: string): string {
  return name
    .toUpperCase()
    .toLowerCase()
    .replace(/[^a-z]/g, "");
}

export function isId(value: Json | undefined): value is Id {
  return typeof value === "string" || typeof value === "number" || value instanceof SpeltNumber;
}

/** Keeps `1` and `"1"` apart. Long integers compare as a server with doubles would echo them. */
export function keyOfId(id: Id): string {
  return typeof id === "string" ? `"${id}` : String(id instanceof SpeltNumber ? id.value : id);
}

/** The object at a path of keys, or an empty one. */
export function objectAt(value: Json | undefined, ...path: string[]): JsonObject {
  const found = path.reduce((outer, key) => (isObject(outer) ? outer[key] : undefined), value);
  return isObject(found) ? found : newObject();
}

export function listAt(value: Json | undefined, key: string): Json[] {
  const found = objectAt(value)[key];
  return Array.isArray(found) ? found : [];
}

export function pick(object: JsonObject, keeps: (key: string) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => keeps(key)));
}

export function isStateless(params: JsonObject): boolean {
  return META.version in objectAt(params._meta);
}

export function answerIn({ body }: Message): Answer {
  return body.error == null ? { result: body.result ?? null } : { error: body.error };
}

export function failure(code: number, problem: string): { readonly error: Json } {
  return { error: { code, message: `callgate: ${problem}` } };
}
