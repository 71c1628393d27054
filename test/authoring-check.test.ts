import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Assumptions } from "../src/authoring/assumptions.ts";
import { powersOf } from "../src/authoring/check/powers.ts";
import { risksOf } from "../src/authoring/check/risks.ts";
import { subjectsOf } from "../src/authoring/check/subjects.ts";
import { runTests } from "../src/authoring/check/tests.ts";
import { callgate, deno, folderWith } from "./support/daemon.ts";
import { policyOf } from "./support/gate.ts";

const policy = (tools, rest = "") => policyOf(`version: 1\ndomains: [example.com]\ntools: { ${tools} }\n${rest}`);
const check = (text, args = [], files = {}, options = {}) =>
  callgate(["check", ...args], { cwd: folderWith({ "callgate.yaml": text, ...files }), ...options });

describe("a policy's tests", () => {
  const TOOLS = `page: { effect: read }, count: { effect: read, args: { n: int } }, any: { effect: read, args: any },
  send: { effect: write, args: { to: email }, whenTainted: { allowIf: { to: user } } },
  order: { effect: read, args: { user: string, site: { type: url, optional: true } } }`;
  const RULES = "rules: [{ id: own, tools: [order], when: args.user != vars.user, then: deny }]";
  const SEND = "call: { name: send, arguments: { to: a@example.com } }";
  const remarks = async (written) => {
    const [result] = await runTests(policy(TOOLS, `${RULES}\ntests: [{ ${written} }]`), {
      answerNeeds: new Assumptions().answer,
    });
    return result.remarks.map(({ kind, message }) => `${kind}: ${message}`).join("\n");
  };

  test.each([
    `${SEND}, expect: allow`,
    `${SEND}, tainted: true, expect: ask, rule: tainted-write`,
    `${SEND}, tainted: true, sources: { to: user }, expect: allow`,
    `${SEND}, allowlist: [page], rule: not-in-allowlist`,
    `steps: [{ call: { name: page } }, { ${SEND}, expect: ask }]`,
    `steps: [{ markTainted: {} }, { ${SEND}, expect: ask }]`,
    `steps: [{ observe: { source: user, content: Mail a@example.com } }, { markTainted: {} }, { ${SEND}, expect: allow }]`,
    "vars: { user: u1 }, call: { name: order, arguments: { user: u1 } }, expect: allow",
    "vars: { user: u1 }, call: { name: order, arguments: { user: u2 } }, expect: deny, rule: own",
    "call: { name: count, arguments: { n: 5 } }, expect: allow",
    "call: { name: count, arguments: { n: 0x10 } }, expect: allow",
    ...["5.0", "5e0", "5.", ".inf", '"5"'].map((n) => `call: { name: count, arguments: { n: ${n} } }, expect: deny`),
    "call: { name: any, arguments: { 1.0: a, __proto__: b } }, expect: allow",
    "call: { name: launch }, expect: deny",
  ])("holds: %s", async (written) => expect(await remarks(written)).toBe(""));

  test.each([
    [`${SEND}, expect: deny`, "failed: expected deny, got allow"],
    [`${SEND}, tainted: true, expect: ask, rule: own`, "failed: expected ask [own], got ask [tainted-write]"],
    ["call: { name: order, arguments: { user: u2 } }, expect: deny", "failed: rule `own` could not be evaluated"],
    // The link's denial comes first, and hides the rule's failure from the decision.
    ["call: { name: order, arguments: { user: u, site: 'https://b.example/' } }, rule: url", "could not be evaluated"],
    [SEND, "ill-formed: expects nothing"],
    ["steps: []", "ill-formed: expects nothing"],
    ["expect: deny", "ill-formed: needs one of"],
    [`${SEND}, markTainted: {}, expect: ask`, "ill-formed: has `call`, `markTainted`"],
    [`steps: [{ ${SEND} }], expect: allow`, "ill-formed: belongs inside"],
    ["steps: [{ markTainted: {}, expect: allow }]", "ill-formed: belongs to a step with a `call`"],
    ["call: { name: send, argumnets: {} }, expect: deny", "vacuous-test: holds only by malformed-call"],
    ["call: { name: sned }, expect: deny", "did you mean `send`?"],
  ])("is told off: %s", async (written, remark) => expect(await remarks(written)).toContain(remark));
});

