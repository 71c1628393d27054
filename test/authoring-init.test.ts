import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { draftPolicy } from "../src/authoring/init/draft.ts";
import { callgate, daemon, folderWith } from "./support/daemon.ts";
import { gateOf, policyOf } from "./support/gate.ts";

const text = { type: "string" };
const define = (name, properties = {}, more = {}) => ({ name, schema: { type: "object", properties }, ...more });
const draft = (...definitions) => draftPolicy(definitions, { roots: ["/project"] });
const entryOf = (definition) => policyOf(draft(definition)).document.tools[definition.name];

test("the starter passes its own tests without a warning", () => {
  const cwd = folderWith({ "callgate.yaml": callgate(["init"]).stdout });
  expect(callgate(["check"], { cwd })).toMatchObject({ status: 0, stdout: expect.stringContaining("0 warnings") });
});

describe("effects", () => {
  test.each([
    ["getUser", {}, "read"],
    ["get_commit", {}, "read"],
    ["slack_list_channels", {}, "read"],
    ["get_or_create_user", {}, "write"],
    ["mark_as_read", {}, "write"],
    ["check_out", {}, "write"],
    ["list_clear", {}, "destructive"],
    ["find_and_delete", {}, "destructive"],
    ["get_deleted_items", {}, "read"],
    ["save", { destructiveHint: true }, "destructive"],
    ["delete_x", { destructiveHint: false }, "destructive"],
    ["get_x", { readOnlyHint: true, destructiveHint: true }, "read"],
  ])("%s with %j is a %s", (name, annotations, effect) => {
    expect(draft(define(name, {}, { annotations }))).toContain(`effect: ${effect}\n`);
  });

  test.each([
    ["delete_x", { readOnlyHint: true }, "destructive"],
    ["send_x", { readOnlyHint: true }, "write"],
    ["get_x", { readOnlyHint: false }, "write"],
    ["frobnicate", {}, "write"],
    ["frobnicate", { readOnlyHint: "true" }, "write"],
    ["frobnicate", { readOnlyHint: true }, "read"],
    ["reorder_list", {}, "write"],
    ["bash", { readOnlyHint: true }, "destructive"],
  ])("%s with %j is a %s, and says that it is unsure", (name, annotations, effect) => {
    expect(draft(define(name, {}, { annotations }))).toContain(`effect: ${effect} # unsure: `);
  });

  test("likely private output is marked, and none is trusted", () => {
    expect(entryOf(define("read_inbox"))).toEqual({ effect: "read", private: true });
    expect(entryOf(define("get_weather"))).toEqual({ effect: "read" });
  });
});

describe.each([
  ["spelt out", undefined],
  ["imported", "/tools.json"],
])("arguments that are %s", (_, file) => {
  const addresses = { anyOf: [{ type: "array", items: text }, { type: "null" }] };
  const definitions = [
    define("send_email", { to: text, cc: addresses, tries: { type: "integer" } }),
    define("fetch", { target: { type: "string", format: "uri" }, headers: { type: "object" } }),
    define("read_files", { paths: { type: "array", items: text } }),
    define("get_file", { owner: text, path: text }),
    define("run", { command: text }),
  ];
  const outcome = (...call) =>
    gateOf(draftPolicy(definitions, { file, roots: ["/project"] }), { files: { "tools.json": definitions } }).outcome(
      ...call,
    );

  test.each([
    ["send_email", { to: "a@example.com", cc: ["b@example.com"], tries: 2 }, "allow"],
    ["send_email", { to: "a@example.com", cc: null }, "allow"],
    ["send_email", { to: "a@example.com", cc: ["not an address"] }, "deny email"],
    ["send_email", { to: "a@example.com", extra: 1 }, "deny arguments"],
    ["fetch", { target: "https://example.com/", headers: { accept: "text/html" } }, "ask url"],
    ["fetch", { target: "file:///notes" }, "deny url"],
    ["read_files", { paths: ["a.txt", "/project/b.txt"] }, "allow"],
    ["read_files", { paths: ["a.txt", "../b.txt"] }, "ask path"],
    ["read_files", { paths: [".env"] }, "ask path"],
    ["get_file", { owner: "o", path: "/" }, "allow"],
    ["run", { command: "git status" }, "allow"],
    ["run", { command: "make" }, "ask command"],
  ])("%s %j: %s", (name, args, expected) => expect(outcome(name, args)).toBe(expected));
});

