import { parseJson } from "../json/read.ts";
import { isObject, type Json, type JsonObject, newObject, numberValue } from "../json/value.ts";
import { canonicalJson, writeJson } from "../json/write.ts";
import { compileSchema, type JsonSchema, SchemaError } from "../schema/compile.ts";
import { isClean, rounded } from "./capacity.ts";
import { closedSchema } from "./closed-schema.ts";

const MOST_SCHEMA_CHARACTERS = 100_000;

/** The fields that a quarantined model fills in. */
export interface Form {
  /** What the endpoint is sent. */
  readonly schema: JsonSchema;
  /** Settled by the schema alone, never by the answer. */
  readonly clean: boolean;
  /** The answer written anew, or undefined if it does not fit. Why not is left unsaid: the model chose that too. */
  read(answer: Json): JsonObject | undefined;
}

/** Throws a `SchemaError` for a schema that cannot be closed or enforced. */
export function compileForm(given: JsonObject): Form {
  if (given.type !== "object") throw new SchemaError('its `type` must be "object"', []);
  if (writeJson(given).length > MOST_SCHEMA_CHARACTERS) {
    throw new SchemaError(`is longer than the limit of ${MOST_SCHEMA_CHARACTERS} characters`, []);
  }
  const plain = mapNumbers(given, (number) => number);
  // As given first, since closing would paper over a malformed `properties`.
  compileSchema(plain as JsonObject);
  const closed = closedSchema(plain, false);
  const validate = compileSchema(closed);
  const clean = isClean(closed);
  return {
    schema: closedSchema(plain, true),
    clean,
    read(answer) {
      // The order of keys and the spelling of numbers are the model's choice, and could carry a message.
      const value = parseJson(canonicalJson(clean ? mapNumbers(answer, rounded) : answer));
      return isObject(value) && validate(value) === undefined ? value : undefined;
    },
  };
}

/** A copy with plain numbers. One that is not finite stays as it is spelt, for a validator to refuse. */
function mapNumbers(value: Json, map: (number: number) => number): Json {
  if (Array.isArray(value)) return value.map((item) => mapNumbers(item, map));
  if (isObject(value)) {
    const copy = newObject();
    for (const key in value) copy[key] = mapNumbers(value[key] as Json, map);
    return copy;
  }
  const number = numberValue(value);
  return number !== undefined && Number.isFinite(number) ? map(number) : value;
}
