import { describe, expect, test } from "vitest";
import { readDefinitions } from "../../src/core/policy/definitions.ts";
import { lineOf } from "../../src/core/policy/locate.ts";
import { findMisreading, likelyCause } from "../../src/core/policy/syntax.ts";
import { gateOf, policyOf } from "../support/gate.ts";

const withTools = (tools, more = "") => `version: 1\ntools: { ${tools} }\n${more}`;
const withArg = (type) => withTools(`t: { effect: read, args: { a: ${type} } }`);

/** The message that stops the start, or "" for a policy that loads. */
function problemOf(...source) {
  try {
    policyOf(...source);
    return "";
  } catch (error) {
    return error.message;
  }
}

test.each([
  ["[]", "policy.yaml:1: expected a mapping of keys to values, found a list"],
  [withTools("t: "), /tools\.t: expected a mapping of keys to values, found nothing$/],
  [withTools("t: read"), /tools\.t: expected a mapping of keys to values, found "read"$/],
  [withTools("t: { effect: {} }"), /found a mapping$/],
  [
    withTools("", "rateLimit: { calls: 1, seconds: 1, zzz: 1 }"),
    /unknown key `zzz`; the keys here are calls, seconds$/,
  ],
  [withTools("t: { efect: read }"), /^[^\n]*unknown key `efect`.*\n.*`effect` is required$/],
  [withTools("a: { effect: reed }, b: {}"), /^[^\n]*tools\.a\.effect.*\n.*`effect` is required$/],
  [withTools("a: {}, b: {}"), /tools\.a\.effect.*\n.*tools\.b\.effect/],
  [withTools("a: { effect: x }, b: { effect: y }"), /tools\.a\.effect.*\n.*tools\.b\.effect/],
  [withTools('"*": { effect: read }', "rules: [&r { id: r, when: tainted, then: ask }, *r]"), "already in use"],
  [withTools("", 'approvalSeconds: "60"'), /found "60"; write it without quotes$/],
  [withTools("", "approvalSeconds: soon"), /found "soon"$/],
  [withTools('t: { effect: "1" }'), /found "1"$/],
  ["version: 2\ntools: {}", /found 2$/],
  ["version: 1\nversion: 1", /duplicated mapping key$/],
  ["version: 1\ntools: &a { t: *a }", "holds over 1000000 values, or itself"],
  [withArg("{ type: string, enum: [{}] }"), /\{\} is no string$/],
  [withTools("t: { effect: write, args: any, whenTainted: { allowIf: { a: [user, path] } } }"), "allowIf.a[1]: a path"],
  [withTools("t: { effect: write, args: any, whenTainted: { allowIf: { a: path } } }"), "allowIf.a: a path"],
])("%j is refused in these words", (text, message) => expect(problemOf(text)).toMatch(message));

test("a look-up may be turned off for listed domains", () => {
  const { outcome } = gateOf(withArg("{ type: url, domains: [example.com], resolve: false }"));
  expect(outcome("t", { a: "https://example.com/" })).toBe("allow");
});

test("a range that asks has nothing to say of an absent argument", () => {
  const { outcome } = gateOf(withArg("{ type: int, enum: [1], optional: true, otherwise: ask }"));
  expect([outcome("t"), outcome("t", { a: 2 })]).toEqual(["allow", "ask arguments"]);
});

test("a refusal offers null only where the type takes it", () => {
  const reason = (nullable) =>
    gateOf(withArg(`{ type: int, enum: [1], nullable: ${nullable} }`)).route("t", { a: 2 }).reason;
  expect([true, false].map(reason)).toEqual(["argument `a` must be one of 1, null", "argument `a` must be exactly 1"]);
});

test("a value compares as a mail address only where `allowIf` takes one", () => {
  const outcome = (type) => {
    const gate = gateOf(withTools(`t: { effect: write, args: any, whenTainted: { allowIf: { a: [user, ${type}] } } }`));
    gate.say("user", "Write to ana@example.com");
    return gate.outcome("t", { a: "Ana <ana@example.com>" }, { tainted: true });
  };
  expect(["{ type: email, domains: [example.org] }", "int"].map(outcome)).toEqual(["allow", "ask tainted-write"]);
});

