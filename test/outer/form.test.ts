import { expect, test } from "vitest";
import { parseJson } from "../../src/core/json/read.ts";
import { writeJson } from "../../src/core/json/write.ts";
import { compileForm } from "../../src/core/outer/form.ts";
import { verdictIn } from "../../src/core/outer/prompts.ts";
import { wire } from "../support/gate.ts";

const formOf = (x, more = {}) => compileForm(wire({ type: "object", properties: { x }, required: ["x"], ...more }));
const read = (form, text) => {
  const value = form.read(parseJson(text));
  return value && writeJson(value);
};
const flag = { type: "boolean" };
const letter = { enum: [..."abcdefghijklmnopqrstuvwxyz"] };
const flags = (count) => {
  const names = Array.from({ length: count }, (_, index) => `f${index}`);
  return { type: "object", properties: Object.fromEntries(names.map((name) => [name, flag])), required: names };
};

test.each([
  [true, flag],
  [true, { type: ["boolean", "null"] }],
  [true, { type: "string", enum: ["bill", "other"] }],
  [true, { const: "fixed" }],
  [true, { type: "integer", minimum: 0, maximum: 1_000_000 }],
  [true, { type: "number", exclusiveMinimum: 0, maximum: 10_000 }],
  [true, { anyOf: [flag, { type: "null" }] }],
  [true, { type: "array", items: letter, maxItems: 3 }],
  [true, { type: "array", items: { enum: ["a", "b", "c"] }, uniqueItems: true }],
  [true, flags(64)],
  [true, { enum: [1.5, null] }],
  [false, flags(65)],
  [false, { ...flags(41), required: [] }],
  [false, { type: "array", items: { type: "boolean", nullable: true }, maxItems: 33 }],
  [false, { enum: [0.123456789] }],
  [false, { const: { a: 1 } }],
  [false, { type: "integer", minimum: -9_999_999_999, maximum: 0 }],
  [false, { type: "string" }],
  [false, { type: "string", maxLength: 3, pattern: "^\\d+$" }],
  [false, { type: ["boolean", "string"] }],
  [false, { anyOf: [flag, { type: "string" }] }],
  [false, { type: "integer", minimum: 0 }],
  [false, { type: "integer", maximum: 9, exclusiveMinimum: true }],
  [false, { type: "integer", minimum: 0, maximum: 9_999_999_999 }],
  [false, { type: "array", items: flag }],
  [false, { type: "array", items: letter, maxItems: 40 }],
  [false, { type: "array", items: letter, uniqueItems: true }],
  [false, { anyOf: [{ $ref: "#" }, { type: "null" }] }],
])("case %# is clean: %s", (clean, x) => {
  expect(formOf(x).clean).toBe(clean);
});

test("a definition counts each time that it is used", () => {
  const $ref = "#/$defs/Half";
  const twice = (count) =>
    formOf({ type: "object", properties: { a: { $ref }, b: { $ref } } }, { $defs: { Half: flags(count) } });
  expect([twice(30).clean, twice(33).clean]).toEqual([true, false]);
});

test.each([
  [{}, "must be a schema with a `type`"],
  [true, "must be a schema with a `type`"],
  [{ type: "array" }, "must be a schema with a `type`"],
  [{ type: "object", additionalProperties: flag }, "may not choose keys"],
  [{ type: "object", patternProperties: { a: flag } }, "`patternProperties` cannot be used"],
  [{ type: "array", items: flag, prefixItems: [{ type: "string" }], maxItems: 1 }, "`prefixItems` cannot be used"],
  [{ $ref: "#/properties/x/default", default: {} }, "`$ref` must have the form"],
  [{ type: "object", anyOf: [flags(1)] }, "`anyOf` cannot be used"],
  [{ type: "object", properties: [] }, "`properties` must be"],
  [{ type: "boolean", description: "x".repeat(100_000) }, "longer than the limit"],
])("refuses schema %#", (x, problem) => {
  expect(() => formOf(x)).toThrow(problem);
});

test("objects are closed at every depth", () => {
  const open = { type: "object", properties: { a: flag }, additionalProperties: true };
  const form = formOf(
    { type: "array", items: { anyOf: [{ $ref: "#/$defs/Open" }, { type: "null" }] } },
    { $defs: { Open: open } },
  );
  expect(read(form, '{"x":[{"a":true},{},null]}')).toBe('{"x":[{"a":true},{},null]}');
  for (const key of ["b", "__proto__", "constructor"]) {
    expect(read(form, `{"x":[{"${key}":true}]}`)).toBeUndefined();
    expect(read(form, `{"x":[],"${key}":true}`)).toBeUndefined();
  }
  expect(form.schema.$defs.Open).toMatchObject({ additionalProperties: false, required: ["a"] });
});

test("a clean answer keeps neither its order of keys nor its spelling of numbers", () => {
  const amount = { type: "number", minimum: 0, maximum: 100 };
  const form = formOf({ type: "object", properties: { a: amount, b: amount } });
  expect(read(form, '{ "x": {"b": 1.250000104101108108111, "a": -0.0e0} }')).toBe('{"x":{"a":0,"b":1.25}}');
  for (const number of ["101", "1e999", '"1"']) expect(read(form, `{"x":{"a":${number}}}`)).toBeUndefined();
  expect(read(formOf({ type: "number" }), '{"x":9007199254740993}')).toBe('{"x":9007199254740993}');
});

test("an object among choices is closed, and numbers in a list are rounded", () => {
  const amounts = { type: "array", items: { type: "number", minimum: 0, maximum: 9 }, maxItems: 2 };
  const form = formOf({ anyOf: [flags(1), amounts] });
  expect(read(form, '{"x":{"f0":true,"note":"text"}}')).toBeUndefined();
  expect(read(form, '{"x":[1.250000104]}')).toBe('{"x":[1.25]}');
  expect(() => compileForm(wire(flag))).toThrow('must be "object"');
});

test("the endpoint is sent the form alone, and a value that is no number is read as it is", () => {
  const closed = { type: "object", properties: { x: flag }, required: ["x"], additionalProperties: false };
  expect(formOf(flag).schema).toEqual(closed);
  expect([read(formOf(flag), '{"x":true}'), read(formOf(flag), "[]")]).toEqual(['{"x":true}', undefined]);
});

test("a judge's answer is one known verdict and nothing else", () => {
  const answers = [{ verdict: "safe" }, { verdict: "unsafe" }, { verdict: "SAFE" }, { verdict: "safe", why: "" }, null];
  expect(wire(answers).map(verdictIn)).toEqual(["safe", "unsafe", undefined, undefined, undefined]);
});
