import * as v from "valibot";
import { isObject, numberValue } from "../json/value.ts";
import type { Schema } from "./fault.ts";
import { type Checked, TYPES, type TypeName } from "./keywords.ts";
import { listSchema } from "./lists.ts";
import { objectSchema } from "./objects.ts";
import { integerSchema, numberSchema, stringSchema } from "./scalars.ts";
import type { Scope } from "./scope.ts";
import { mustBe } from "./wording.ts";

/** `type`, and the keywords that apply to values of one type only. */
export function typeSchema(schema: Checked, scope: Scope): Schema {
  const { type = TYPES } = schema;
  const types = typeof type === "string" ? [type] : type;
  const only = types.length === 1 ? types[0] : undefined;
  if (only && only !== "array" && only !== "object") return schemaFor(only, schema, scope);

  // The type is settled first because valibot takes a list, or a `SpeltNumber`, for an object.
  const wrong = v.never(mustBe(types));
  if (only === "object") {
    const object = objectSchema(schema, scope);
    return v.lazy((value) => (isObject(value) ? object : wrong));
  }
  const pick = (type: TypeName): Schema => (types.includes(type) ? schemaFor(type, schema, scope) : wrong);
  const [object, list, string, boolean] = [pick("object"), pick("array"), pick("string"), pick("boolean")];
  const [number, nothing] = [pick(types.includes("number") ? "number" : "integer"), pick("null")];
  return v.lazy((value) => {
    if (isObject(value)) return object;
    if (Array.isArray(value)) return list;
    if (typeof value === "string") return string;
    if (typeof value === "boolean") return boolean;
    if (value === null) return nothing;
    return numberValue(value) === undefined ? wrong : number;
  });
}

function schemaFor(type: TypeName, schema: Checked, scope: Scope): Schema {
  switch (type) {
    case "string":
      return stringSchema(schema, scope);
    case "integer":
      return integerSchema(schema, scope);
    case "number":
      return numberSchema(schema, scope);
    case "boolean":
      return v.boolean(mustBe([type]));
    case "null":
      return v.null(mustBe([type]));
    case "array":
      return listSchema(schema, scope);
    case "object":
      return objectSchema(schema, scope);
  }
}