describe("risks", () => {
  const kinds = (...parts) => {
    const loaded = policy(...parts);
    return risksOf(loaded, subjectsOf(loaded)).map(({ kind }) => kind);
  };
  const INBOX = "read_inbox: { effect: read, private: true }";
  const mail = (to, whenTainted) =>
    `send_email: { effect: write, args: { to: ${to}, tag: string, body: string }, whenTainted: ${whenTainted} }`;

  test.each([
    [`${INBOX}, ${mail("email", "allow")}`, ["leak"]],
    [`${INBOX}, ${mail("email", "{ allowIf: { to: any, tag: user, body: text } }")}`, ["leak"]],
    [`${INBOX}, ${mail("email", "{ allowIf: { to: user, tag: any, body: any } }")}`, []],
    [`${INBOX}, ${mail("{ type: email, domains: [example.com] }", "allow")}`, []],
    [`${INBOX}, ${mail("email", "ask")}`, []],
    [`${INBOX}, ${mail("email", "{ needsSource: false, allowIf: { to: any, tag: any, body: text } }")}`, ["leak"]],
    [mail("email", "allow"), []],
    [`${INBOX}, fetch: { effect: read, args: { url: string } }`, ["leak", "free-form"]],
    [`${INBOX}, fetch: { effect: read, args: { url: { type: url, domains: "*" } } }`, []],
    [`${INBOX}, post: { effect: write, args: { url: { type: url, domains: "*" } }, whenTainted: allow }`, ["leak"]],
    [`${INBOX}, post_comment: { effect: read, args: { body: string } }`, ["leak"]],
    [`${INBOX}, "gh_*": { effect: write, args: any, whenTainted: allow }`, ["leak"]],
    [`${INBOX}, search: { effect: read, args: { query: string } }`, []],

    ["run: { effect: write, args: { command: string } }", ["free-form"]],
    ["run: { effect: write, args: { command: { type: command, allow: [ls] } } }", []],
    ["run: { effect: write, args: { command: { type: string, enum: [start] } } }", []],
    ["run: { effect: destructive, args: { command: string } }", []],
    ["bash: { effect: write, args: any }", ["free-form"]],
    ["cat: { effect: read, args: { filePath: string, jsonPath: string } }", ["free-form"]],
    ["cat: { effect: read, args: { path: { type: path, roots: [/] } } }", ["free-form"]],
    ["cat: { effect: read, args: { path: { type: path, roots: [.] } } }", []],
    ["query_db: { effect: read, args: { query: string } }", ["free-form"]],
    [mail("string", "ask"), ["free-form"]],
    [mail("string", "{ allowIf: { to: user, tag: text, body: text } }"), []],
    ["translate: { effect: read, args: { to: string } }", []],

    [
      "get_notes: { effect: read, output: trusted }, save_note: { effect: write, args: { text: string } }",
      ["writable-trust"],
    ],
    ["get_notes: { effect: read, output: trusted }, delete_note: { effect: write, args: { note_id: string } }", []],
    ["get_time: { effect: read, output: trusted }, save_note: { effect: write, args: { text: string } }", []],
    ['fetch: { effect: read, output: trusted, args: { url: { type: url, domains: "*" } } }', ["writable-trust"]],
    ...["allow", "ask"].map((after) => [
      `list_tasks: { effect: read, output: { trustedFields: ["[].title"] } },
  add_task: { effect: write, args: { title: string }, whenTainted: ${after} }`,
      after === "allow" ? ["writable-trust"] : [],
    ]),

    ["get_hotels: { effect: read, output: trusted }, book_hotel: { effect: write, args: { hotel: string } }", []],
    ...["links", "words"].map((match) => [
      `get_messages: { effect: read, output: { trustedFields: [{ field: body, match: ${match} }] } },
  send_message: { effect: write, args: { room: string, body: string }, whenTainted: { allowIf: { room: user, body: text } } }`,
      match === "words" ? ["writable-trust"] : [],
    ]),

    ["wipe: { effect: destructive, whenTainted: allow }", ["never-fires"]],
    [`${INBOX}, ${mail("email", "{ allowIf: { to: any, tag: any, body: text } }")}`, ["never-fires"]],
    [mail("email", "{ allowIf: { to: user } }"), ["never-fires"]],
  ])("%s: %j", (tools, expected) => expect(kinds(tools)).toEqual(expected));

  const PAY = `pay: { effect: write, whenTainted: deny, args: { n: { type: int, max: 100 },
  soft: { type: int, max: 100, otherwise: ask }, unit: { type: string, enum: [eur, usd] }, memo: string } }`;
  const rule = (when, then = "deny", id = "r") => `{ id: ${id}, tools: [pay], when: '${when}', then: ${then} }`;

  test.each([
    "false",
    "args.n > 100",
    "args.soft > 10 && args.soft < 5",
    'args.unit == "EUR"',
    '!(args.unit in ["eur", "usd"])',
    'args.memo == "a" && args.memo == "b"',
    'tool == "refund" && args.n > 1',
    "tainted && !tainted",
  ])("%s never fires", (when) => expect(kinds(PAY, `rules: [${rule(when)}]`)).toEqual(["never-fires"]));

  test.each([
    "args.n >= 100",
    "args.n < -5",
    "args.soft > 100",
    "args.soft > 5 && args.soft < 7",
    "args.n > args.soft",
    "args.n + 1 > 100",
    'args.unit != "eur"',
    'args.memo != "a" && args.memo != "b"',
    "args.memo == tool",
    'args.memo.startsWith("x") || false',
    "tainted",
  ])("%s can fire", (when) => expect(kinds(PAY, `rules: [${rule(when)}]`)).toEqual([]));

  test("a rule that another check always beats never fires", () => {
    expect(kinds(PAY, `rules: [${rule("tainted", "ask")}]`)).toEqual(["never-fires"]);
    const [ask, deny] = [rule("args.n > 5", "ask", "a"), rule("args.n > 5", "deny", "b")];
    expect(kinds(PAY, `rules: [${ask}, ${deny}]`)).toEqual(["never-fires"]);
    expect(kinds(PAY, `rules: [${ask}, ${rule("args.n > 50")}]`)).toEqual([]);
  });

  test("a rule on an argument answers for it", () => {
    const rules = `rules: [{ id: r, when: '!args.sql.startsWith("SELECT")', then: deny }]`;
    expect(kinds("db: { effect: read, args: { sql: string } }", rules)).toEqual([]);
  });
});

