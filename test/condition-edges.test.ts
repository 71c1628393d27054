import { expect, test } from "vitest";
import { parseJson } from "../src/core/json/read.ts";
import { compileCondition } from "../src/core/policy/condition.ts";
import { topLevelArguments } from "../src/core/schema/describe.ts";
import { wire } from "./support/gate.ts";

const properties = { n: { type: "integer" }, to: { type: "string" }, list: { type: "array" }, constructor: true };
const compiled = (source) => compileCondition(source, [{ name: "t", arguments: topLevelArguments({ properties }) }]);
const VARS = parseJson('{"n":1,"unreadable":1e999}');
const outcome = (source, args) =>
  compiled(source)({ tool: "t", args: wire(args), vars: VARS, sources: { n: "user" }, tainted: false });

const LONG = "a".repeat(50_000);
const turns = (count) => Array(count).fill(null);

test.each([
  ["tool.substring(0.5) == ''", /overload/],
  ["sise(args.to) > 1", "unknown function `sise`; did you mean `size`?"],
  ["args.list.all(callgate_part, true)", "the name `callgate_part` is taken"],
  ["x.all(x, true)", "unknown variable `x`"],
  ["cel.bind(x, x, true)", "unknown variable `x`"],
  ["has(args.n, args.to)", "`has` takes one field"],
  ["args.list.all()", /all/],
])("%s does not load", (source, message) => expect(() => compiled(source)).toThrow(message));

test.each([
  ["args.n == null", { n: null }],
  ["args.to.startsWith(tool)", { to: "to" }],
  ["sources.n == 'user' && !has(sources.constructor)", {}],
  ["['to'].all(key, args[key] == 'a')", { to: "a" }],
  ["vars.n == 1", {}],
  ["args.list.all(x, has(x.a))", { list: [{ a: 1 }] }],
  ["args.list.all(x, x == null)", { list: [null] }],
  ["size(args.to) > 100 && args.to.startsWith(args.to)", { to: LONG }],
  [`args.to.contains('${"a".repeat(1001)}')`, { to: LONG }],
  ["args.list.all(x, timestamp(0).getHours() == 0)", { list: turns(1500) }],
])("honest condition %# holds", (source, args) => expect(outcome(source, args)).toBe(true));

test("a loop pays for each text that it matches", () => {
  const source = "args.list.all(x, !args.to.matches('^b'))";
  expect([5, 30].map((count) => outcome(source, { to: LONG, list: turns(count) }))).toEqual([true, "error"]);
});

test.each([
  ["a{900}", 4, true],
  ["a{900}", 30, "error"],
  ["\\pN{900}", 4, "error"],
])("compiling %s %i times is paid for by the size of its program", (pattern, length, expected) => {
  const list = Array.from({ length }, (_, at) => pattern + at);
  expect(outcome("args.list.all(x, !'!'.matches(x))", { list })).toBe(expected);
});

test.each([
  "cel.bind(b, bytes(args.to), args.list.all(x, size(b) > 0))",
  "cel.bind(m, {'a': args.to}, args.list.all(x, m == m))",
  `cel.bind(m, {${Array.from({ length: 60 }, (_, at) => `'k${at}': 1`)}}, args.list.all(x, m.all(key, key != '')))`,
])("a loop pays for a value that the condition made, case %#", (source) => {
  expect([5, 1500].map((count) => outcome(source, { to: LONG, list: turns(count) }))).toEqual([true, "error"]);
});

test("a condition that takes too much work does so every time", () => {
  const condition = compiled("args.list.all(x, !'!'.matches(x))");
  const args = wire({ list: Array.from({ length: 30 }, (_, at) => `a{900}${at}`) });
  const again = () => condition({ tool: "t", args, vars: VARS, sources: {}, tainted: false });
  expect([again(), again()]).toEqual(["error", "error"]);
});

test("a condition pays for the values that it is given", () => {
  expect([5, 500_001].map((count) => outcome("has(args.list)", { list: turns(count) }))).toEqual([true, "error"]);
});

test("a value with no single reading is an error, and not an absent one", () => {
  expect(["has(vars.unreadable)", "has(vars.absent)"].map((source) => outcome(source, {}))).toEqual(["error", false]);
});

test("later errors keep their stack traces", () => {
  outcome("args.n == 1", { n: 1 });
  expect(new Error("later").stack).toContain("\n");
});
