import { expect, test } from "vitest";
import { didYouMean } from "../../src/core/spelling.ts";

const KNOWN = ["to", "url", "effect", "rateLimit", "whenTainted", "n"];

test.each([
  ["efect", "effect"],
  ["ot", "to"],
  ["ulr", "url"],
  ["URL", "url"],
  ["rate_limit", "rateLimit"],
  ["whentianted", "whenTainted"],
])("%s suggests %s", (word, meant) => expect(didYouMean(word, KNOWN)).toBe(`; did you mean \`${meant}\`?`));

test.each(["x", "", "colour", "effect"])("%j suggests nothing", (word) => expect(didYouMean(word, KNOWN)).toBe(""));