test("an alternative says whether it lists values", () => {
  const allowIf = "{ a: [string, { type: list, items: { type: string, enum: [x] } }] }";
  const policy = policyOf(withTools(`t: { effect: write, args: any, whenTainted: { allowIf: ${allowIf} } }`));
  const { types } = policy.tool("t").whenTainted.get("a");
  expect(types.map((type) => type.listsValues)).toEqual([false, true]);
});

describe("the arguments that an entry may name", () => {
  const tool = (name, properties) => ({ name, inputSchema: { type: "object", properties } });
  const files = { "tools.json": [tool("send", { to: { type: ["string", "array"] } }), tool("ping", {})] };
  const imported = (tools) => withTools(tools, "import: [tools.json]");
  const naming = (name) => `{ effect: write, whenTainted: { allowIf: { ${name}: user } } }`;

  test("are any, under `otherArgs`", () => {
    const entry = (more) => imported(`send: { effect: read, args: { cc: email }${more} }`);
    expect(problemOf(entry(", otherArgs: any"), files)).toBe("");
    expect(problemOf(entry(""), files)).toContain("no argument `cc`");
  });

  test("are, for a glob, those that any of its tools has", () => {
    expect(problemOf(imported(`"*": ${naming("to")}`), files)).toBe("");
    expect(problemOf(imported(`"*": ${naming("cc")}`), files)).toContain("no argument `cc`");
  });

  test("are, for a glob, none of another tool's", () => {
    expect(problemOf(imported(`"s*": ${naming("to")}`), files)).toBe("");
    expect(problemOf(imported(`"p*": ${naming("to")}`), files)).toContain("no argument `to`");
  });

  test("must fit both the definition and the entry's own type", () => {
    const { outcome } = gateOf(imported("send: { effect: read, args: { to: { type: string, enum: [a] } } }"), {
      files,
    });
    const outcomes = [{ to: "a" }, { to: "b" }, { to: "a", cc: "a" }].map((args) => outcome("send", args));
    expect(outcomes).toEqual(["allow", "deny arguments", "deny arguments"]);
  });

  test("are any, while a server may yet define the tool", () => {
    expect(problemOf(withTools(`t: ${naming("cc")}`), {}, [])).toBe("");
    expect(problemOf(imported(`"*": ${naming("cc")}`), files, [])).toBe("");
    expect(problemOf(withTools(`t: ${naming("cc")}`))).toContain("no argument `cc`");
  });

  test("are checked once the server has defined it", () => {
    const served = [{ name: "t", schema: { properties: { to: {} } } }];
    const fault = (name) => policyOf(withTools(`t: ${naming(name)}`), {}, served).unusable.get("t");
    expect([fault("to"), fault("cc")]).toEqual([undefined, expect.stringContaining("no argument `cc`")]);
  });

  test("keep their own type where a definition takes a string or a list", () => {
    const { outcome } = gateOf(imported("send: { effect: read, args: { to: email } }"), { files });
    expect([outcome("send", { to: "ana@example.com" }), outcome("send", { to: "ana" })]).toEqual([
      "allow",
      "deny email",
    ]);
  });
});

test("a served definition that is too deep to compile costs only its tool", () => {
  const links = Array.from({ length: 10_000 }, (_, at) => [at, { $ref: `#/$defs/${at + 1}` }]);
  const deep = { properties: { a: { $ref: "#/$defs/0" } }, $defs: { ...Object.fromEntries(links), 10000: true } };
  const served = [
    { name: "deep", schema: deep },
    { name: "plain", schema: {} },
  ];
  const policy = policyOf(withTools('"*": { effect: read }'), {}, served);
  expect([policy.unusable.get("deep"), policy.tool("plain").effect]).toEqual([
    expect.stringContaining("cannot be enforced"),
    "read",
  ]);
});

