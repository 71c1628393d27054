import { entriesOf, isKeywords, type Keywords, SchemaError, type SchemaPath } from "../schema/document.ts";

/** These admit members that no `properties` names, or would reject every value once their parts were closed. */
const UNSUPPORTED = [
  ...["allOf", "not", "if", "then", "else", "dependencies", "dependentSchemas"],
  ...["patternProperties", "unevaluatedProperties", "prefixItems", "additionalItems", "contains"],
];
const DELEGATING = ["$ref", "anyOf", "oneOf"];
/** Only to schemas that the walk below closes. */
const REFERENCE = /^#(?:\/(?:\$defs|definitions)\/[^/%]+)?$/;

/**
 * A copy in which every value has a type and every object has only the keys that the schema names, so that a model
 * never chooses a key. With `allRequired` it is in the form that an endpoint's strict mode asks for.
 */
export function closedSchema(schema: unknown, allRequired: boolean, path: SchemaPath = []): Keywords {
  const node = supported(schema, path);
  const child = (inner: unknown, ...steps: SchemaPath): Keywords =>
    closedSchema(inner, allRequired, [...path, ...steps]);
  const named = (keyword: string): Keywords =>
    Object.fromEntries(entriesOf(node[keyword]).map(([name, inner]) => [name, child(inner, keyword, name)]));

  const closed = { ...node };
  for (const keyword of ["$defs", "definitions"]) if (keyword in node) closed[keyword] = named(keyword);
  for (const keyword of ["anyOf", "oneOf"]) {
    const choices = node[keyword];
    if (Array.isArray(choices)) closed[keyword] = choices.map((choice, index) => child(choice, keyword, index));
  }
  if (typesOf(node).includes("array")) closed.items = child(node.items, "items");
  if (typesOf(node).includes("object")) {
    const properties = named("properties");
    Object.assign(closed, { properties, additionalProperties: false });
    if (allRequired) closed.required = Object.keys(properties);
  }
  return closed;
}

export function typesOf(schema: Keywords): unknown[] {
  return [schema.type ?? []].flat();
}

function supported(schema: unknown, path: SchemaPath): Keywords {
  if (!isKeywords(schema) || !["type", "enum", "const", ...DELEGATING].some((keyword) => keyword in schema)) {
    throw new SchemaError("must be a schema with a `type`, `enum`, `const`, `anyOf` or `$ref`", path);
  }
  const isObject = typesOf(schema).includes("object");
  const stray = [...UNSUPPORTED, ...(isObject ? DELEGATING : [])].find((keyword) => keyword in schema);
  if (stray) throw new SchemaError(`\`${stray}\` cannot be used here; list each field under \`properties\``, path);
  if (isKeywords(schema.additionalProperties)) {
    throw new SchemaError("the model may not choose keys; use a list of objects with a field for the name", path);
  }
  if ("$ref" in schema && !REFERENCE.test(String(schema.$ref))) {
    throw new SchemaError("`$ref` must have the form `#/$defs/Name`", path);
  }
  return schema;
}
