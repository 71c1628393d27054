import { expect, test } from "vitest";
import { closeTopLevel, propertyNamesIn, topLevelArguments } from "../../src/core/schema/describe.ts";
import { closed, textValidator } from "./support.ts";

const STRING = { type: "string" };
const ALL = ["string", "integer", "number", "boolean", "null", "array", "object"];
const $defs = { colour: { type: "string", enum: ["red"] }, node: { properties: { next: { $ref: "#/$defs/node" } } } };

test.each([
  [{}, ALL, { listed: false }],
  [{ type: "number" }, ["number"], { listed: false }],
  [{ allOf: [{ type: "number" }, { type: "integer" }] }, ["integer"], { listed: false }],
  [{ type: "string", format: "uri", nullable: true }, ["string", "null"], { format: "uri", listed: false }],
  [{ type: "array", items: { type: "string", format: "email" } }, ["array"], { format: "email", listed: false }],
  [{ anyOf: [{ $ref: "#/$defs/colour" }, { type: "null" }] }, ["string", "null"], { listed: true }],
  [{ anyOf: [{ $ref: "#/$defs/colour" }, STRING] }, ["string"], { listed: false }],
  [{ oneOf: [{ const: 1 }, { const: true }] }, ["integer", "boolean"], { listed: true }],
  [{ type: "array", items: { $ref: "#/$defs/colour" } }, ["array"], { listed: true }],
  [{ type: "array", prefixItems: [{ const: "a" }] }, ["array"], { listed: false }],
  [{ type: "array", items: [{ const: "a" }], additionalItems: false }, ["array"], { listed: true }],
  [{ enum: [null, [1]] }, ["null", "array"], { listed: true }],
  [{ items: { const: "a" } }, ALL, { listed: false }],
  [{ $ref: "#/$defs/node" }, ALL, { listed: false }],
])("the summary of %j", (a, types, rest) => {
  expect(topLevelArguments({ properties: { a }, $defs })).toEqual(new Map([["a", { types: new Set(types), ...rest }]]));
});

test("an argument is listed only if no alternative leaves it free", () => {
  const listing = closed({ a: { const: "x" } });
  expect(topLevelArguments({ anyOf: [listing, closed({})] }).get("a").listed).toBe(true);
  const byPattern = { ...closed({}), patternProperties: { "^a": {} } };
  expect(topLevelArguments({ anyOf: [listing, byPattern] }).get("a").listed).toBe(false);
  expect(topLevelArguments({ anyOf: [listing, {}] }).get("a").listed).toBe(false);
});

test.each([
  [false, [], ["{}"]],
  [{ unevaluatedProperties: STRING }, ['{"c":""}'], ['{"c":1}']],
  [true, ["{}"], ['{"a":1}']],
  [{ properties: { a: {} }, required: ["b"] }, ['{"a":{"c":1},"b":1}'], ['{"b":1,"c":1}']],
  [{ $ref: "#/$defs/node", $defs }, ['{"next":{"c":1}}'], ['{"c":1}']],
  [{ properties: { next: { $ref: "#" }, a: STRING } }, ['{"next":{"c":1}}'], ['{"c":1}', '{"next":{"a":1}}']],
  [{ allOf: [{ properties: { a: STRING } }, { patternProperties: { "^x": {} } }] }, ['{"a":"","x1":1}'], ['{"c":1}']],
  [{ additionalProperties: true }, ['{"c":1}'], []],
  [{ $ref: "#/$defs/map", $defs: { map: { additionalProperties: STRING } } }, ['{"c":""}'], ['{"c":1}']],
  [
    { anyOf: [{ required: ["open"], additionalProperties: true }, { properties: { a: STRING } }] },
    ['{"open":1,"c":1}', '{"a":""}'],
    ['{"a":"","c":1}'],
  ],
])("closing %j", (schema, good, bad) => {
  const before = structuredClone(schema);
  const validate = textValidator(closeTopLevel(schema));
  expect([...good, ...bad].filter((text) => validate(text) === undefined)).toEqual(good);
  expect(schema).toEqual(before);
});

test("property names come from every depth, and not from examples", () => {
  const schema = { properties: { a: { items: { $ref: "#/$defs/node" } } }, default: { properties: { no: 1 } }, $defs };
  expect(propertyNamesIn(schema)).toEqual(new Set(["a", "next"]));
});
