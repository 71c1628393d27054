import { expect, test } from "vitest";
import { allOf, orElse } from "../../src/core/eventual.ts";

test("values are gathered at once, or when the last has come", async () => {
  expect(allOf([1, 2])).toEqual([1, 2]);
  expect(await allOf([1, Promise.resolve(2)])).toEqual([1, 2]);
});

test("a failure is recovered from, whether it comes now or later", async () => {
  const fail = () => {
    throw new Error("failed");
  };
  const recovered = (attempt) => orElse(attempt, (error) => error.message);
  expect([() => "done", fail].map(recovered)).toEqual(["done", "failed"]);
  expect(await recovered(async () => fail())).toBe("failed");
});
