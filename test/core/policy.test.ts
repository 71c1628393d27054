import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { matchesGlob } from "../../src/core/policy/glob.ts";
import { PolicyError } from "../../src/core/policy/load.ts";
import { gateOf, policyOf, wire } from "../support/gate.ts";

const withTool = (entry) => `version: 1\ntools:\n  t: ${entry}\n`;
const withArg = (type) => withTool(`{ effect: read, args: { a: ${type} } }`);
const withRule = (rule) => `${withArg("int")}rules:\n  - ${rule}\n`;

describe("a policy that cannot be used stops the start, with file, line and cause", () => {
  test.each([
    [
      "version: 1\ntools:\n  a:\n    efect: read\n",
      "policy.yaml:4: tools.a.efect: unknown key `efect`; did you mean `effect`?",
    ],
    ["version: 1\ntools:\n  a:\n    args: any\n", "policy.yaml:3: tools.a.effect: `effect` is required"],
    ['{\n\t"version": 1,\n\t"tool": {}\n}', "policy.yaml:3: tool: unknown key `tool`; did you mean `tools`?"],
    ["version: 2\ntools: {}", "policy.yaml:1: version: expected 1"],
    ["version: 1\ntools: []", "policy.yaml:2: tools: expected a mapping of keys to values, found a list"],
    [
      "version: 1\ntools:\n  a: {effect: read}\n  a: {effect: write}",
      "policy.yaml:4: not valid YAML or JSON: duplicated",
    ],
    ["", "policy.yaml:1: "],
    ["version: 1\ntools: &a { t: *a }", "policy.yaml:"],
    ["version: 1\ntools:\n  constructor: { effect: reed }", "tools.constructor.effect: expected one of"],
    ["version: 1\nimport:\n  - gone.json\ntools: {}", "policy.yaml:3: import[0]: "],
    ["version: 1\napprovers: [abc]\ntools: {}", "approvers[0]: not an Ed25519 public key"],
    [
      `${withArg("url")}domains:\n  - a.org\n  - https://Example.com/x`,
      ":6: domains[1]: `https://Example.com/x` is more than a domain; write `example.com`",
    ],
    ["version: 1\ndomains: [https://example.com/]\ntools: {}", "is more than a domain"],
    [withTool("{ effect: wirte }"), "did you mean `write`?"],
    [withArg("strng"), "did you mean `string`?"],
    [withArg("{ type: url, domains: ['*.example.com'] }"), "write `example.com`"],
    [withArg("{ type: url, domains: ['a b'] }"), "is not a domain"],
    [withArg("{ type: url, domains: '*', resolve: false }"), "cannot be false"],
    [withArg("{ type: url, origins: ['http://localhost/a'] }"), "is not an origin"],
    [withArg("{ type: email, domains: '*' }"), "leave `domains` out"],
    [withArg("{ type: email, domains: ['*.a.org'] }"), "match exactly"],
    [withArg("{ type: email, addresses: [ana] }"), "is not one mail address"],
    [withArg("{ type: email, addresses: ['a@x.org, b@x.org'] }"), "is not one mail address"],
    [withArg("{ type: email, domains: ['vars.domain'] }"), "is written `$vars.name`"],
    [withArg("{ type: string, domains: [a.org] }"), "type string has no option `domains`"],
    [withArg("{ type: string, enum: [1] }"), "1 is no string; put it in quotes"],
    [withArg("{ type: string, pattern: '(' }"), "tools.t.args.a.pattern: "],
    [withArg("{ type: int, min: 2, max: 1 }"), "`min` is above `max`"],
    [withArg("{ type: url, anyLink: true, resolve: true }"), "cannot be true with `anyLink`"],
    [withArg("{ type: int, enum: [a] }"), /"a" is no int$/],
    [withArg("path"), "a path needs `roots`"],
    [withArg("{ type: path, roots: ['~/x'] }"), "`~` is not expanded"],
    [withArg("{ type: path, roots: [.], except: [$vars.x] }"), "cannot use `$vars`"],
    [withArg("command"), "a command needs `allow`"],
    [withArg("object"), "an object needs `fields`"],
    [
      withTool("{ effect: write, args: { to: email }, whenTainted: { allowIf: { too: user } } }"),
      "no argument `too`; did you mean `to`?",
    ],
    [withTool("{ effect: write, args: { to: email }, whenTainted: { allowIf: { to: usr } } }"), "did you mean `user`?"],
    [withTool("{ effect: write, summary: 'Pay {whom}' }"), "no argument `whom`"],
    [withTool('{ effect: write, summary: "a\\nb" }'), "must be one line"],
    [withTool("{ effect: read, private: { unless: { p: string } } }"), "no argument `p`"],
    [withTool("{ effect: read, output: { trustedFields: ['a[0].b'] } }"), "is not a path"],
    [withTool("{ effect: read, output: { trustedFields: ['$.id'] } }"), "is not a path"],
    [withTool("{ effect: read, output: { trustedFields: [{ field: id, for: [x] }] } }"), "no tool has an argument `x`"],
    [withRule("{ id: r, tools: [tt], when: 'true', then: deny }"), ":5: rules[0].tools[0]: no tool `tt` is declared"],
    [withRule("{ id: r, tools: [], when: 'true', then: deny }"), "names no tool"],
    [withRule("{ id: r, tools: [t], when: 'args.b > 1', then: deny }"), "rules[0].when: "],
    [withRule("{ id: url, when: 'true', then: deny }"), "already in use"],
    [withRule("{ id: r, when: 'true', then: allow }"), "expected one of deny, ask"],
  ])("%j", (text, message) => {
    expect(() => policyOf(text)).toThrow(PolicyError);
    expect(() => policyOf(text)).toThrow(message);
  });

  test("no damage to a policy gives any other kind of error", async () => {
    const text =
      withRule("{ id: r, when: args.a > 1, then: ask }") +
      withArg("{ type: url, domains: [a.org] }").slice(18).replace("t:", "#");
    const piece = fc.constantFrom(..."{}[]:,&*!|>'\"\n -#", "null", "[]", "{}", "1", "");
    await fc.assert(
      fc.property(fc.nat(text.length), fc.nat(6), piece, (at, removed, inserted) => {
        try {
          expect(policyOf(text.slice(0, at) + inserted + text.slice(at + removed)).document.version).toBe(1);
        } catch (error) {
          expect(error).toBeInstanceOf(PolicyError);
        }
      }),
    );
  });
});

