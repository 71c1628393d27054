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

/** The subschemas that describe the same value as `schema`, as opposed to a member of it or what it must not be. */
export function partsOf(schema: Keywords, root: JsonSchema): Keywords[] {
  const dependent = [...entriesOf(schema.dependentSchemas), ...entriesOf(schema.dependencies)].map(([, part]) => part);
  return [
    resolve(root, schema.$ref)?.target,
    ...listOf(schema.allOf),
    ...listOf(schema.anyOf),
    ...listOf(schema.oneOf),
    schema.if,
    schema.then,
    schema.else,
    ...dependent,
  ].filter(isKeywords);
}

/** Every subschema that applies to the value or to a member of it. */
export function subschemasOf(schema: Keywords, root: JsonSchema): Keywords[] {
  const members = [...entriesOf(schema.properties), ...entriesOf(schema.patternProperties)].map(([, member]) => member);
  return [
    ...partsOf(schema, root),
    ...members,
    ...listOf(schema.prefixItems),
    ...listOf(schema.items),
    schema.items,
    schema.additionalItems,
    schema.contains,
    schema.additionalProperties,
    schema.unevaluatedProperties,
    schema.propertyNames,
    schema.not,
  ].filter(isKeywords);
}

/** `start` and all that `next` leads to, each once. */
export function reachable(start: unknown, next: (schema: Keywords) => Keywords[]): Set<Keywords> {
  const found = new Set([start].filter(isKeywords));
  for (const schema of found) for (const other of next(schema)) found.add(other);
  return found;
}

/** The properties that a schema itself names, by describing or by requiring them. */
export function namesIn(schema: Keywords): string[] {
  const dependent = [...entriesOf(schema.dependentRequired), ...entriesOf(schema.dependencies)];
  return [
    ...entriesOf(schema.properties).map(([name]) => name),
    ...listOf(schema.required),
    ...dependent.flatMap(([name, needs]) => [name, ...listOf(needs)]),
  ].filter((name) => typeof name === "string");
}
