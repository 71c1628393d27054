// Gemini's `parameters` are a protocol buffer written as JSON: upper-case types, 64-bit integers as strings, and,
// from Python, snake_case keys and a null for each field that is not set.
import { entriesOf, isKeywords, type Keywords, reachable, subschemasOf } from "./document.ts";

const BOUND = /^(min|max)(imum|Length|Items|Properties)$/;
const NUMERAL = /^-?\d+(\.\d+)?$/;
const SNAKE_CASE = /^((min|max)_(length|items|properties)|any_of|property_ordering|additional_properties)$/;

/** The same schema in JSON Schema. One that shows no sign of the dialect comes back as it is. */
export function fromGeminiDialect(schema: Keywords): Keywords {
  const all = [...reachable(schema, (inner) => subschemasOf(inner, schema))];
  return all.some(isDialect) ? (translate(schema) as Keywords) : schema;
}

function isDialect(schema: Keywords): boolean {
  return Object.entries(schema).some(
    ([key, value]) =>
      SNAKE_CASE.test(key) ||
      (typeof value === "string" && (BOUND.test(key) || (key === "type" && value !== value.toLowerCase()))),
  );
}

function translate(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(translate);
  if (!isKeywords(schema)) return schema;
  const numeric = /^(integer|number)$/i.test(String(schema.type));
  const entries = Object.entries(schema)
    .filter(([key, value]) => (value !== null || key === "const") && !(key === "type" && value === "TYPE_UNSPECIFIED"))
    .map(([key, value]) => translateKeyword(camelCase(key), value, numeric));
  return Object.fromEntries(entries);
}

function camelCase(key: string): string {
  return SNAKE_CASE.test(key) ? key.replace(/_(.)/, (_, letter: string) => letter.toUpperCase()) : key;
}

function translateKeyword(key: string, value: unknown, numeric: boolean): [string, unknown] {
  const named = (): unknown =>
    isKeywords(value) ? Object.fromEntries(entriesOf(value).map(([name, one]) => [name, translate(one)])) : value;
  if (key === "type" && typeof value === "string") return [key, value.toLowerCase()];
  if (key === "properties" || key === "$defs") return [key, named()];
  if (key === "defs") return ["$defs", named()];
  if ((key === "ref" || key === "$ref") && typeof value === "string")
    return ["$ref", value.replace("#/defs/", "#/$defs/")];
  if (key === "items" || key === "anyOf" || key === "additionalProperties") return [key, translate(value)];
  if (key === "enum" && numeric && Array.isArray(value)) return [key, value.map(asNumber)];
  return [key, BOUND.test(key) ? asNumber(value) : value];
}

function asNumber(value: unknown): unknown {
  return typeof value === "string" && NUMERAL.test(value) ? Number(value) : value;
}