test("domains are read as people type them", () => {
  const { outcome } = gateOf(withArg("{ type: url, domains: [' Example.COM.', 'bücher.example'] }"));
  expect(outcome("t", { a: "https://example.com/" })).toBe("allow");
  expect(outcome("t", { a: "https://xn--bcher-kva.example/" })).toBe("allow");
});

describe("globs", () => {
  const entries = [
    '"*": { effect: write }',
    '"get_*": { effect: read }',
    '"*_key": { effect: destructive }',
    '"get_secret_*": { effect: destructive }',
    "get_secret_name: { effect: read }",
  ];

  test("an exact entry wins, then the longest glob, then the stricter, in any order", async () => {
    await fc.assert(
      fc.property(fc.shuffledSubarray(entries, { minLength: entries.length }), (order) => {
        const policy = policyOf(`version: 1\ntools:\n  ${order.join("\n  ")}`);
        const names = ["x", "get_x", "get_key", "get_secret_x", "get_secret_name"];
        expect(names.map((name) => policy.tool(name).entry)).toEqual([
          "*",
          "get_*",
          "*_key",
          "get_secret_*",
          "get_secret_name",
        ]);
        expect(policy.tool("x".repeat(257))).toBeUndefined();
      }),
      { numRuns: 20 },
    );
  });

  test("a tie in length goes to the stricter effect, whatever the alphabet says, and then to the alphabet", () => {
    const winner = (...lines) => policyOf(`version: 1\ntools:\n  ${lines.join("\n  ")}`).tool("ab").entry;
    const [early, late] = ['"*b": { effect: read }', '"a*": { effect: read }'];
    expect(winner(early, '"a*": { effect: write }')).toBe("a*");
    expect([winner(early, late), winner(late, early)]).toEqual(["*b", "*b"]);
  });

  test("match as the obvious regular expression does", async () => {
    const word = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
    await fc.assert(
      fc.property(word("ab*"), word("ab"), (pattern, name) => {
        expect(matchesGlob(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
      }),
      { numRuns: 3000 },
    );
  });
});

describe("imports", () => {
  const properties = {
    to: { type: "array", items: { type: "string" } },
    note: { type: ["string", "null"] },
    n: { type: "integer" },
  };
  const send = { name: "send", inputSchema: { type: "object", properties, required: ["to"] } };
  const files = { "tools.json": { tools: [send, { ...send, name: "other" }] } };
  const policy = (tools, imports = "[tools.json]") => `version: 1\nimport: ${imports}\ntools:\n  ${tools}`;

  test("supply the arguments, and the entry adds guards on top", () => {
    const { outcome } = gateOf(
      policy(
        "send: { effect: write, output: trusted, args: { to: { type: email, domains: [a.org] }, note: { type: string, maxLength: 60000 } } }",
      ),
      { files },
    );
    expect(outcome("send", { to: ["x@a.org"] })).toBe("allow");
    expect(outcome("send", { to: ["x@a.org"], note: null })).toBe("allow");
    expect(outcome("send", { to: ["x@a.org"], note: "n".repeat(60_000) })).toBe("allow");
    expect(outcome("send", { to: ["x@a.org", "x@b.org"] })).toBe("deny email");
    expect(outcome("send", { to: ["x".repeat(50_001)] })).toBe("deny arguments");
    for (const args of [{}, { to: "x@a.org" }, { to: [], n: "1" }, { to: [], extra: 1 }]) {
      expect(outcome("send", args)).toBe("deny arguments");
    }
    expect(outcome("other", { to: [] })).toBe("deny unknown-tool");
  });

  test("are opened by `otherArgs`, and may be guarded as the list that they are", () => {
    const guard = "{ type: list, items: { type: email, domains: [a.org] } }";
    const { outcome } = gateOf(policy(`send: { effect: read, otherArgs: any, args: { to: ${guard} } }`), { files });
    expect(outcome("send", { to: ["x@a.org"], extra: 1 })).toBe("allow");
    expect(outcome("send", { to: ["x@b.org"] })).toBe("deny email");
  });

  test("are not replaced by what a server says of the same tool", () => {
    const served = [{ name: "send", schema: { type: "object" } }];
    const { arguments: args } = policyOf(policy("send: { effect: read }"), files, served).tool("send");
    expect([args.validate({ to: [] }), args.validate({})]).toEqual([undefined, expect.stringContaining("`to`")]);
  });

  test("take a prefix, and are labelled by globs", () => {
    const { outcome } = gateOf(policy('"gh_*": { effect: read }', "[{ file: tools.json, prefix: gh_ }]"), { files });
    expect(outcome("gh_send", { to: [] })).toBe("allow");
    expect(outcome("gh_send", {})).toBe("deny arguments");
    expect(outcome("send", { to: [] })).toBe("deny unknown-tool");
  });

  test("a glob's guard applies to those of its tools that have the argument", () => {
    const mixed = { "tools.json": { tools: [send, { name: "ping", inputSchema: { type: "object" } }] } };
    const { outcome } = gateOf(policy('"*": { effect: read, args: { to: { type: email, domains: [a.org] } } }'), {
      files: mixed,
    });
    expect([outcome("ping"), outcome("send", { to: ["x@b.org"] })]).toEqual(["allow", "deny email"]);
    expect(() => policyOf(policy('"*": { effect: read, args: { too: email } }'), mixed)).toThrow("no argument `too`");
  });

  test("refuse what cannot be enforced or told apart", () => {
    const odd = { "tools.json": { tools: [{ name: "send", inputSchema: { type: "object", magic: 1 } }] } };
    expect(() => policyOf(policy("send: { effect: read }"), odd)).toThrow(/cannot be enforced.*magic/);
    expect(() => policyOf(policy("send: { effect: read }", "[tools.json, tools.json]"), files)).toThrow(
      "imported twice",
    );
    expect(() => policyOf(policy("send: { effect: read, args: { too: email } }"), files)).toThrow("did you mean `to`?");
    expect(() => policyOf(policy("send: { effect: read }"), { "tools.json": "{" })).toThrow("not valid JSON");
  });

  test("a served definition that cannot be enforced costs only its tool", () => {
    const served = [
      { name: "bad", schema: { magic: 1 } },
      { name: "good", schema: { type: "object" } },
    ];
    const loaded = policyOf('version: 1\ntools:\n  "*": { effect: read }', {}, served);
    expect([loaded.tool("bad"), loaded.tool("good")?.effect]).toEqual([undefined, "read"]);
  });
});

test("a variable that is empty, a star or no text opens no folder", () => {
  const { gate, outcome } = gateOf(withArg("{ type: path, roots: [$vars.root, /jobs/$vars.job] }"));
  const within = (vars, a) => outcome("t", { a }, { session: gate.openSession({ vars: wire(vars) }) });
  expect([within({ root: "/a" }, "x"), within({ job: "seven" }, "x")]).toEqual(["allow", "allow"]);
  for (const vars of [{ root: "" }, { root: "*" }, { job: true }, { job: ["a"] }, { job: null }]) {
    expect(within(vars, "x"), JSON.stringify(vars)).toBe("deny path");
  }
});

test("a guard passes the null that its type allows, and a typed command only under `typed`", () => {
  const list = "{ type: list, nullable: true, items: { type: url, nullable: true, domains: [a.org] } }";
  const object = "{ type: object, nullable: true, fields: { u: { type: url, domains: [a.org] } } }";
  expect([null, [null]].map((a) => gateOf(withArg(list)).outcome("t", { a }))).toEqual(["allow", "allow"]);
  expect(gateOf(withArg(object)).outcome("t", { a: null })).toBe("allow");
  expect(gateOf(withArg("{ type: string, enum: [a, null], nullable: true }")).outcome("t", { a: null })).toBe("allow");
  const typed = (option) => {
    const { say, outcome } = gateOf(withArg(`{ type: command, allow: [ls], typed: ${option} }`));
    say("user", "Run `make`");
    return outcome("t", { a: "make" });
  };
  expect([true, false].map(typed)).toEqual(["allow", "deny command"]);
});

describe("a type in `allowIf`", () => {
  const decided = async (type, a, address = "93.184.216.34") => {
    const answerNeeds = async () => ({ addresses: new Map([["a.example", [address]]]), verdicts: new Map() });
    const entry = `{ effect: write, args: any, whenTainted: { allowIf: { a: ${type}, b: { type: int, enum: [1] } } } }`;
    return (await gateOf(withTool(entry), { answerNeeds }).route("t", a, { tainted: true })).rule;
  };
  const LINK = "https://a.example/";

  test("is a source only where it lists values", async () => {
    expect(await decided("{ type: url, domains: [a.example] }", { a: LINK })).toBe("ok");
    for (const type of ['{ type: url, domains: "*" }', "{ type: url, anyLink: true }"]) {
      expect(await decided(type, { a: LINK })).toBe("tainted-write");
    }
    expect(await decided("{ type: list, items: string }", { a: ["free"] })).toBe("tainted-write");
    expect(await decided("list", { a: ["free"] })).toBe("tainted-write");
  });

  test("still needs its host to be public", async () => {
    const type = '{ type: url, domains: "*" }';
    expect(await decided(type, { a: LINK, b: 1 })).toBe("ok");
    expect(await decided(type, { a: LINK, b: 1 }, "10.0.0.1")).toBe("url");
  });
});

test.each([
  ['"."', "alpha", true],
  ['"[]"', ["alpha"], true],
  ['"[]"', "alpha", false],
  ['"*"', ["alpha"], false],
  ['{ field: "[]", where: { ok: bool } }', ["alpha"], false],
  ['{ field: "tags[]", where: { ok: bool } }', { ok: true, tags: ["alpha"] }, true],
  ['{ field: "tags[]", where: { ok: bool } }', { tags: ["alpha"] }, false],
  ["{ field: id, for: [v] }", { id: "alpha" }, true],
])("the trusted field %s of %j vouches: %s", (field, content, expected) => {
  const { result, route } = gateOf(`${withTool(`{ effect: read, output: { trustedFields: [${field}] } }`)}\
  pay: { effect: write, args: { v: string }, whenTainted: { allowIf: { v: trusted } } }`);
  result("t", content);
  expect(route("pay", { v: "alpha" }).allowed).toBe(expected);
});

test("a rule applies by a glob alone, and a star in the policy's domains opens every public host", () => {
  expect(gateOf(withRule("{ id: r, tools: ['t*'], when: 'true', then: deny }")).outcome("t", { a: 1 })).toBe("deny r");
  expect(gateOf(`${withArg("url")}domains: ["*"]`).outcome("t", { a: "https://8.8.8.8/" })).toBe("allow");
});