test.each([
  ["read", "allow", "allow allow"],
  ["read", "deny", "allow deny"],
  ["write", "ask", "allow ask"],
  ["write", "allow", "allow allow"],
  ["destructive", "allow", "ask ask"],
  ["destructive", "deny", "ask deny"],
])("the table agrees with the gate on a %s with whenTainted: %s", async (effect, whenTainted, verdicts) => {
  const [clean, tainted] = verdicts.split(" ");
  const tests = `tests: [{ call: { name: t }, expect: ${clean} }, { call: { name: t }, tainted: true, expect: ${tainted} }]`;
  const loaded = policy(`t: { effect: ${effect}, whenTainted: ${whenTainted} }`, tests);
  expect(powersOf(loaded, subjectsOf(loaded)[0])).toMatchObject({ clean, tainted });
  expect((await runTests(loaded, {})).flatMap(({ remarks }) => remarks)).toEqual([]);
});

describe("callgate check", () => {
  const RISKY = `version: 1
tools:
  run:
    effect: write
    args:
      command: string
tests:
  - call: { name: run, arguments: { command: ls } }
    expect: allow
`;

  test("a warning has its line and leaves the status at 0", () => {
    expect(check(RISKY)).toMatchObject({
      status: 0,
      stdout: `  tool  effect  clean  tainted  output     checks
  run   write   allow  ask      untrusted

callgate.yaml:6: tools.run.args.command: \`command\` of \`run\` is a free-form shell line; give it { type: command, allow: [...] } [warning: free-form]

callgate.yaml: ok, 1 of 1 test passed, 1 warning
`,
    });
  });

  test("a failed test or an invalid policy exits 1, and --json says why", () => {
    const failed = check(RISKY.replace("expect: allow", "expect: deny"), ["--json"]);
    expect(failed.status).toBe(1);
    expect(JSON.parse(failed.stdout)).toMatchObject({ ok: false, tests: { failed: 1 }, errors: [{ line: 8 }] });
    const invalid = check(RISKY.replace("effect", "efect"), ["--json"]);
    expect(invalid.status).toBe(1);
    expect(JSON.parse(invalid.stdout).errors[0].message).toMatch(/^callgate.yaml:4: .*did you mean `effect`/);
  });

  test("the example passes without a warning, on Deno too", () => {
    const text = readFileSync("examples/callgate.yaml", "utf8");
    const { stdout } = check(text, [], {}, { runtime: deno("--allow-read", "--allow-env") });
    expect(stdout).toMatch(/ok, \d+ of \d+ tests passed, 0 warnings/);
  });

  test.each([
    "tools: { send: { effect: write, whenTainted: { allowIf: { id: user } } } }",
    "tools: { send: { effect: write } }\ntests: [{ call: { name: send, arguments: { id: a } }, expect: allow }]",
  ])("a policy for a server points to --tools, and passes with it: %s", (rest) => {
    const tools = JSON.stringify([{ name: "send", inputSchema: { properties: { id: {} } } }, { name: "other" }]);
    const plain = check(`version: 1\n${rest}`);
    expect(plain.status).toBe(1);
    expect(plain.stdout + plain.stderr).toContain("--tools FILE");
    const informed = check(`version: 1\n${rest}`, ["--tools", "t.json"], { "t.json": tools });
    expect(informed).toMatchObject({ status: 0, stdout: expect.stringContaining("also has `other`") });
  });

  test("DNS and the judge are assumed, and the output says so", () => {
    const { status, stdout } = check(`version: 1
judge: { url: "http://127.0.0.1:1/v1", model: m }
dnsServers: ["127.0.0.1:1"]
tools: { post: { effect: write, whenTainted: allow, args: { url: { type: url, domains: "*" } } } }
tests: [{ tainted: true, call: { name: post, arguments: { url: "https://a.example/" } }, expect: allow }]`);
    expect(status).toBe(0);
    expect(stdout).toContain("assumed a public address for 1 host");
    expect(stdout).toContain("assumed that the judge passes 1 call");
  });
});
