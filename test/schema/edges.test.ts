import { expect, test } from "vitest";
import { compileSchema } from "../../src/core/schema/compile.ts";
import { closeTopLevel, propertyNamesIn, topLevelArguments } from "../../src/core/schema/describe.ts";
import { fromGeminiDialect } from "../../src/core/schema/gemini.ts";
import { compilePattern } from "../../src/core/schema/pattern.ts";
import { closed, textValidator } from "./support.ts";

const STRING = { type: "string" };
const having = (properties) => ({ properties });
const bare = (members) => Object.assign(Object.create(null), members);
const long = (end) => JSON.stringify("x".repeat(16_000) + end);

test.each([
  [{ type: "integer", enum: ["a", 1] }, "1", '"a"'],
  [{ type: "integer", enum: ["a"], nullable: true }, "null", '"a"'],
  [{ not: { type: "number" } }, '"a"', "1"],
  [{ anyOf: [{ $ref: "#/not" }, true], not: { allOf: [{ type: "integer" }] } }, "5.5", "5.0"],
  [{ multipleOf: 3 }, "3e25", "1e25"],
  [{ not: { multipleOf: 2 } }, "1e999", "2"],
  [{ uniqueItems: true }, `[${long("a")},${long("b")}]`, `[${long("a")},${long("a")}]`],
  [bare({ properties: bare({ a: bare(STRING) }) }), '{"a":"x"}', '{"a":1}'],
  [{ type: "string", maxLength: undefined }, '"a"', "1"],
  [{ else: having({ a: true }), unevaluatedProperties: false }, "{}", '{"a":1}'],
  [closeTopLevel({ allOf: [{ unevaluatedProperties: STRING }] }), '{"a":"x"}', '{"a":1}'],
  [{ maxLength: 1 }, '"😀"', String.raw`"\uffffa"`],
  [{ enum: [null, 1], $defs: { a: null } }, "null", "2"],
])("schema %#: takes one value and refuses its neighbour", (schema, good, bad) => {
  const validate = textValidator(schema);
  expect([validate(good), validate(bad)]).toEqual([undefined, expect.any(String)]);
});

test.each([
  [closed({}), '{"a":1}', "argument `a` is not declared (expected: none)"],
  [{ ...closed({}), required: ["b"] }, '{"b":1}', "argument `b` is not declared (expected: none)"],
  [closed({ b: true }), '{"a":1}', "argument `a` is not declared (expected: b)"],
  [
    { unevaluatedProperties: false },
    '{"a":1}',
    "argument `a` is not declared (expected: none), or does not go with the others",
  ],
  [having({ a: false }), '{"a":1}', "argument `a` must be left out"],
  [{ const: 1 }, "2", "the arguments must be exactly 1"],
  [{ const: "x".repeat(400) }, "2", `the arguments must be exactly "${"x".repeat(299)}…`],
  [{ contains: STRING }, "[]", "the arguments must have 1 or more items that fit the schema's `contains`"],
  [{ contains: STRING, maxContains: 2 }, "[]", "the arguments must have 1 to 2 items that fit the schema's `contains`"],
  [{ type: ["number", "null"] }, '"a"', "the arguments must be a finite number, or null"],
  [{ anyOf: [{ minProperties: 2 }, having({ a: STRING })] }, '{"a":1}', "argument `a` must be a string"],
  [{ anyOf: [having({ a: STRING }), { minProperties: 2 }] }, '{"a":1}', "argument `a` must be a string"],
  [{ anyOf: [having({ a: STRING }), having({ b: { maximum: 0 } })] }, '{"a":1,"b":1}', "argument `a` must be a string"],
  [{ anyOf: [{ const: 1 }, { minimum: 5 }] }, "2", "the arguments must be exactly 1, or at least 5"],
])("schema %#: words its refusal", (schema, text, message) => expect(textValidator(schema)(text)).toBe(message));

test.each([
  ["sha256", "sha2560a"],
  ["line1_or_2", "line1_2_or_3"],
  ["maximum_result_count", "abcdefghijklmnop"],
])("the undeclared key %s is repeated, and %s is not", (harmless, other) => {
  const refusal = (key) => textValidator(closed({}))(`{"${key}":1}`);
  expect(refusal(harmless)).toContain(harmless);
  expect(refusal(other)).toMatch(/^an argument is not declared/);
});

test.each([
  [{ title: "a", $ref: "#/title/length" }, "must point into the same schema"],
  [having({ a: null }), "a schema must be an object"],
  [{ dependencies: null }, "`dependencies` must be"],
  [{ zzzzzz: 1 }, "rename it `x-zzzzzz`"],
  [{ properties: 5, required: ["a"] }, "`properties` must be"],
])("%j cannot be enforced, closed or not", (schema, message) => {
  expect(() => compileSchema(schema)).toThrow(message);
  expect(() => compileSchema(closeTopLevel(schema))).toThrow(message);
});

test("closing adds only what it must, and leaves alone a schema that allows more", () => {
  const open = { additionalProperties: STRING };
  expect(closeTopLevel(open)).toEqual(open);
  expect(closeTopLevel({ type: "object" })).toEqual({ type: "object", additionalProperties: false });
});

test("a description holds only what the schema says", () => {
  expect(propertyNamesIn({ dependencies: { a: having({ b: true }) } })).toEqual(new Set(["a", "b"]));
  const nested = having({ a: { type: "array", items: { $ref: "#/properties/a" } } });
  expect(topLevelArguments(nested).get("a").types).toEqual(new Set(["array"]));
  const summary = (type) => topLevelArguments(having({ a: { type, items: { format: "email" } } })).get("a");
  expect(summary("array").format).toBe("email");
  expect(summary("string")).toStrictEqual({ types: new Set(["string"]), listed: false });
});

test.each([
  [
    { minLength: 1, default: null },
    { minLength: 1, default: null },
  ],
  [
    { type: "STRING", default: "TYPE_UNSPECIFIED" },
    { type: "string", default: "TYPE_UNSPECIFIED" },
  ],
  [
    { type: "OBJECT", properties: 5, $ref: 5 },
    { type: "object", properties: 5, $ref: 5 },
  ],
  [
    { min_items: "1", type: ["array"] },
    { minItems: 1, type: ["array"] },
  ],
  [
    { type: "OBJECT", $defs: { a: { type: "STRING" } } },
    { type: "object", $defs: { a: STRING } },
  ],
  [
    { type: "OBJECT", $ref: "#/defs/a" },
    { type: "object", $ref: "#/$defs/a" },
  ],
  [
    { type: "INTEGER", enum: ["1", "", ["2"]], examples: ["1"] },
    { type: "integer", enum: [1, "", ["2"]], examples: ["1"] },
  ],
  [
    { type: "INTEGER", enum: "1" },
    { type: "integer", enum: "1" },
  ],
])("Gemini's %j is %j", (given, schema) => expect(fromGeminiDialect(given)).toEqual(schema));

test.each([
  ["^(?=(?<first>a))\\w+$", "ab", "ba"],
  ["^\\p{Greek}$", "α", "a"],
  ["^\\p{ASCII_Hex_Digit}$", "f", "g"],
])("the pattern %s takes %j and not %j", (source, good, bad) => {
  expect([good, bad].map(compilePattern(source, false))).toEqual([true, false]);
});