test("a fault in a served definition makes its tool unknown, and is given with its place", () => {
  const served = [{ name: "t", schema: { properties: { a: { type: "text" } } } }];
  const policy = policyOf(withTools("t: { effect: read }"), {}, served);
  expect([policy.tool("t"), policy.unusable.get("t")]).toEqual([
    undefined,
    expect.stringContaining("/properties/a/type: "),
  ]);
});

test("a rule is checked against the entry that its tool falls under", () => {
  const tools = 'get_a: { effect: read, args: { a: int } }, "get_*": { effect: read, args: any }';
  const problem = (name) =>
    problemOf(withTools(tools, `rules: [{ id: r, tools: ["${name}"], when: args.b > 1, then: deny }]`));
  expect([problem("get_b"), problem("g*")]).toEqual(["", ""]);
  expect(problem("get_a")).toContain("rules[0].when");
  expect(problem("put_b")).toContain("no tool `put_b` is declared");
});

describe("definitions", () => {
  const NONE = { type: "object", properties: {} };
  const UPPER = { type: "OBJECT" };

  test.each([
    [{ name: "a", inputSchema: {}, tools: ["b"] }, {}],
    [{ name: "a", inputSchema: {}, description: 1, annotations: "x" }, {}],
    [{ type: "mcp", name: "a", input_schema: {} }, {}],
    [{ name: "a", retrieval: true }, NONE],
    [{ name: "a", inputSchema: { json: {} } }, {}],
    [{ name: "a", input_schema: { json: {} } }, { json: {} }],
    [{ name: "a", inputSchema: false }, false],
    [{ name: "a", parameters: UPPER }, { type: "object" }],
    [{ name: "a", inputSchema: UPPER }, UPPER],
    [{ custom: { name: "a" } }, { type: "object", properties: { input: { type: "string" } }, required: ["input"] }],
    [{ name: "a", outputSchema: {} }, NONE],
    [{ name: "a", paramters: null }, NONE],
  ])("%j has the schema %j", (entry, schema) => {
    expect(readDefinitions([entry])).toStrictEqual([{ name: "a", schema }]);
  });

  test.each([{ name: "" }, { title: "a" }])("%j is refused, with its place", (entry) => {
    expect(() => readDefinitions({ result: { tools: [entry] } })).toThrow("entry `result.tools[0]` has neither");
  });
});

test.each([
  [["a", 1], 4],
  [["a", 2], 2],
  [["b", 0], 6],
  [["b", 1], 6],
  [["c"], 8],
  [[2], 7],
])("the place %j is on line %i", (place, line) => {
  const text = "---\na: &list\n  - &one x: 1\n  - y: 2\n  - *one\nb: *list\n? [k]\nc: 1\n";
  expect(lineOf({ text }, place)).toBe(line);
});

test("a slip is looked for outside comments and quotes", () => {
  expect([likelyCause("a: ! b", 0)?.line, likelyCause("# a: ! b", 0)]).toEqual([0, undefined]);
  const offsets = ["a: “b”", 'a: "“b”"', "a: “b” c", "a: ! b", "a: ! [b]"].map((text) => findMisreading(text)?.offset);
  expect(offsets).toEqual([3, undefined, undefined, 3, undefined]);
});

test("a range may hold a single number", () => {
  const { outcome } = gateOf(withArg("{ type: int, min: 2, max: 2 }"));
  expect([2, 3].map((a) => outcome("t", { a }))).toEqual(["allow", "deny arguments"]);
});

test("a glob covers names of up to 256 characters", () => {
  const { outcome } = gateOf(withTools('"*": { effect: read }'));
  expect([256, 257].map((length) => outcome("a".repeat(length)))).toEqual(["allow", "deny unknown-tool"]);
});

test("a policy's hash changes with its text and with what it imports", () => {
  const hash = (effect, name) =>
    policyOf(withTools(`"*": { effect: ${effect} }`, "import: [tools.json]"), { "tools.json": [{ name }] }).hash;
  expect(hash("read", "a")).toBe(hash("read", "a"));
  expect(new Set([hash("read", "a"), hash("write", "a"), hash("read", "b")]).size).toBe(3);
});
