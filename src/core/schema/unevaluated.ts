import * as v from "valibot";
import { isObject, type JsonObject } from "../json/value.ts";
import { entriesOf, isKeywords, type Keywords, listOf, partsOf, reachable, resolve } from "./document.ts";
import { faultIn, rule, type Schema } from "./fault.ts";
import { eachMember } from "./objects.ts";
import type { Scope } from "./scope.ts";
import { notDeclared } from "./wording.ts";

/** `unevaluatedProperties`: a schema for the keys that no part of `schema` that fits the object has spoken of. */
export function unevaluatedSchema(schema: Keywords, scope: Scope): Schema {
  const parts = [...reachable(schema, (part) => partsOf(part, scope.root))];
  const compiled = new Map<unknown, Schema>(parts.slice(1).map((part) => [part, scope.child(part)]));
  const speaksOf = new Map(parts.map((part) => [part, keyTest(part, part !== schema, scope)]));
  const names = new Set(parts.flatMap((part) => entriesOf(part.properties).map(([name]) => name)));
  const rest = schema.unevaluatedProperties
    ? scope.child(schema.unevaluatedProperties, "unevaluatedProperties")
    : v.never(`${notDeclared([...names])}, or does not go with the others`);

  const fittingParts = (part: Keywords, object: JsonObject): Keywords[] => {
    const fits = (one: unknown): boolean => {
      const check = compiled.get(one);
      return check ? !faultIn(check, object) : one === true;
    };
    const dependent = [...entriesOf(part.dependentSchemas), ...entriesOf(part.dependencies)];
    return [
      resolve(scope.root, part.$ref)?.target,
      ...listOf(part.allOf),
      ...[...listOf(part.anyOf), ...listOf(part.oneOf)].filter(fits),
      ...(part.if === undefined ? [] : fits(part.if) ? [part.if, part.then] : [part.else]),
      ...dependent.map(([key, one]) => Object.hasOwn(object, key) && one),
    ].filter(isKeywords);
  };
  return rule((value) => {
    if (!isObject(value)) return undefined;
    const fitting = [...reachable(schema, (part) => fittingParts(part, value))];
    const spokenOf = (key: string): boolean => fitting.some((part) => speaksOf.get(part)?.(key));
    return faultIn(
      eachMember((key, member) => (spokenOf(key) ? undefined : faultIn(rest, member))),
      value,
    );
  });
}

function keyTest(part: Keywords, nested: boolean, scope: Scope): (key: string) => boolean {
  if (part.additionalProperties !== undefined || (nested && part.unevaluatedProperties !== undefined))
    return () => true;
  const names = new Set(entriesOf(part.properties).map(([name]) => name));
  const patterns = entriesOf(part.patternProperties).map(([source]) => scope.pattern(source));
  return (key) => names.has(key) || patterns.some((matches) => matches(key));
}
