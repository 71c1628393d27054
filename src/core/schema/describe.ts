// What a schema says about a tool's arguments. Nothing here throws: faults in a schema are `compileSchema`'s to report.
import { numberValue } from "../json/value.ts";
import {
  entriesOf,
  isKeywords,
  type JsonSchema,
  type Keywords,
  listOf,
  namesIn,
  partsOf,
  reachable,
  resolve,
  subschemasOf,
} from "./document.ts";
import { TYPES, type TypeName } from "./keywords.ts";

export interface ArgumentSummary {
  /** Every type that the value may have. `number` covers the integers, so `integer` is listed without it or with all. */
  types: Set<TypeName>;
  /** The `format` of the value or of its items. */
  format?: string;
  /** Whether the value, or each of its items, can only be null or a value that the schema lists. */
  listed: boolean;
}

/** `free` holds those of `types` whose values are not all listed. In both, `number` implies `integer`. */
interface Shape {
  types: readonly TypeName[];
  free: readonly TypeName[];
  format?: string | undefined;
}

const ANYTHING: Shape = { types: TYPES, free: TYPES };
const NOTHING: Shape = { types: [], free: [] };

export function topLevelArguments(schema: JsonSchema): Map<string, ArgumentSummary> {
  const shapeOf = folding(schema, ownShape);
  const summaries = new Map<string, ArgumentSummary>();
  for (const name of new Set(topLevelParts(schema).flatMap(namesIn))) {
    const declares = (part: Keywords): boolean => isKeywords(part.properties) && Object.hasOwn(part.properties, name);
    const { types, free, format } = folding(schema, (part) => {
      if (declares(part)) return shapeOf((part.properties as Keywords)[name]);
      return part.additionalProperties === false && part.patternProperties === undefined ? NOTHING : ANYTHING;
    })(schema);
    const summary = { types: new Set(types), listed: free.every((type) => type === "null") };
    if (summary.types.has("number") && types.length < TYPES.length) summary.types.delete("integer");
    summaries.set(name, format === undefined ? summary : { ...summary, format });
  }
  return summaries;
}

/** Combines what `own` says of each schema through `$ref`, `allOf`, `anyOf` and `oneOf`. */
function folding(
  root: JsonSchema,
  own: (schema: Keywords, shapeOf: (schema: unknown) => Shape) => Shape,
): (schema: unknown) => Shape {
  const known = new Map<Keywords, Shape>();
  return function shapeOf(schema: unknown): Shape {
    if (!isKeywords(schema)) return schema === false ? NOTHING : ANYTHING;
    const earlier = known.get(schema);
    if (earlier) return earlier;
    known.set(schema, ANYTHING);
    const unions = [schema.anyOf, schema.oneOf].filter(Array.isArray);
    const shape = [
      own(schema, shapeOf),
      ...[resolve(root, schema.$ref)?.target, ...listOf(schema.allOf)].map(shapeOf),
      ...unions.map((alternatives) => alternatives.map(shapeOf).reduce(either, NOTHING)),
    ].reduce(both);
    known.set(schema, schema.nullable === true ? either(shape, { types: ["null"], free: [] }) : shape);
    return shapeOf(schema);
  };
}

function ownShape(schema: Keywords, shapeOf: (schema: unknown) => Shape): Shape {
  const declared: unknown[] = schema.type === undefined ? [...TYPES] : [schema.type].flat();
  const types = TYPES.filter((type) => declared.includes(type) || (type === "integer" && declared.includes("number")));
  const tuple = [...listOf(schema.prefixItems), ...listOf(schema.items)];
  const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items;
  const items = [...tuple, rest].map(shapeOf).reduce(either);
  const listedItems = items.free.every((type) => type === "null");
  const format = typeof schema.format === "string" ? schema.format : items.format;
  const shape = { types, free: types.filter((type) => type !== "array" || !listedItems), format };
  const values = schema.const === undefined ? schema.enum : [schema.const];
  return Array.isArray(values) ? both(shape, { types: values.flatMap(typesOf), free: [] }) : shape;
}

function typesOf(value: unknown): TypeName[] {
  if (numberValue(value) !== undefined) return Number.isInteger(value) ? ["integer"] : ["integer", "number"];
  return [value === null ? "null" : Array.isArray(value) ? "array" : (typeof value as TypeName)];
}

function both(a: Shape, b: Shape): Shape {
  const common = (key: "types" | "free"): TypeName[] => a[key].filter((type) => b[key].includes(type));
  return { types: common("types"), free: common("free"), format: a.format ?? b.format };
}

function either(a: Shape, b: Shape): Shape {
  const all = (key: "types" | "free"): TypeName[] => [...new Set([...a[key], ...b[key]])];
  return { types: all("types"), free: all("free"), format: a.format ?? b.format };
}

function topLevelParts(schema: JsonSchema): Keywords[] {
  return [...reachable(schema, (part) => partsOf(part, schema))];
}

function allSchemasIn(schema: JsonSchema): Keywords[] {
  return [...reachable(schema, (inner) => subschemasOf(inner, schema))];
}

/** Every property name that the schema declares, at any depth. */
export function propertyNamesIn(schema: JsonSchema): Set<string> {
  return new Set(allSchemasIn(schema).flatMap(namesIn));
}

/** A schema that also refuses top-level arguments that `schema` neither names nor expressly allows. */
export function closeTopLevel(schema: JsonSchema): JsonSchema {
  if (!isKeywords(schema)) return schema === true ? { additionalProperties: false } : schema;
  if (schema.additionalProperties !== undefined || schema.unevaluatedProperties !== undefined) return schema;
  const root = detached(schema);
  const parts = topLevelParts(root);
  // Where only a part allows more, it does so for the calls that fit that part.
  if (parts.some((part) => part.additionalProperties || part.unevaluatedProperties)) {
    return { ...root, unevaluatedProperties: false };
  }
  const widened = (keyword: string, keys: string[]): Keywords => {
    const own = root[keyword] ?? {};
    if (keys.length === 0 || !isKeywords(own)) return {};
    return { [keyword]: { ...Object.fromEntries(keys.map((key) => [key, true])), ...own } };
  };
  const patterns = parts.flatMap((part) => entriesOf(part.patternProperties).map(([source]) => source));
  return {
    ...root,
    ...widened("properties", parts.flatMap(namesIn)),
    ...widened("patternProperties", patterns),
    additionalProperties: false,
  };
}

/** The same schema with `#` pointing at a copy of the root, so that closing the root leaves nested values as they were. */
function detached(schema: Keywords): Keywords {
  const selfReferences = (root: Keywords): Keywords[] => allSchemasIn(root).filter((inner) => inner.$ref === "#");
  if (selfReferences(schema).length === 0) return schema;
  const root = structuredClone(schema);
  for (const inner of selfReferences(root)) inner.$ref = "#/x-open-root";
  const { $id: _, ...open } = root;
  return { ...root, "x-open-root": open };
}
