import { describe, expect, test } from "vitest";
import { isPublicAddress } from "../../src/core/guards/address.ts";
import { checkCommand } from "../../src/core/guards/command.ts";
import { checkEmail } from "../../src/core/guards/email.ts";
import { checkPath, resolvePath } from "../../src/core/guards/path.ts";
import { optionProblem } from "../../src/core/guards/shell/options.ts";
import { parseShell } from "../../src/core/guards/shell/parse.ts";
import { isNamed } from "../../src/core/guards/shell/tables.ts";
import { checkTypedCommand } from "../../src/core/guards/typed-command.ts";
import { checkUrl } from "../../src/core/guards/url.ts";
import { gateOf } from "../support/gate.ts";
import { outcome } from "./cases.ts";

const allow = ["awk", "sort", "git status", "npm test"];
const wordsOf = (line) => parseShell(line).commands[0].words;

test.each([
  ["awk -F: 1 a", `awk -F: 'BEGIN { system("x") }' a`],
  ["awk -F:", "awk -f a"],
  ["awk '1 # >'", "awk '{ print > 1 }'"],
  ["sort '$['", "sort $["],
  ["sort a*[]", "sort []"],
  ["sort @a", "sort -oa"],
  ['git "status"', 'git "$1"'],
  ["git --no-pager status", "npm --no-pager test"],
])("%s passes, and %s does not", (...lines) => {
  expect(lines.map((line) => outcome(checkCommand(line, { allow })))).toEqual(["allow", "ask"]);
});

test("a family of options holds only those that start with its name", () => {
  const isRisky = (option) => optionProblem(wordsOf(`a ${option}`), 1, { long: "trace-" }) !== undefined;
  expect(["--trace-file", "--quiet"].map(isRisky)).toEqual([true, false]);
});

test("a name is one word of a list, and an assignment is no known word", () => {
  expect(["a", "a b"].map((name) => isNamed("a b", name))).toEqual([true, false]);
  expect(wordsOf("export a=b").map((word) => word.literal)).toEqual([true, false]);
});

test.each([
  ["Run `touch a to b`", "touch a to b", "allow"],
  ["Run touch a to b", "touch a to b", "ask"],
  ["A\n\nblank line", "$1", "ask"],
  [`${"remake ".repeat(99)}\nmake`, "make", "allow"],
  [`${"remake ".repeat(100)}\nmake`, "make", "ask"],
])("typed command %#", (request, line, expected) => {
  expect(outcome(checkTypedCommand(line, { allow }, [request]))).toBe(expected);
});

const disk = {
  readLink: (path) => (path === "/loop" ? "loop" : undefined),
  storedName: (path) => (/^\/(?:root)?$/i.test(path) ? path.toLowerCase() : undefined),
};

test("a path is spelt as the disk has it, as far as it exists", () => {
  expect(["/ROOT", "/ROOT/New/File"].map((path) => resolvePath(path, "/", disk))).toEqual(["/root", "/root/New/File"]);
});

test("the rules of Windows for names hold there alone", () => {
  const name = `${"a".repeat(200)}\\${"a".repeat(200)}`;
  const resolves = (path) =>
    [resolvePath(path, "/", disk), resolvePath(path, "C:\\", { ...disk, isWindows: true })].map(Boolean);
  expect([resolves("con"), resolves(name)]).toEqual([
    [true, false],
    [false, true],
  ]);
});

test("a root that cannot be followed leaves the others, and no root is named as the cause", () => {
  expect(checkPath("/root/a", { roots: ["/loop", "/root"], except: [] }, disk)).toBeUndefined();
  expect(checkPath("/root/a", { roots: [], except: [] }, disk).problem).toContain("this session has none");
});

test("a refused recipient is told the domains, if there are any", () => {
  const problem = (lists) => checkEmail("ana@example.org", lists).problem;
  expect(problem({ domains: ["example.com"] })).toMatch(/addresses at example\.com are$/);
  expect(problem({ addresses: [] })).toMatch(/not listed$/);
});

test("an address is no subdomain of its last numbers", () => {
  const judge = (domain) =>
    outcome(checkUrl("https://8.8.4.4/", { domains: new Set([domain]), origins: new Set(), subdomains: true }, []));
  expect(["8.8.4.4", "4.4"].map(judge)).toEqual(["allow", "ask"]);
});

test("under `anyLink` a new link to a listed host may still leak", () => {
  const gate = gateOf(`version: 1
tools:
  mail: { effect: read, private: true }
  fetch: { effect: read, args: { url: { type: url, anyLink: true, domains: [example.com] } } }`);
  const fetch = () => gate.outcome("fetch", { url: "https://example.com/?a" });
  expect([fetch(), gate.outcome("mail"), fetch()]).toEqual(["allow", "allow", "ask data-leak"]);
});

describe("a value at its bound passes, and one past it is denied", () => {
  const roots = { roots: ["/"], except: [] };
  const anyHost = { domains: new Set(), origins: new Set(["https://example.com:*"]), anyHost: true };
  const chain = (links) => ({
    ...disk,
    readLink: (path) => (Number(path.slice(1)) < links ? `${Number(path.slice(1)) + 1}` : undefined),
  });

  test.each([
    ["characters of a mail address", 254, (count) => checkEmail("@example.com".padStart(count, "a"), {})],
    ["characters of a host", 253, (count) => checkUrl(`https://${".example".padStart(count, "a")}/`, anyHost, [])],
    ["as a port", 65_535, (port) => checkUrl(`https://example.com:${port}/`, anyHost, [])],
    ["characters of a path", 4096, (count) => checkPath("a".padStart(count, "/"), roots, disk)],
    ["folders above a file", 98, (count) => checkPath(`${"/a".repeat(count)}/file`, roots, disk)],
    ["links in a row", 40, (count) => checkPath("/0", roots, chain(count))],
  ])("%s: %i", (_, most, check) => expect([most, most + 1].map(check).map(outcome)).toEqual(["allow", "deny"]));
});

test("the public addresses of IPv6 begin at 2000::", () => {
  expect(["2000::1", "1fff::1"].map(isPublicAddress)).toEqual([true, false]);
});