describe("a stranger's names and descriptions", () => {
  const tricky = fc.constantFrom(
    "<<",
    "__proto__",
    "null",
    "1.0",
    "a: b",
    "#",
    "\nx: 1",
    "\u2028",
    "\x85",
    "\ud800",
    "\\",
    '"',
  );
  const words = fc.array(fc.oneof(tricky, fc.string({ unit: "binary", maxLength: 4 })), { minLength: 1, maxLength: 3 });
  const name = words.map((parts) => parts.join("")).filter((joined) => joined !== "" && !joined.includes("*"));

  test("stay text", async () => {
    await fc.assert(
      fc.property(name, name, name, (tool, argument, description) => {
        const policy = policyOf(draft(define(tool, { [argument]: text }, { description })));
        expect(Object.keys(policy.document)).toEqual(["version", "tools"]);
        expect([...policy.named.keys()]).toEqual([tool]);
        expect([...policy.tool(tool).arguments.declared.keys()]).toEqual([argument]);
      }),
      { numRuns: 300 },
    );
  });

  test("never become a glob", () => {
    for (const others of [[], [define("list")]]) {
      const written = draft(define("get_*"), ...others);
      expect(written).toContain("Left out");
      expect(policyOf(written).tool("get_secrets")).toBeUndefined();
    }
  });
});

describe("callgate init", () => {
  const parameters = { type: "object", properties: { city: text }, required: ["city"] };
  const weather = { name: "get_weather", parameters };

  test.each([
    ["OpenAI's", [{ type: "function", function: weather }]],
    ["Anthropic's", { tools: [{ name: "get_weather", input_schema: parameters }] }],
    ["Gemini's", { functionDeclarations: [weather] }],
    ["partly unenforceable", [weather, { name: "odd", parameters: { $ref: "other.json" } }]],
  ])("--tools with %s definitions gives a policy that serves from another folder", async (_, definitions) => {
    const cwd = folderWith({ "my tools.json": `\ufeff${JSON.stringify(definitions)}` });
    const { route } = daemon(callgate(["init", "--tools", "my tools.json"], { cwd }).stdout);
    expect(await route("get_weather", { city: "Oslo" })).toMatchObject({ allowed: true });
    expect(await route("get_weather", {})).toMatchObject({ rule: "arguments" });
  });

  test.each([
    ["[]", "defines no tools"],
    ["{", "t.json: not valid JSON"],
    ['{"a": 1}', "t.json: the file has neither"],
  ])("--tools with %s prints no policy", (content, message) => {
    const result = callgate(["init", "--tools", "t.json"], { cwd: folderWith({ "t.json": content }) });
    expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("a live server gives a policy that works with and without that server", async () => {
    const served = folderWith();
    const server = [
      process.execPath,
      resolve("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"),
      served,
    ];
    const { route, cwd } = daemon(callgate(["init", "--", ...server]).stdout);
    writeFileSync(join(served, "a.txt"), "hello");
    expect(await route("read_text_file", { path: join(served, "a.txt"), head: 1 })).toMatchObject({ allowed: true });
    expect(await route("read_text_file", { path: join(cwd, "a.txt") })).toMatchObject({ rule: "path" });
    const checked = callgate(["check", "--json", "--", ...server], { cwd });
    expect(JSON.parse(checked.stdout)).toMatchObject({ ok: true, warnings: [], notes: [] });
  }, 30_000);
});
