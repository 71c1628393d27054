// Finding one's way around a schema: its subschemas and its references.
import { isObject } from "../json/value.ts";

/** Plain data with ordinary numbers, as `JSON.parse` or a YAML parser gives it. */
export type JsonSchema = boolean | Keywords;
export type Keywords = { [keyword: string]: unknown };
export type SchemaPath = (string | number)[];

export class SchemaError extends Error {
  /** `path` leads from the schema's root to the keyword at fault. */
  constructor(
    message: string,
    readonly path: SchemaPath,
  ) {
    super(message);
  }
}

export function isKeywords(value: unknown): value is Keywords {
  return isObject(value) || (typeof value === "object" && value !== null && Object.getPrototypeOf(value) === null);
}

export function entriesOf(value: unknown): [string, unknown][] {
  return isKeywords(value) ? Object.entries(value) : [];
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** What a `$ref` such as `#/$defs/Name` points at, and where that is. Undefined for any other reference. */
export function resolve(root: JsonSchema, ref: unknown): { target: unknown; path: SchemaPath } | undefined {
  if (typeof ref !== "string" || !(ref === "#" || ref.startsWith("#/"))) return undefined;
  const path = percentDecoded(ref)
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  let target: unknown = root;
  for (const step of path) {
    if (typeof target !== "object" || target === null || !Object.hasOwn(target, step)) return undefined;
    target = (target as Keywords)[step];
  }
  return { target, path };
}

function percentDecoded(ref: string): string {
  try {
    return decodeURIComponent(ref);
  } catch {
    // Generators write a name such as `100%` as it is.
    return ref;
  }
}

/** Keywords that hold a map of subschemas. The others hold one subschema or a list. */
const NAMING = new Set(["properties", "patternProperties", "dependentSchemas", "dependencies"]);
const PARTS = new Set(["$ref", "allOf", "anyOf", "oneOf", "if", "then", "else", "dependentSchemas", "dependencies"]);
const SUBSCHEMAS = new Set([
  ...PARTS,
  ...["not", "items", "prefixItems", "additionalItems", "contains"],
  ...["properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames"],
]);

/** The subschemas that describe the same value as `schema`, as opposed to a member of it or what it must not be. */
export function partsOf(schema: Keywords, root: JsonSchema): Keywords[] {
  return schemasUnder(PARTS, schema, root);
}

/** Every subschema that applies to the value or to a member of it. */
export function subschemasOf(schema: Keywords, root: JsonSchema): Keywords[] {
  return schemasUnder(SUBSCHEMAS, schema, root);
}

function schemasUnder(keywords: Set<string>, schema: Keywords, root: JsonSchema): Keywords[] {
  let found: unknown[] = [];
  for (const keyword in schema) {
    if (!keywords.has(keyword)) continue;
    const value = keyword === "$ref" ? resolve(root, schema.$ref)?.target : schema[keyword];
    found = found.concat(NAMING.has(keyword) && isKeywords(value) ? Object.values(value) : value);
  }
  return found.filter(isKeywords);
}

/** `start` and all that `next` leads to, each once. */
export function reachable(start: unknown, next: (schema: Keywords) => Keywords[]): Set<Keywords> {
  const found = new Set([start].filter(isKeywords));
  for (const schema of found) for (const other of next(schema)) found.add(other);
  return found;
}

/** The properties that a schema itself names, by describing or by requiring them. */
export function namesIn(schema: Keywords): string[] {
  const names = isKeywords(schema.properties) ? Object.keys(schema.properties) : [];
  const dependent = entriesOf(schema.dependentRequired).concat(entriesOf(schema.dependencies)).flat(2);
  return names.concat(
    listOf(schema.required)
      .concat(dependent)
      .filter((name) => typeof name === "string"),
  );
}
