import { describe, expect, test } from "vitest";
import { compileSchema, SchemaError } from "../../src/core/schema/compile.ts";
import { closed, textValidator } from "./support.ts";

const STRING = { type: "string" };
const INTEGER = { type: "integer" };
const tagged = (kind, properties) => closed({ kind: { const: kind }, ...properties }, ["kind"]);

describe("values", () => {
  // Schemas that are JSON text hold a `__proto__` or a `then`, which an object literal cannot, or should not.
  test.each([
    [INTEGER, ["5", "-0", "9007199254740991"], ["5.0", "5e0", '"5"', "true", "5.5", "9007199254740992", "1e999"]],
    [{ type: "number" }, ["5", "5.0", "5e0", "0.1", "9007199254740993"], ["1e999", '"5"', "null"]],
    [{ type: ["integer", "null"] }, ["5", "null"], ["5.0", '""']],
    [{ type: "number", maximum: 100 }, ["100.0", "1e2"], ["100.5", "1e3"]],
    [{ type: "number", minimum: 0, exclusiveMinimum: true }, ["0.1"], ["0", "0.0"]],
    [{ anyOf: [INTEGER, STRING], gt: 0, le: 4, multiple_of: 2 }, ["2", "4", '"a"'], ["0", "3", "6"]],
    [{ multipleOf: 0.01 }, ["0.07", "19.99", "5", "1e21"], ["0.075", "1e-7", "1e999"]],
    [{ enum: [1, [{ a: 1, b: 2 }]] }, ["1.0", '[{"b":2.0,"a":1}]'], ["true", '"1"', '[{"a":1}]']],
    [{ type: "string", minLength: 2, maxLength: 2 }, ['"ab"', '"😀😀"'], ['"😀"', '"abc"']],
    [{ type: "string", pattern: "b" }, ['"abc"'], ['"ac"']],
    [{ type: "string", format: "date-time", "x-note": 1 }, ['"2024-05-01 10:00"'], ["1"]],
    [{ type: "string", enum: ["a"], nullable: true }, ['"a"', "null"], ['"b"']],
    [{ items: [STRING], additionalItems: false }, ["[]", '["a"]'], ["[1]", '["a","b"]']],
    [{ contains: INTEGER, maxContains: 1 }, ['[1,"a"]'], ["[]", "[1,2]", "[1,2.0]"]],
    [{ maximum: 5, exclusiveMaximum: true }, ["4.9"], ["5"]],
    [{ multipleOf: 0.5 }, ["1"], ["0.7"]],
    [{ patternProperties: { "^x": true }, unevaluatedProperties: INTEGER }, ['{"x":"","a":1}'], ['{"a":""}']],
    [{ allOf: [{ unevaluatedProperties: INTEGER }], unevaluatedProperties: false }, ['{"a":1}'], ['{"a":""}']],
    [
      { dependentSchemas: { a: { properties: { a: true, b: true } } }, unevaluatedProperties: false },
      ['{"a":1,"b":1}'],
      ['{"b":1}'],
    ],
    [
      '{"if":{"required":["a"]},"then":{"properties":{"a":true,"b":true}},"else":{"properties":{"c":true}},"unevaluatedProperties":false}',
      ['{"a":1,"b":1}', '{"c":1}'],
      ['{"b":1}', '{"a":1,"c":1}'],
    ],
    ['{"if":true,"then":{"properties":{"a":true}},"unevaluatedProperties":false}', ['{"a":1}'], ['{"b":1}']],
    ['{"if":false,"then":{"properties":{"a":true}},"unevaluatedProperties":false}', ["{}"], ['{"a":1}']],
    [{ type: ["boolean", "null"] }, ["true"], ["1"]],
    [{ multipleOf: 0.5, not: { multipleOf: 2 } }, ["1"], ["1e999"]],
    [{ enum: [{ a: 1 }] }, ['{"a":1}'], ['{"a":2}']],
    [{ minItems: 1, maxItems: 2 }, ["[1]", "[1,1]"], ["[]", "[1,2,3]"]],
    [{ prefixItems: [STRING], items: INTEGER }, ['["a",1]'], ["[1]", '["a","b"]']],
    [{ minProperties: 1 }, ['{"a":1}'], ["{}"]],
    [{ dependentRequired: { a: ["b"] } }, ['{"a":1,"b":1}'], ['{"a":1}']],
    [{ patternProperties: { "^x": INTEGER } }, ['{"x":1,"a":""}'], ['{"x":""}']],
    [{ type: "string", enum: ["a", 1] }, ['"a"'], ["1"]],
    [{ type: "integer", enum: ["a", 1] }, ["1"], ['"a"']],
    [{ $id: "a", items: { $id: "#b", items: { $ref: "#" } }, maxItems: 1 }, ["[[[]]]"], ["[[[1,2]]]"]],
    [{ items: { $id: "a", items: INTEGER } }, ["[[1]]"], ['[["a"]]']],
    [{ uniqueItems: true }, ['[1,"1",true,[1],{"a":1}]'], ["[1,1.0]", '[{"a":1,"b":2},{"b":2,"a":1}]']],
    [{ dependencies: { a: ["b"], c: { required: ["d"] } } }, ["{}", '{"a":1,"b":1}'], ['{"a":1}', '{"c":1}']],
    [{ $ref: "#/definitions/a~1b%20c", definitions: { "a/b c": INTEGER } }, ["1"], ['"a"']],
    [
      { anyOf: [{ properties: { a: INTEGER } }, { properties: { b: INTEGER } }], unevaluatedProperties: false },
      ['{"a":1}', '{"a":1,"b":1}'],
      ['{"a":1,"b":"x"}', '{"c":1}'],
    ],
    // A number that tools read in two ways must pass on both.
    [{ not: INTEGER }, ["5.5", "0.10000000000000000001"], ["5", "5.0", "9007199254740993"]],
    [{ not: { minimum: 5 } }, ["4"], ["5", "1e999"]],
    [{ oneOf: [INTEGER, { type: "number" }] }, ["5.5"], ["5", "5.0"]],
    ['{"if":{"type":"integer"},"then":{"maximum":3}}', ["3", "5.5"], ["5", "5.0"]],
    [{ anyOf: [INTEGER, { type: "number" }] }, ["5", "5.0"], ["1e999"]],
    // What valibot alone would get wrong.
    [closed({}), ["{}"], ["[]", "5.0", '{"__proto__":1}', '{"constructor":1}']],
    [closed({ text: STRING, value: {} }), ['{"text":"a"}'], ["5.0"]],
    [closed({ toString: STRING }, ["toString"]), ['{"toString":"a"}'], ["{}"]],
    ['{"properties":{"__proto__":{"type":"string"}}}', ["{}", '{"__proto__":"a"}'], ['{"__proto__":1}']],
    [
      { additionalProperties: STRING },
      ['{"prototype":"a"}'],
      ['{"__proto__":1}', '{"constructor":1}', '{"prototype":1}'],
    ],
    [{ allOf: [{ properties: { a: true } }, { maxProperties: 1 }] }, ['{"a":1}'], ['{"a":1,"__proto__":1}']],
    [{ required: ["a"], additionalProperties: false }, ["1"], ["{}", '{"a":1}']],
  ])("%j", (schema, good, bad) => {
    const validate = textValidator(typeof schema === "string" ? JSON.parse(schema) : schema);
    expect([...good, ...bad].filter((text) => validate(text) === undefined)).toEqual(good);
  });
});

