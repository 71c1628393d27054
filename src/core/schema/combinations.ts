import type { JsonSchema } from "./document.ts";
import { type Fault, faultIn, rule, type Schema } from "./fault.ts";
import type { Checked } from "./keywords.ts";
import type { Scope } from "./scope.ts";
import { likeliestFault } from "./wording.ts";

const AMBIGUOUS: Fault = { message: "must fit only one of the forms in the schema's `oneOf`" };
const FORBIDDEN: Fault = { message: "must not fit the schema's `not`" };

export function combinationSchemas(schema: Checked, scope: Scope): Schema[] {
  const each = (keyword: string, parts: JsonSchema[]): Schema[] =>
    parts.map((part, index) => scope.child(part, keyword, index));
  const schemas = each("allOf", schema.allOf ?? []);
  if (schema.anyOf) schemas.push(anyOf(each("anyOf", schema.anyOf)));
  if (schema.oneOf) schemas.push(oneOf(each("oneOf", schema.oneOf)));
  if (schema.not !== undefined) {
    const forbidden = scope.child(schema.not, "not");
    schemas.push(rule((value) => (faultIn(forbidden, value) ? undefined : FORBIDDEN)));
  }
  if (schema.if !== undefined) {
    const condition = scope.child(schema.if, "if");
    const met = scope.child(schema.then ?? true, "then");
    const unmet = scope.child(schema.else ?? true, "else");
    schemas.push(rule((value) => faultIn(faultIn(condition, value) ? unmet : met, value)));
  }
  return schemas;
}

// Not valibot's union, which keeps the faults of every alternative, and so of every alternative within those.
function anyOf(alternatives: Schema[]): Schema {
  return rule((value) => {
    const faults: Fault[] = [];
    for (const alternative of alternatives) {
      const fault = faultIn(alternative, value);
      if (!fault) return undefined;
      faults.push(fault);
    }
    return likeliestFault(faults);
  });
}

function oneOf(alternatives: Schema[]): Schema {
  return rule((value) => {
    const faults = alternatives.flatMap((alternative) => faultIn(alternative, value) ?? []);
    if (faults.length === alternatives.length) return likeliestFault(faults);
    return faults.length === alternatives.length - 1 ? undefined : AMBIGUOUS;
  });
}
