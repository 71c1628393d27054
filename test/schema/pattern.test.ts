import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compilePattern } from "../../src/core/schema/pattern.ts";

const ZOD_EMAIL = String.raw`^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$`;
const ZOD_DURATION = String.raw`^P(?:(\d+W)|(?!.*W)(?=\d|T\d)(\d+Y)?(\d+M)?(\d+D)?(T(?=\d)(\d+H)?(\d+M)?(\d+([.,]\d+)?S)?)?)$`;
const PYDANTIC_DECIMAL = String.raw`^(?!^[-+.]*$)[+-]?0*(?:\d{0,3}|(?=[\d.]{1,6}0*$)\d{0,3}\.\d{0,2}0*$)`;

test.each([
  [ZOD_EMAIL, ["ana.reed@example.com"], [".ana@example.com", "a..b@example.com", "ana@example.com\n"]],
  [ZOD_DURATION, ["P1W", "P1DT2H"], ["P", "P1DT", "P1Y1W"]],
  [`${PYDANTIC_DECIMAL}$`, ["12.50", "-3"], ["+.", "1.234"]],
  ["^(?!a)b|a", ["a", "b"], ["c"]],
  ["(?<!x)b", ["ab"], ["xb"]],
  ["(?i)^(?!admin$)[a-z]+$", ["Ana"], ["ADMIN"]],
  ["^\\S+$", ["é"], ["a\u00a0b"]],
  ["^a.b$", ["a😀b"], ["a\rb", "a\u2028b"]],
  ["(?s)^a.b$", ["a\nb"], ["ab"]],
  ["\\Aa\\Z", ["a"], ["aZ", "Aa"]],
  ["^(?P<word>[[:alpha:]]+)$", ["ab"], ["a1"]],
  ["^\\p{Script=Greek}[\\P{Letter}]$", ["α1"], ["a1", "αa"]],
  ["^(?=.)\\ud83d\\ude00\\u0041\\x42[\\b]$", ["😀AB\b"], ["😀BA\b"]],
  ["^(?=.)a}2\\{$", ["a}2{"], ["aa"]],
])("%s", (source, matching, others) => {
  const matches = compilePattern(source, false);
  expect([...matching, ...others].filter((text) => matches(text))).toEqual(matching);
});

test("a whole pattern must cover the text, in every alternative", () => {
  expect(["a", "bc", "ab", "abc", "a\n"].filter((text) => compilePattern("a|bc", true)(text))).toEqual(["a", "bc"]);
});

test.each([
  ["(a)\\1", "back-reference"],
  ["(?<x>a)\\k<x>", "back-reference"],
  ["(?<=a)b(?=c)", "ahead or behind, but not both"],
  ["(?<!a)b(?=c)", "ahead or behind, but not both"],
  ["a{1,2000}", "1000 at most"],
  ["(a", "missing closing )"],
  ["(?=a)(a", "missing closing )"],
  ["(?=a))", "unexpected )"],
  ["[a](?=a)[a", "missing closing ]"],
  ["[a](?=a)[a\\]", "missing closing ]"],
  ["(?=a)a\\", "backslash"],
  ["(?=a)|*", "missing argument"],
  ["(?=a)(?i)a", "flags must come first"],
  ["\\Qa.b\\E", "escape each character"],
  ["\\h", "invalid escape"],
])("%s is refused with its cause", (source, cause) => {
  expect(() => compilePattern(source, false)).toThrow(cause);
});

test("patterns that make a backtracking engine hang give their answer", () => {
  const text = `${"a".repeat(50_000)}!`;
  for (const source of ["^(a+)+$", "^(?=(a*)*$)a", ZOD_EMAIL]) expect(compilePattern(source, false)(text)).toBe(false);
});

test.each([
  ["(?=", "(?!"],
  ["(?<=", "(?<!"],
])("agrees with JavaScript's engine on patterns with %s and %s", async (...looks) => {
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc.array(tie("sequence"), { minLength: 1, maxLength: 2 }).map((parts) => parts.join("|")),
    sequence: fc.array(tie("term"), { maxLength: 3 }).map((terms) => terms.join("")),
    term: fc.oneof(
      { maxDepth: 3 },
      fc
        .tuple(
          fc.constantFrom("a", "b", ".", "[^a]", "\\s", "\\w", "\\.", "😀", "[a\\]]"),
          fc.constantFrom("", "", "*", "+?", "{1,2}"),
        )
        .map((parts) => parts.join("")),
      fc.constantFrom("^", "$", "\\b"),
      fc.tuple(fc.constantFrom(...looks), tie("pattern")).map(([look, inner]) => `${look}${inner})`),
      fc.tuple(tie("pattern"), fc.constantFrom("", "?", "*")).map(([inner, repeat]) => `(${inner})${repeat}`),
    ),
  }));
  const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "b", ".", " ", "\n", "\r"), maxLength: 5 }));
  await fc.assert(
    fc.property(pattern, texts, fc.boolean(), (source, samples, whole) => {
      const matches = compilePattern(source, whole);
      const native = new RegExp(whole ? `^(?:${source})$` : source, "u");
      for (const text of samples) expect(matches(text), text).toBe(native.test(text));
    }),
  );
});