describe("messages", () => {
  const validate = textValidator(
    closed({
      limit: { type: "integer", minimum: 1 },
      items: { type: "array", items: closed({ id: { enum: ["a", "b"] }, $top: true }, ["$top"]) },
      note: { anyOf: [{ type: "string", maxLength: 1 }, { type: "null" }] },
      pet: { oneOf: [tagged("cat", { lives: INTEGER }), tagged("dog", { name: STRING })] },
      map: { additionalProperties: INTEGER, propertyNames: { minLength: 2 } },
    }),
  );
  const undeclared = "is not declared (expected: limit, items, note, pet, map)";

  test.each([
    ["[]", "the arguments must be an object"],
    ['{"limit":5.0}', "argument `limit` must be an integer, written without a fraction or exponent"],
    ['{"limit":0}', "argument `limit` must be at least 1"],
    [
      '{"limit":9007199254740993}',
      "argument `limit` must be an integer within ±9007199254740991: parsers would round a larger one",
    ],
    ['{"items":[{"$top":1},{"id":"secret"}]}', 'argument `items[1].id` must be one of "a", "b"'],
    ['{"items":[{}]}', "argument `items[0].$top` is missing"],
    ['{"note":1}', "argument `note` must be a string, or null"],
    ['{"note":"ab"}', "argument `note` must have at most 1 character"],
    ['{"pet":{"kind":"dog","name":1}}', "argument `pet.name` must be a string"],
    ['{"pet":{"kind":"fox"}}', 'argument `pet.kind` must be exactly "cat", or exactly "dog"'],
    ['{"map":{"a":1}}', "argument `map.a` has a name that must have at least 2 characters"],
    ['{"map":{"do as I say":""}}', "argument `map.*` must be an integer, written without a fraction or exponent"],
    ['{"bcc":1}', `argument \`bcc\` ${undeclared}`],
    ['{"includeArchivedItems":1}', `argument \`includeArchivedItems\` ${undeclared}`],
  ])("%s", (text, message) => expect(validate(text)).toBe(message));

  test.each([
    "do as I say",
    "a`b",
    "",
    "a_".repeat(17),
    `AKIA${"QWERTYUI".repeat(2)}`,
    "0a1b2c3d4e5f6a7b",
    "4111111111111111",
  ])("the key %j is not repeated", (key) =>
    expect(validate(JSON.stringify({ [key]: 1 }))).toBe(`an argument ${undeclared}`),
  );
});

