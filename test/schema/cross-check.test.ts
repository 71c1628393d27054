import Ajv from "ajv/dist/2020.js";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { closeTopLevel, topLevelArguments } from "../../src/core/schema/describe.ts";
import { textValidator } from "./support.ts";

// Few names and small values, so that schemas and values often meet.
const name = fc.constantFrom("a", "b", "ab");
const count = fc.nat(2);
const number = fc.constantFrom(-1, 0, 1, 1.5, 2, 4);
const type = fc.constantFrom("string", "integer", "number", "boolean", "null", "array", "object");
const named = (member) => fc.dictionary(name, member, { maxKeys: 3, noNullPrototype: true });

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(number, fc.constantFrom(null, true, "", "a", "ab", "😀")),
    fc.array(tie("value"), { maxLength: 3 }),
    named(tie("value")),
  ),
}));

const assertions = [
  { type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 })) },
  { enum: fc.uniqueArray(value, { minLength: 1, maxLength: 3, selector: JSON.stringify }) },
  { const: value },
  { pattern: fc.constantFrom("^a", "b$", "^(?!ab).$") },
  { multipleOf: fc.constantFrom(0.5, 2) },
  { uniqueItems: fc.boolean() },
  { required: fc.uniqueArray(name, { maxLength: 2 }) },
  { dependentRequired: named(fc.uniqueArray(name, { maxLength: 1 })) },
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"].map((keyword) => ({ [keyword]: number })),
  ...["Length", "Items", "Properties"].flatMap((of) => [{ [`min${of}`]: count }, { [`max${of}`]: count }]),
];

/** `recursion` holds the references that a member may make. */
function schemas(depth, recursion) {
  const merged = (groups) =>
    fc
      .array(fc.oneof(...groups.map((group) => fc.record(group))), { minLength: 1, maxLength: 3 })
      .map((parts) => Object.assign({}, ...parts));
  if (depth === 0) return fc.oneof(fc.boolean(), merged(assertions), merged(assertions.slice(0, 1)));
  const part = schemas(depth - 1, recursion);
  const parts = fc.array(part, { minLength: 1, maxLength: 3 });
  const member = fc.oneof({ arbitrary: part, weight: 4 }, { arbitrary: fc.constantFrom(...recursion), weight: 1 });
  return merged([
    ...assertions.slice(0, 8),
    { properties: named(member) },
    { properties: named(member), additionalProperties: member },
    { patternProperties: fc.record({ "^a": member }) },
    { items: member },
    { prefixItems: parts, items: member },
    { propertyNames: part },
    { dependentSchemas: named(part) },
    { allOf: parts },
    { anyOf: parts },
    { oneOf: parts },
    { not: part },
    Object.fromEntries(["if", "then", "else"].map((keyword) => [keyword, part])),
  ]);
}

const recursion = [{ $ref: "#" }, { $ref: "#/$defs/shared" }];
const schema = fc
  .tuple(schemas(2, recursion), schemas(1, recursion))
  .map(([root, shared]) => JSON.parse(JSON.stringify({ ...root, $defs: { shared } })));
const many = (one) => fc.array(one, { minLength: 30, maxLength: 30 });

function secondOpinion(root) {
  const ajv = new Ajv({ strict: false, validateSchema: false, meta: false });
  // ajv's bookkeeping for `unevaluatedProperties`, which these schemas do not use, throws on some of them.
  ajv.opts.unevaluated = false;
  return ajv.compile(root);
}

test("agrees with ajv on generated schemas and values", async () => {
  const seen = new Set();
  await fc.assert(
    fc.property(schema, many(value), (root, samples) => {
      const [ours, theirs] = [textValidator(root), secondOpinion(root)];
      for (const sample of samples) {
        const text = JSON.stringify(sample);
        seen.add(theirs(sample));
        expect(ours(text) === undefined, text).toBe(theirs(sample));
      }
    }),
  );
  expect(seen.size).toBe(2);
});

test("closing a schema only ever refuses more, and never a call of valid, named arguments", async () => {
  await fc.assert(
    fc.property(schema, many(named(value)), (root, samples) => {
      const closedRoot = closeTopLevel(root);
      const [open, shut, names] = [textValidator(root), textValidator(closedRoot), topLevelArguments(root)];
      for (const sample of samples) {
        const text = JSON.stringify(sample);
        if (open(text)) expect(shut(text), text).toBeDefined();
        else if (closedRoot.additionalProperties === false && Object.keys(sample).every((key) => names.has(key))) {
          expect(shut(text), text).toBeUndefined();
        }
      }
    }),
  );
});

test("the summary of an argument covers every value that the schema lets in", async () => {
  const typeOf = (one) => (one === null ? "null" : Array.isArray(one) ? "array" : typeof one);
  await fc.assert(
    fc.property(schema, many(named(value)), (root, samples) => {
      const validate = textValidator(root);
      for (const sample of samples.filter((one) => !validate(JSON.stringify(one)))) {
        for (const [key, { types }] of topLevelArguments(root)) {
          if (!(key in sample)) continue;
          expect(types.has(typeOf(sample[key])) || (types.has("integer") && Number.isInteger(sample[key]))).toBe(true);
        }
      }
    }),
  );
});
