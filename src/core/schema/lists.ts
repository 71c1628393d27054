import * as v from "valibot";
import type { Json } from "../json/value.ts";
import { allDiffer } from "./equality.ts";
import { every, faultIn, passing, rule, type Schema, type Test, under } from "./fault.ts";
import type { Checked } from "./keywords.ts";
import type { Scope } from "./scope.ts";
import { counted } from "./wording.ts";

/** For a value that is known to be a list. */
export function listSchema(schema: Checked, scope: Scope): Schema {
  const tests = listTests(schema, scope);
  return every([...(tests.length > 0 ? [passing(tests)] : []), ...itemSchemas(schema, scope)]);
}

function listTests(schema: Checked, scope: Scope): Test<Json[]>[] {
  const { minItems, maxItems, uniqueItems, contains, minContains = 1, maxContains = Infinity } = schema;
  const tests: Test<Json[]>[] = [];
  if (minItems !== undefined) {
    tests.push([(list) => list.length >= minItems, `must have at least ${counted(minItems, "item")}`]);
  }
  if (maxItems !== undefined) {
    tests.push([(list) => list.length <= maxItems, `must have at most ${counted(maxItems, "item")}`]);
  }
  if (uniqueItems) tests.push([allDiffer, "must not hold the same item twice"]);
  if (contains !== undefined) {
    const wanted = scope.child(contains, "contains");
    const holds = (list: Json[]): boolean => {
      const count = list.filter((item) => !faultIn(wanted, item)).length;
      return count >= minContains && count <= maxContains;
    };
    const range = maxContains === Infinity ? `${minContains} or more` : `${minContains} to ${maxContains}`;
    tests.push([holds, `must have ${range} items that fit the schema's \`contains\``]);
  }
  return tests;
}

function itemSchemas({ items, prefixItems, additionalItems }: Checked, scope: Scope): Schema[] {
  const tuple = (keyword: string, leading: unknown[], restKeyword: string, rest: unknown): Schema => {
    const schemas = leading.map((item, index) => scope.child(item, keyword, index));
    return tupleSchema(schemas, scope.child(rest ?? true, restKeyword));
  };
  const schemas: Schema[] = [];
  // Before 2020-12, a tuple was a list in `items`, followed by `additionalItems`.
  if (Array.isArray(items)) schemas.push(tuple("items", items, "additionalItems", additionalItems));
  const rest = Array.isArray(items) ? undefined : items;
  if (prefixItems) schemas.push(tuple("prefixItems", prefixItems, "items", rest ?? additionalItems));
  else if (rest !== undefined) schemas.push(v.array(scope.child(rest, "items")));
  return schemas;
}

// Not valibot's tuple, which wants every leading item to be there.
function tupleSchema(leading: Schema[], rest: Schema): Schema {
  return rule<Json[]>((list) => {
    for (const [index, item] of list.entries()) {
      const fault = under(index, faultIn(leading[index] ?? rest, item));
      if (fault) return fault;
    }
    return undefined;
  });
}