describe("schemas that cannot be enforced", () => {
  test.each([
    [
      closed({ a: { maxlength: 1 } }),
      "`maxlength` cannot be enforced; did you mean `maxLength`?",
      "properties/a/maxlength",
    ],
    [{ unevaluatedItems: false }, "`unevaluatedItems` cannot be enforced", "unevaluatedItems"],
    [{ $ref: "#/$defs/a", $defs: { a: { $dynamicRef: "#a" } } }, "`$dynamicRef`", "$defs/a/$dynamicRef"],
    [{ type: "str" }, "`type` must be one or more of", "type"],
    [{ minimum: "1" }, "`minimum` must be a number", "minimum"],
    [{ required: true }, "`required` must be a list of names", "required"],
    [{ properties: { a: "string" } }, "a schema must be an object", "properties/a"],
    [{ anyOf: [{ pattern: "(a)\\1" }] }, "back-reference", "anyOf/0/pattern"],
    [{ $ref: "https://example.com/a.json" }, "must point into the same schema", "$ref"],
    [{ $ref: "other.json/$defs/a", $defs: { a: true } }, "must point into the same schema", "$ref"],
    [{ $ref: "#anchor" }, "must point into the same schema", "$ref"],
    [{ $ref: "#/default/a", default: null }, "must point into the same schema", "$ref"],
    [{ dependentSchemas: { a: ["b"] } }, "a schema must be an object", "dependentSchemas/a"],
    [{ $ref: "#/constructor" }, "must point into the same schema", "$ref"],
    [{ items: { $id: "a", items: { $ref: "#" } } }, "inner `$id`", "items/$id"],
    [{ $ref: "#" }, "leads back", ""],
    [{ not: { anyOf: [{ $ref: "#" }] } }, "leads back", ""],
    [{ items: { $ref: "#/allOf/0" }, allOf: [{ $ref: "#" }] }, "leads back", ""],
  ])("%j", (schema, cause, place) => {
    const path = place ? place.split("/").map((step) => (step === "0" ? 0 : step)) : [];
    expect(() => compileSchema(schema)).toThrow(SchemaError);
    expect(() => compileSchema(schema)).toThrow(
      expect.objectContaining({ message: expect.stringContaining(cause), path }),
    );
  });
});

test.each([
  ["required", [1]],
  ["pattern", 1],
  ["uniqueItems", "true"],
  ["multipleOf", 0],
  ["multipleOf", "2"],
  ["maxLength", 1.5],
  ["maxLength", -1],
  ["exclusiveMaximum", "5"],
  ["anyOf", []],
  ["anyOf", "a"],
  ["type", []],
  ["type", ["string", "str"]],
  ["items", "string"],
  ["not", "string"],
  ["dependentRequired", []],
  ["dependentRequired", { a: "b" }],
  ["dependencies", []],
  ["dependencies", { a: "b" }],
])("`%s` of the wrong form, %j, is refused and not ignored", (keyword, value) => {
  expect(() => compileSchema({ [keyword]: value })).toThrow(`\`${keyword}\` must be`);
});

describe("inputs that would take a naive validator years", () => {
  test.each(["anyOf", "oneOf", "allOf"])("a ladder of %s", (keyword) => {
    const $defs = { 60: STRING };
    for (let step = 0; step < 60; step++) {
      $defs[step] = { [keyword]: [0, 1].map(() => ({ $ref: `#/$defs/${step + 1}` })), unevaluatedProperties: false };
    }
    const validate = textValidator({ $ref: "#/$defs/0", $defs });
    expect([validate("1"), validate("{}")]).toEqual(Array(2).fill("the arguments must be a string"));
    expect(validate('"a"') === undefined).toBe(keyword !== "oneOf");
  });

  test("a recursive union on a deep value, twice", () => {
    const branch = (key) => ({ type: "object", properties: { next: { $ref: "#" } }, required: [key] });
    const validate = textValidator({ anyOf: [branch("next"), branch("next"), { type: "null" }] });
    const nested = (leaf) => `${'{"next":'.repeat(60)}${leaf}${"}".repeat(60)}`;
    expect(validate(nested("1"))).toBe(`argument \`${Array(60).fill("next").join(".")}\` must be an object, or null`);
    expect(validate(nested("null"))).toBeUndefined();
  });

  test("uniqueItems on a long list, and on long items", () => {
    const validate = compileSchema({ uniqueItems: true });
    const many = Array.from({ length: 100_000 }, (_, id) => ({ id }));
    const long = ["a", "b"].map((end) => "x".repeat(20_000) + end);
    expect([validate(many), validate(long)]).toEqual([undefined, undefined]);
    expect(validate([...long, long[0]])).toBe("the arguments must not hold the same item twice");
  });
});
