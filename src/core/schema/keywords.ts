// The keywords that callgate knows, and the form that each must have.
import { didYouMean } from "../spelling.ts";
import { isKeywords, type JsonSchema, type Keywords, SchemaError, type SchemaPath } from "./document.ts";

export const TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"] as const;
export type TypeName = (typeof TYPES)[number];

type Named<T> = { [name: string]: T };

/** A schema whose own keywords have the right form. Its subschemas are checked when their turn comes. */
export interface Checked {
  $ref?: string;
  type?: TypeName | TypeName[];
  nullable?: boolean;
  enum?: unknown[];
  const?: unknown;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number | boolean;
  exclusiveMaximum?: number | boolean;
  multipleOf?: number;
  // pydantic writes its own names for bounds that it cannot attach to a plain number, as on a union.
  ge?: number;
  gt?: number;
  le?: number;
  lt?: number;
  multiple_of?: number;
  items?: JsonSchema | JsonSchema[];
  prefixItems?: JsonSchema[];
  additionalItems?: JsonSchema;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  contains?: JsonSchema;
  minContains?: number;
  maxContains?: number;
  properties?: Named<JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema;
  unevaluatedProperties?: JsonSchema;
  patternProperties?: Named<JsonSchema>;
  propertyNames?: JsonSchema;
  minProperties?: number;
  maxProperties?: number;
  dependentRequired?: Named<string[]>;
  dependentSchemas?: Named<JsonSchema>;
  dependencies?: Named<string[] | JsonSchema>;
  allOf?: JsonSchema[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  not?: JsonSchema;
  if?: JsonSchema;
  then?: JsonSchema;
  else?: JsonSchema;
}

type Form = [words: string, fits: (value: unknown) => boolean];

const isSchema = (value: unknown): boolean => typeof value === "boolean" || isKeywords(value);
const isType = (value: unknown): boolean => TYPES.includes(value as TypeName);
const isNames = (value: unknown): boolean => Array.isArray(value) && value.every((name) => typeof name === "string");

const TEXT: Form = ["a string", (value) => typeof value === "string"];
const FLAG: Form = ["true or false", (value) => typeof value === "boolean"];
const NUMBER: Form = ["a number", Number.isFinite];
const STEP: Form = ["a number above 0", (value) => Number.isFinite(value) && (value as number) > 0];
const COUNT: Form = ["a whole number, 0 or more", (value) => Number.isInteger(value) && (value as number) >= 0];
// Draft 4 and OpenAPI 3.0 write `exclusiveMinimum: true` beside `minimum`.
const EXCLUSIVE: Form = ["a number", (value) => Number.isFinite(value) || typeof value === "boolean"];
const SCHEMA: Form = ["a schema", isSchema];
const SCHEMAS: Form = ["a list of one or more schemas", (value) => Array.isArray(value) && value.length > 0];
const NAMED_SCHEMAS: Form = ["a map from names to schemas", isKeywords];

const FORMS: Record<keyof Checked, Form> = {
  $ref: TEXT,
  type: [
    `one or more of ${TYPES.join(", ")}`,
    (value) => isType(value) || (Array.isArray(value) && value.length > 0 && value.every(isType)),
  ],
  nullable: FLAG,
  enum: ["a list", Array.isArray],
  const: ["a value", () => true],
  minLength: COUNT,
  maxLength: COUNT,
  pattern: TEXT,
  minimum: NUMBER,
  maximum: NUMBER,
  exclusiveMinimum: EXCLUSIVE,
  exclusiveMaximum: EXCLUSIVE,
  multipleOf: STEP,
  ge: NUMBER,
  gt: NUMBER,
  le: NUMBER,
  lt: NUMBER,
  multiple_of: STEP,
  items: ["a schema or a list of schemas", (value) => isSchema(value) || Array.isArray(value)],
  prefixItems: ["a list of schemas", Array.isArray],
  additionalItems: SCHEMA,
  minItems: COUNT,
  maxItems: COUNT,
  uniqueItems: FLAG,
  contains: SCHEMA,
  minContains: COUNT,
  maxContains: COUNT,
  properties: NAMED_SCHEMAS,
  required: ["a list of names", isNames],
  additionalProperties: SCHEMA,
  unevaluatedProperties: SCHEMA,
  patternProperties: NAMED_SCHEMAS,
  propertyNames: SCHEMA,
  minProperties: COUNT,
  maxProperties: COUNT,
  dependentRequired: [
    "a map from names to lists of names",
    (map) => isKeywords(map) && Object.values(map).every(isNames),
  ],
  dependentSchemas: NAMED_SCHEMAS,
  dependencies: [
    "a map from names to schemas or lists of names",
    (map) => isKeywords(map) && Object.values(map).every((value) => isNames(value) || isSchema(value)),
  ],
  allOf: SCHEMAS,
  anyOf: SCHEMAS,
  oneOf: SCHEMAS,
  not: SCHEMA,
  if: SCHEMA,
  // biome-ignore lint/suspicious/noThenProperty: the keyword's name; this table is never awaited
  then: SCHEMA,
  else: SCHEMA,
};

/** Keywords that restrict nothing. `format` is one: tools take more spellings of a date or a link than its RFC does. */
const ANNOTATIONS = [
  ...["$schema", "$id", "id", "$anchor", "$comment", "$defs", "definitions"],
  ...["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "format"],
  ...["contentEncoding", "contentMediaType", "contentSchema"],
  ...["example", "discriminator", "externalDocs", "xml", "propertyOrdering"],
  ...["markdownDescription", "enumDescriptions", "enumNames", "enumTitles", "errorMessage"],
];

const FOR_EVERY_TYPE = [
  "$ref",
  "type",
  "nullable",
  "enum",
  "const",
  "allOf",
  "anyOf",
  "oneOf",
  "not",
  "if",
  "then",
  "else",
];

/** Whether a schema has a keyword that applies to values of one type only, such as `maxLength`. */
export function hasTypedKeyword(schema: Checked): boolean {
  return Object.keys(schema).some((keyword) => Object.hasOwn(FORMS, keyword) && !FOR_EVERY_TYPE.includes(keyword));
}

export function checkKeywords(schema: Keywords, path: SchemaPath): Checked {
  for (const keyword in schema) {
    if (schema[keyword] === undefined) continue;
    if (Object.hasOwn(FORMS, keyword)) {
      const [words, fits] = FORMS[keyword as keyof Checked];
      if (!fits(schema[keyword])) throw new SchemaError(`\`${keyword}\` must be ${words}`, [...path, keyword]);
    } else if (!ANNOTATIONS.includes(keyword) && !keyword.startsWith("x-")) {
      const advice =
        didYouMean(keyword, [...Object.keys(FORMS), ...ANNOTATIONS]) ||
        `; remove it, or rename it \`x-${keyword}\` if it is only a note`;
      throw new SchemaError(`the schema keyword \`${keyword}\` cannot be enforced${advice}`, [...path, keyword]);
    }
  }
  return schema;
}
