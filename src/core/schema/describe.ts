// What a schema says about a tool's arguments. Nothing here throws: faults in a schema are `compileSchema`'s to report.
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
  /** Every type that the value may have; all seven if it may be anything. Otherwise `number` stands for `integer` too. */
  types: Set<TypeName>;
  /** The `format` of the value or of its items. */
  format?: string;
  /** Whether the value, or each of its items, can only be null or a value that the schema lists. */
  listed: boolean;
}

/** Sets of types, one bit for each. `free` holds those whose values are not all listed. */
interface Shape {
  types: number;
  free: number;
  format?: string | undefined;
}

const BITS: Record<TypeName, number> = {
  string: 1,
  integer: 2,
  number: 2 | 4,
  boolean: 8,
  null: 16,
  array: 32,
  object: 64,
};
const ALL = 127;
const ANYTHING: Shape = { types: ALL, free: ALL };
const NOTHING: Shape = { types: 0, free: 0 };

export function topLevelArguments(schema: JsonSchema): Map<string, ArgumentSummary> {
  const shapeOf = folding(schema, ownShape);
  const summaries = new Map<string, ArgumentSummary>();
  for (const name of new Set(topLevelParts(schema).flatMap(namesIn))) {
    const declares = (part: Keywords): boolean => isKeywords(part.properties) && Object.hasOwn(part.properties, name);
    const { types, free, format } = folding(schema, (part) => {
      if (declares(part)) return shapeOf((part.properties as Keywords)[name]);
      return part.additionalProperties === false && part.patternProperties === undefined ? NOTHING : ANYTHING;
    })(schema);
    const summary = {
      types: new Set(TYPES.filter((type) => (types & BITS[type]) === BITS[type])),
      listed: isListed(free),
    };
    if (summary.types.has("number") && types !== ALL) summary.types.delete("integer");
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
    let shape = own(schema, shapeOf);
    if (schema.$ref !== undefined) shape = both(shape, shapeOf(resolve(root, schema.$ref)?.target));
    if (Array.isArray(schema.allOf)) shape = schema.allOf.map(shapeOf).reduce(both, shape);
    if (Array.isArray(schema.anyOf)) shape = both(shape, schema.anyOf.map(shapeOf).reduce(either, NOTHING));
    if (Array.isArray(schema.oneOf)) shape = both(shape, schema.oneOf.map(shapeOf).reduce(either, NOTHING));
    known.set(schema, schema.nullable === true ? either(shape, { types: BITS.null, free: 0 }) : shape);
    return shapeOf(schema);
  };
}

function ownShape(schema: Keywords, shapeOf: (schema: unknown) => Shape): Shape {
  const { type } = schema;
  const types = type === undefined ? ALL : bitsOf(Array.isArray(type) ? type : [type]);
  const items = (types & BITS.array) === 0 ? NOTHING : itemsOf(schema).map(shapeOf).reduce(either);
  const format = typeof schema.format === "string" ? schema.format : items.format;
  const shape = { types, free: isListed(items.free) ? types & ~BITS.array : types, format };
  const values = schema.const === undefined ? schema.enum : [schema.const];
  return Array.isArray(values) ? both(shape, { types: bitsOf(values.map(typeOf)), free: 0 }) : shape;
}

/** The schemas of a list's leading items, and then of the rest. */
function itemsOf({ prefixItems, items, additionalItems }: Keywords): unknown[] {
  return [...listOf(prefixItems), ...(Array.isArray(items) ? [...items, additionalItems] : [items])];
}

function isListed(free: number): boolean {
  return (free & ~BITS.null) === 0;
}

function bitsOf(types: TypeName[]): number {
  return types.reduce((bits, type) => bits | BITS[type], 0);
}

function typeOf(value: unknown): TypeName {
  if (Number.isInteger(value)) return "integer";
  return value === null ? "null" : Array.isArray(value) ? "array" : (typeof value as TypeName);
}

function both(a: Shape, b: Shape): Shape {
  return { types: a.types & b.types, free: a.free & b.free, format: a.format ?? b.format };
}

function either(a: Shape, b: Shape): Shape {
  return { types: a.types | b.types, free: a.free | b.free, format: a.format ?? b.format };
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
