import * as v from "valibot";
import type { Json, JsonObject } from "../json/value.ts";
import { every, type Fault, faultIn, passing, rule, type Schema, under } from "./fault.ts";
import type { Checked } from "./keywords.ts";
import type { Scope } from "./scope.ts";
import { counted, notDeclared } from "./wording.ts";

const MISSING = "is missing";

/** For a value that is known to be an object. */
export function objectSchema(schema: Checked, scope: Scope): Schema {
  return every([memberSchema(schema, scope), ...keySchemas(schema, scope), ...dependencySchemas(schema, scope)]);
}

function memberSchema(schema: Checked, scope: Scope): Schema {
  const { properties = {}, required = [], patternProperties = {}, additionalProperties = true } = schema;
  const named = new Map(Object.keys(properties).map((key) => [key, scope.child(properties[key], "properties", key)]));
  const patterns = Object.entries(patternProperties).map(([source, member]) => ({
    matches: scope.pattern(source, "patternProperties", source),
    member: scope.child(member, "patternProperties", source),
  }));
  const undeclared = notDeclared([...named.keys(), ...Object.keys(patternProperties)]);

  // valibot's objects look for a key with `in`, and its maps skip `__proto__` and `constructor`. So they get only
  // the plain case, which is nearly every tool, and the rest is walked key by key.
  const plain =
    typeof additionalProperties === "boolean" &&
    patterns.length === 0 &&
    required.every((key) => named.has(key)) &&
    Object.keys(properties).every((key) => !(key in Object.prototype));
  if (plain) {
    const entries: v.ObjectEntries = {};
    for (const [key, member] of named) entries[key] = required.includes(key) ? member : v.exactOptional(member);
    if (additionalProperties) return v.object(entries, MISSING);
    return v.strictObject(entries, (issue) => (issue.expected === "never" ? undeclared : MISSING));
  }

  const other = additionalProperties ? scope.child(additionalProperties, "additionalProperties") : v.never(undeclared);
  const members = eachMember((key, value) => {
    const schemas = [named.get(key), ...patterns.map(({ matches, member }) => (matches(key) ? member : undefined))];
    if (!schemas.some(Boolean)) return faultIn(other, value);
    return schemas.reduce<Fault | undefined>((fault, one) => fault ?? (one && faultIn(one, value)), undefined);
  });
  return every([having(required, MISSING), members]);
}

export function eachMember(find: (key: string, value: Json) => Fault | undefined): Schema {
  return rule<JsonObject>((object) => {
    for (const key in object) {
      const fault = under(key, find(key, object[key] as Json));
      if (fault) return fault;
    }
    return undefined;
  });
}

function having(keys: string[], message: string): Schema {
  return rule<JsonObject>((object) => {
    const absent = keys.find((key) => !Object.hasOwn(object, key));
    return absent === undefined ? undefined : under(absent, { message });
  });
}

function keySchemas({ minProperties, maxProperties, propertyNames }: Checked, scope: Scope): Schema[] {
  const schemas: Schema[] = [];
  const count = (holds: (keys: number) => boolean, message: string): void => {
    schemas.push(passing<JsonObject>([[(object) => holds(Object.keys(object).length), message]]));
  };
  if (minProperties !== undefined) {
    count((keys) => keys >= minProperties, `must have at least ${counted(minProperties, "key")}`);
  }
  if (maxProperties !== undefined) {
    count((keys) => keys <= maxProperties, `must have at most ${counted(maxProperties, "key")}`);
  }
  if (propertyNames !== undefined) {
    const name = scope.child(propertyNames, "propertyNames");
    schemas.push(
      eachMember((key) => {
        const fault = faultIn(name, key);
        return fault && { message: `has a name that ${fault.message}` };
      }),
    );
  }
  return schemas;
}

function dependencySchemas(schema: Checked, scope: Scope): Schema[] {
  return (["dependentRequired", "dependentSchemas", "dependencies"] as const).flatMap((keyword) =>
    Object.entries(schema[keyword] ?? {}).map(([key, needs]) => {
      const needed =
        Array.isArray(needs) && keyword !== "dependentSchemas"
          ? having(needs, `${MISSING}, and \`${key}\` needs it`)
          : scope.child(needs, keyword, key);
      return rule<JsonObject>((object) => (Object.hasOwn(object, key) ? faultIn(needed, object) : undefined));
    }),
  );
}
