import { parseJson } from "../../src/core/json/read.ts";
import { compileSchema } from "../../src/core/schema/compile.ts";

/** A validator of JSON text, so that values arrive as they do in a call. */
export function textValidator(schema) {
  const validate = compileSchema(schema);
  return (text) => validate(parseJson(text));
}

export function closed(properties, required = []) {
  return { type: "object", properties, required, additionalProperties: false };
}
