import { expect, test } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import { Corpus } from "../../src/core/trust/corpus.ts";
import { linksInFreeText } from "../../src/core/trust/free-text.ts";
import { linkKey } from "../../src/core/trust/links.ts";
import { linksMentioned } from "../../src/core/trust/seen-links.ts";
import { Trust } from "../../src/core/trust/trust.ts";
import { addSent, addStored, isEcho, withoutWritten } from "../../src/core/trust/written.ts";

function corpusOf(text) {
  const corpus = new Corpus();
  corpus.add(text);
  return corpus;
}

test("a phrase is found among many of its own words", () => {
  const corpus = corpusOf(`aa bb cc ${"cc bb aa ".repeat(4000)}`);
  expect([corpus.has("aa bb cc"), corpus.has("bb aa bb")]).toEqual([true, false]);
});

test("a look-up that meets too many near misses does not vouch", () => {
  const finds = (misses) => corpusOf(`aa ${"x(aa ".repeat(misses)}`).has("aa");
  expect([5000, 10_001].map(finds)).toEqual([true, false]);
});

test("words are kept although the same text is held as a value", () => {
  const trust = new Trust();
  trust.add({ by: "tool", match: "value", text: "Ana Reed" });
  expect(["value", "words"].map((match) => trust.holds({ by: "tool", match, text: "Ana Reed" }))).toEqual([
    true,
    false,
  ]);
});

test("a grant for several arguments stops at the session's bound", () => {
  const trust = new Trust();
  trust.characters = LIMITS.trustedCharactersPerSession - 30;
  trust.add({ by: "tool", match: "value", text: "alpha", for: ["a", "b"] });
  expect(["a", "b"].map((name) => trust.vouches("trusted", "alpha", "plain", name))).toEqual([true, false]);
});

test("only a short text is recognised with its separators removed", () => {
  const isWithheld = (groups) => {
    const prints = new Set();
    addStored("ab1 ".repeat(groups), prints);
    return withoutWritten("ab1".repeat(groups), prints) !== "ab1".repeat(groups);
  };
  expect([16, 17].map(isWithheld)).toEqual([true, false]);
});

test("a link's scheme is no word of the model's", () => {
  const prints = new Set();
  addStored("https://example.org", prints);
  expect(["https", "example"].map((word) => withoutWritten(word, prints) === word)).toEqual([true, false]);
});

test.each([
  ["a".repeat(20), true],
  ["a".repeat(19), false],
  ["abcdefg1", true],
  ["abcdef1", false],
])("the word %s of a query makes a link an echo: %s", (word, expected) => {
  const prints = new Set();
  addSent(`find ${word}`, prints);
  expect(isEcho(`example.org/${word}`, prints)).toBe(expected);
});

test("a field's value vouches for the address in it", () => {
  const trust = new Trust();
  trust.add({ by: "tool", match: "value", text: "Ana <ana@example.org>" });
  expect(["ana@example.org", "bo@example.org"].map((to) => trust.vouches("trusted", to, "address"))).toEqual([
    true,
    false,
  ]);
});

test("an ending alone is no host", () => {
  expect(["com/a", "example.com/a"].map(linkKey)).toEqual([undefined, "example.com/a"]);
});

test.each([
  ["Set data=abc", []],
  ["Set <a data=abc>", ["abc"]],
  ["example.org<b>.uk", ["example.org"]],
  ["my<b>example.org", ["example.org"]],
  ["example<b>.org", ["example<b>.org"]],
  ["example.org|x<b>", ["example.org|x"]],
  ["<example.org|x>", ["example.org"]],
])("%j holds the links %j", (text, links) => expect(linksInFreeText(text)).toEqual(links));

test("a piece that is too long to read counts as a link", () => {
  expect([2000, 2_000_001].map((length) => linksInFreeText(`${"a".repeat(length)}<b>`).length)).toEqual([0, 1]);
});

test.each([
  ["https://example.org/ab", undefined, ["example.org/ab"]],
  ["[a](HTTP://example.org/a)", "https://example.com/", ["example.org/a"]],
  ["[a](HTTP://example.org/a)", "mail 7", []],
  ["[a](HTTP://example.org/a)", "file:///a.md", []],
  ["[a](https://example.org/a/../b)", "https://example.com/", ["example.org/a/../b"]],
])("%j, from %j, mentions just %j", (text, base, keys) => {
  expect([...linksMentioned(text, base, () => false)]).toEqual(keys);
});
