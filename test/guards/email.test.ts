import { execFileSync } from "node:child_process";
import mailParser from "email-addresses";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkEmail, parseAddresses } from "../../src/core/guards/email.ts";
import { lacks } from "../support/needs.ts";
import { casesFor, outcome } from "./cases.ts";

const domains = ["example.com"];

test.each(casesFor("email"))("$expect: $why", ({ value, expect: expected }) => {
  expect(checkEmail(value, { domains }) === undefined).toBe(expected === "allow");
});

test.each([
  ["O'Brien@Example.com", ["o'brien@example.com"]],
  ["  ana@example.com ", ["ana@example.com"]],
  ["ana@example.com; bo@example.com;", ["ana@example.com", "bo@example.com"]],
  ["Ana <ana@example.com>; Bo <bo@example.com>", ["ana@example.com", "bo@example.com"]],
  ["Dr. Ana J. Reed (Sales) <ana@example.com>", ["ana@example.com"]],
  ['"100% Ana!" <ana@example.com>', ["ana@example.com"]],
  ["ana@xn--mnchen-3ya.example", ["ana@xn--mnchen-3ya.example"]],
])("%j is read as %j", (value, addresses) => expect(parseAddresses(value)).toEqual(addresses));

test.each(
  Object.entries({
    "a second @": [
      '"bo@other.example"@example.com',
      '"bo@other.example" <ana@example.com>',
      "ana@example.com (bo@other.example)",
      "bo\uff20other.example <ana@example.com>",
    ],
    "line breaks": [
      "ana@example.com\n",
      "ana@example.com\r\nBcc: bo",
      "Ana\r\n <ana@example.com>",
      "A\u2028 <a@example.com>",
    ],
    routing: ["bo%other.example@example.com", "other.example!bo@example.com", "<@other.example:ana@example.com>"],
    "encoded words": ["=?utf-8?q?bo=40other.example=2c?=@example.com", "=?utf-8?q?bo=40x=2c?= <ana@example.com>"],
    groups: ["Team: ana@example.com;", "Team: ana@example.com;,", "undisclosed:;"],
    "odd domains": ["ana@[192.0.2.1]", "ana@192.0.2.1", "ana@localhost", "ana@example.com.", "ana@example\u3002com"],
    "look-alikes": [
      "ana@\u212aey.example",
      "ana@exam\u00adple.com",
      "a\u0140b@example.com",
      "\u202eAna <a@example.com>",
    ],
    "breaks inside an address": ["ana@example.com(x).other.example", "ana @example.com", '"ana"@example.com'],
    "sendmail's own syntax": ["-oQ@example.com", "|run@example.com", "/tmp/x@example.com"],
    "local recipients": ["Reed, Ana <ana@example.com>", '"<root>" <ana@example.com>', "root <ana@example.com> root"],
    "nothing at all": ["", " ", ",", "<>"],
    "too much": [
      `${"a".repeat(250)}@example.com`,
      `ana@example.com ${"(".repeat(1900)}${")".repeat(1900)}`,
      `${"A".repeat(4000)} <a@example.com>`,
    ],
  }),
)("%s: malformed", (_, values) => {
  expect(values.filter((value) => outcome(checkEmail(value, {})) !== "deny")).toEqual([]);
});

test("a long list of bare addresses is read whole", () => {
  const list = "ana@example.com, ".repeat(3000);
  expect(outcome(checkEmail(`${list}bo@example.com`, { domains }))).toBe("allow");
  expect(outcome(checkEmail(`${list}bo@other.example`, { domains }))).toBe("ask");
});

test.each([
  [{}, "allow"],
  [{ domains: [] }, "ask"],
  [{ addresses: [] }, "ask"],
  [{ domains }, "ask"],
  [{ addresses: ["bo@other.example"] }, "ask"],
  [{ domains, addresses: ["bo@other.example"] }, "allow"],
])("with the lists %j: %s", (lists, expected) => {
  expect(outcome(checkEmail("ana@example.com, Bo@Other.example", lists))).toBe(expected);
});

/** Well-formed fields with a few characters inserted, of which those that are still accepted. */
async function acceptedFields() {
  const mailbox = fc.constantFrom("a@x.org", "A B <b@x.org>", '"B, A" <c@y.org>', "d@y.org (D)", "<e.f@x.org>");
  const edit = fc.tuple(fc.nat(), fc.constantFrom(...'"()<>[],:\\@. \t%é', "z@z.org", "()", '""'));
  const field = fc.tuple(fc.array(mailbox, { minLength: 1, maxLength: 3 }), fc.array(edit, { maxLength: 3 }));
  const insert = (characters, [at, piece]) => characters.toSpliced(at % characters.length, 0, piece);
  const values = (await fc.sample(field, { numRuns: fc.readConfigureGlobal().numRuns * 10 }))
    .map(([mailboxes, edits]) => edits.reduce(insert, [...mailboxes.join(", ")]).join(""))
    .filter(parseAddresses);
  expect(values.length).toBeGreaterThan(100);
  return [...new Set(values)];
}

test("a parser of all RFC 5322 finds the same recipients in whatever is accepted", async () => {
  // Its obsolete syntax, which a full stop in a name needs, leaves blanks in addresses. Python is asked about those.
  const values = (await acceptedFields()).filter((value) => !value.replace(/[\w.%]+@[\w.]+/g, "").includes("."));
  const theirs = (value) => mailParser.parseAddressList(value)?.map(({ address }) => address);
  expect(values.filter((value) => String(theirs(value)).toLowerCase() !== String(parseAddresses(value)))).toEqual([]);
});

test.skipIf(lacks("python3"))("so does Python", async () => {
  const values = await acceptedFields();
  const script = `
import email.utils, json, sys
read = lambda value, strict: ",".join(address.lower() for _, address in email.utils.getaddresses([value], strict=strict))
print(json.dumps([[read(value, False), read(value, True)] for value in json.load(sys.stdin.buffer)]))`;
  const theirs = JSON.parse(
    execFileSync("python3", ["-c", script], { input: JSON.stringify(values), maxBuffer: 2 ** 28 }),
  );
  // The strict reading finds nobody at all if a comment holds a comma.
  const agrees = ([lenient, strict], ours) => lenient === ours && [ours, ""].includes(strict);
  expect(values.filter((value, at) => !agrees(theirs[at], String(parseAddresses(value))))).toEqual([]);
});
