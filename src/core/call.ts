import { JsonError, parseJson } from "./json/read.ts";
import { Flaw, isObject, type Json, type JsonObject, newObject } from "./json/value.ts";

export interface Call {
  readonly name: string;
  readonly arguments: JsonObject;
}

/** For each provider's `type` tag, the key under which that provider keeps the arguments or the inner call. */
const PAYLOAD_BY_TYPE = new Map<Json | undefined, string>([
  ["function", "function"],
  ["custom", "custom"],
  ["function_call", "arguments"],
  ["mcp_approval_request", "arguments"],
  ["custom_tool_call", "input"],
  ["tool_use", "input"],
  ["server_tool_use", "input"],
  ["tool-call", "input"],
  ["tool_call", "args"],
]);

/** For each key that wraps a call, the key of the arguments inside. */
const WRAPPERS = new Map([
  ["function", "arguments"],
  ["custom", "input"],
  ["functionCall", "args"],
  ["function_call", "args"],
  ["toolUse", "input"],
]);

/** Keys that providers add, and that change nothing about what the tool receives. */
const METADATA = new Set([
  ...["type", "id", "call_id", "toolUseId", "toolCallId", "index", "status", "caller", "server_label", "_meta"],
  ...["thoughtSignature", "thought_signature", "thought", "signature", "extra_content", "cache_control", "extras"],
  ...["providerExecuted", "providerMetadata", "providerOptions", "dynamic", "title"],
]);

const TWO_SHAPES = "it fits more than one provider's shape";

/** Reads a call in any provider's shape. Returns the problem, as text, when there is not exactly one reading. */
export function readCall(raw: Json): Call | string {
  return readLevel(raw, undefined);
}

function readLevel(raw: Json | undefined, wrapper: string | undefined): Call | string {
  if (raw instanceof Flaw) return raw.problem;
  if (!isObject(raw)) return "expected an object such as {name, arguments}";
  let name: Json | undefined;
  let group: Json | undefined;
  let payload: string | undefined;
  for (const key in raw) {
    const value = raw[key];
    // SDKs dump their unset fields as null.
    if (value === null && key !== "arguments") continue;
    if (key === "name" || key === "toolName") {
      if (name !== undefined) return TWO_SHAPES;
      name = value;
    } else if (key === "arguments" || key === "args" || key === "input" || WRAPPERS.has(key)) {
      if (payload !== undefined) return TWO_SHAPES;
      payload = key;
    } else if (key === "namespace" || key === "toolset_name") {
      if (group !== undefined) return TWO_SHAPES;
      group = value;
    } else if (!METADATA.has(key)) return "it has a key that no known shape has; expected {name, arguments}";
  }

  const expected = wrapper === undefined ? PAYLOAD_BY_TYPE.get(raw.type) : WRAPPERS.get(wrapper);
  if (expected !== undefined && payload !== undefined && payload !== expected) return TWO_SHAPES;
  if (payload !== undefined && payload !== "arguments" && WRAPPERS.has(payload)) {
    return name === undefined && group === undefined ? readLevel(raw[payload], payload) : TWO_SHAPES;
  }
  if (typeof name !== "string" || name === "") return "the tool's name must be a string that is not empty";
  if (group !== undefined && typeof group !== "string") return "the namespace must be a string";

  const given = payload === undefined ? undefined : raw[payload];
  const args = wrapper === "custom" || raw.type === "custom_tool_call" ? freeText(given) : readArguments(given);
  return typeof args === "string" ? args : { name: group ? `${group}.${name}` : name, arguments: args };
}

/** A custom tool takes one text, which a policy sees as the argument `input`. */
function freeText(input: Json | undefined): JsonObject | string {
  return typeof input === "string" ? Object.assign(newObject(), { input }) : "a custom tool's input must be a string";
}

function readArguments(given: Json | undefined): JsonObject | string {
  if (given === undefined) return newObject();
  try {
    const args = typeof given === "string" ? parseJson(given) : given;
    return isObject(args) ? args : "the arguments must be an object, or JSON text that holds one";
  } catch (error) {
    if (error instanceof JsonError) return `the arguments are not valid JSON: ${error.message}`;
    throw error;
  }
}
