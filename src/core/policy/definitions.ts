// Tool definitions, in the forms that MCP servers and model providers use.
import { isKeywords, type JsonSchema, type Keywords } from "../schema/document.ts";
import { fromGeminiDialect } from "../schema/gemini.ts";
import { didYouMean } from "../spelling.ts";

export interface ToolDefinition {
  name: string;
  description?: string;
  schema: JsonSchema;
  annotations?: Record<string, unknown>;
}

/** Keys that lead to definitions: in a JSON-RPC answer, a request to a model, or one provider's wrapping of a tool. */
const WRAPPERS = [
  ...["result", "toolConfig", "tools", "functions", "functionDeclarations", "function_declarations"],
  ...["function", "custom", "toolSpec"],
];

const SCHEMA_KEYS = [
  ...["inputSchema", "input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema", "schema"],
];

/** Gemini's and Bedrock's entries that the provider runs itself, or that are no tool at all. */
const HOSTED_KEYS =
  /^(cache_?point|system_?tool|google_?(search|maps)|code_?execution|url_?context|file_?search|retrieval)/i;

interface Found {
  place: string;
  definition: ToolDefinition;
}

/** Reads a parsed file of definitions. Throws an error that names the entry at fault. */
export function readDefinitions(document: unknown): ToolDefinition[] {
  const found = definitionsIn(document, "", "");
  const places = new Map<string, string>();
  for (const { place, definition } of found) {
    const earlier = places.get(definition.name);
    if (earlier !== undefined)
      fail(place, `defines \`${definition.name}\` again, after \`${earlier}\`; keep one of them`);
    places.set(definition.name, place);
  }
  return found.map(({ definition }) => definition);
}

function fail(place: string, problem: string): never {
  throw new Error(`${place === "" ? "the file" : `entry \`${place}\``} ${problem}`);
}

function definitionsIn(entry: unknown, place: string, namespace: string): Found[] {
  if (Array.isArray(entry)) return entry.flatMap((item, index) => definitionsIn(item, `${place}[${index}]`, namespace));
  if (!isKeywords(entry)) fail(place, "must be a tool definition or a list of them");
  const wrappers = WRAPPERS.filter((key) => entry[key] != null);
  if (wrappers.length > 0 && schemaKeysOf(entry).length === 0) {
    const inner = entry.type === "namespace" ? `${namespace}${nameOf(entry, place)}.` : namespace;
    // A request to Gemini has a `toolConfig` too, which holds no tools.
    return wrappers
      .filter((key) => key !== "toolConfig" || !wrappers.includes("tools"))
      .flatMap((key) => definitionsIn(entry[key], place === "" ? key : `${place}.${key}`, inner));
  }
  if (entry.jsonrpc !== undefined)
    fail(place, "is a JSON-RPC message without a `result`; save the answer to `tools/list`");
  if (place !== "" && isBuiltIn(entry)) return [];

  const name = namespace + nameOf(entry, place);
  const definition: ToolDefinition = { name, schema: schemaOf(entry, place, name) };
  if (typeof entry.description === "string") definition.description = entry.description;
  if (isKeywords(entry.annotations)) definition.annotations = entry.annotations;
  return [{ place, definition }];
}

function schemaKeysOf(entry: Keywords): string[] {
  return SCHEMA_KEYS.filter((key) => entry[key] != null);
}

/** A provider's own tool comes without a schema, so there is nothing to import. */
function isBuiltIn(entry: Keywords): boolean {
  if (schemaKeysOf(entry).length > 0) return false;
  if (typeof entry.type === "string") return entry.type !== "function" && entry.type !== "custom";
  return entry.name === undefined && Object.keys(entry).some((key) => HOSTED_KEYS.test(key));
}

function nameOf(entry: Keywords, place: string): string {
  if (typeof entry.name === "string" && entry.name !== "") return entry.name;
  return fail(
    place,
    "has neither a `name` nor `tools`; expected MCP, OpenAI, Anthropic, Gemini or Bedrock definitions",
  );
}

function schemaOf(entry: Keywords, place: string, name: string): JsonSchema {
  const [key, second] = schemaKeysOf(entry);
  if (second) fail(place, `gives \`${name}\` two schemas, \`${key}\` and \`${second}\`; keep one of them`);
  if (!key) return impliedSchema(entry, place, name);
  const given = entry[key];
  const schema = key === "inputSchema" && isKeywords(given) && "json" in given ? given.json : given;
  if (typeof schema === "boolean") return schema;
  if (!isKeywords(schema)) fail(place, `must have a JSON Schema as the \`${key}\` of \`${name}\``);
  return key === "parameters" ? fromGeminiDialect(schema) : schema;
}

function impliedSchema(entry: Keywords, place: string, name: string): JsonSchema {
  // OpenAI's custom tools take one free text.
  if (entry.type === "custom" || place.endsWith("custom")) {
    return { type: "object", properties: { input: { type: "string" } }, required: ["input"] };
  }
  // Read as "no arguments", a misspelt key would show only when every call is refused.
  const slip = Object.keys(entry).find(
    (key) => didYouMean(key, SCHEMA_KEYS) && !/^output/i.test(key) && entry[key] != null,
  );
  if (slip) fail(place, `gives \`${name}\` no schema, but has \`${slip}\`${didYouMean(slip, SCHEMA_KEYS)}`);
  return { type: "object", properties: {} };
}
