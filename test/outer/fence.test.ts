import { expect, test } from "vitest";
import { fenced } from "../../src/core/outer/fence.ts";
import { wire } from "../support/gate.ts";

test.each([
  ['a "b"', 'a "b"'],
  [{ a: ["b"] }, '{"a":["b"]}'],
])("%j stands between the marks as %s", (content, text) => {
  expect(fenced(wire(content), "x").split("\n").slice(1)).toEqual(["<untrusted-x>", text, "</untrusted-x>"]);
});
