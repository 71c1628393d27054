import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findExcept, patternOf } from "../../src/core/guards/path-except.ts";

const textOf = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((parts) => parts.join(""));
const namesIn = (text: string) => text.split("/").filter((name) => name !== "" && name !== ".");

test("looking for a glob's words first never changes what it matches", async () => {
  const plain = ["a", "b", ".", "-", "/", "*", "**", "**/", "{a,b}", "{,.a}", "{a}", "{}", "!(a|.b)", "!()"];
  const rare = ["{a..c}", "?", "[ab]", "@(a|b)", "+(a)", "(a)", "|", "\\", "!", ",", "{", "}"];
  const globs = fc.oneof(textOf(plain, 5), textOf([...plain, ...rare], 4));
  const paths = fc.array(textOf(["a", "b", "c", ".", "-", "/"], 4), { minLength: 20, maxLength: 20 });
  let matched = 0;
  await fc.assert(
    fc.property(globs, paths, (glob, texts) => {
      const pattern = patternOf(namesIn(glob));
      for (const path of texts.map((text) => namesIn(text).join("/"))) {
        const expected = pattern.test(path);
        if (expected) matched++;
        if ((findExcept([glob], `/${path}`, ["/"], "/") === glob) !== expected) return false;
      }
      return true;
    }),
    { numRuns: 2000, examples: [["***/-.", ["a/-a"]]] },
  );
  expect(matched).toBeGreaterThan(1000);
});
