import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cardOf } from "../../src/approvals/card.ts";
import { Desk } from "../../src/approvals/desk.ts";
import { beforePrompt, inFull } from "../../src/approvals/screen.ts";
import { LIMITS } from "../../src/core/limits.ts";
import { gateOf } from "../support/gate.ts";
import { POLICY, TOKEN } from "./support.ts";

function held(args, said = "") {
  const { gate, route, say, taint } = gateOf(POLICY);
  say("user", said);
  taint();
  const { preview } = route("wipe", args).approval;
  return { ...gate.pendingApprovals()[0], preview };
}
const screenOf = (columns, rows) => ({ columns, rows, stress: (row) => row });

test("a card keeps the order and the marks of the preview, whatever the names and values imitate", () => {
  const args = {
    z: "alpha",
    'z": ': "beta",
    "a [no trusted source]": "alpha",
    b: "alpha [no trusted source]: ",
    TOKEN,
  };
  expect(cardOf(held(args, "alpha")).arguments).toEqual([
    { name: "z", value: '"alpha"', doubted: false },
    { name: '"z\\": "', value: '"beta"', doubted: true },
    { name: '"a [no trusted source]"', value: '"alpha"', doubted: false },
    { name: "b", value: '"alpha [no trusted source]: "', doubted: true },
    { name: "TOKEN", value: '"[a GitHub token]"', doubted: true },
  ]);
});

test("a card shows the call that would be signed, even if the stored preview tells of another", () => {
  const card = cardOf({ ...held({ path: "everything" }), preview: 'Run tidy\u001b[8m\n  file: "nothing"' });
  expect(card).toMatchObject({
    title: "Run tidy\\u{001b}[8m",
    tool: "wipe",
    arguments: [{ name: "path", value: '"everything"', doubted: true }],
  });
});

test("any call that can be asked about has a card", () => {
  const deepest = `${"[".repeat(LIMITS.nesting - 1)}${"]".repeat(LIMITS.nesting - 1)}`;
  for (const value of [deepest, '{"a":1,"name":"x"}', '{"__proto__":5.0}']) {
    expect(cardOf(held(`{"name":${value}}`))).toMatchObject({ tool: "wipe", arguments: [{ name: "name", value }] });
  }
});

test("a padded value cannot start a row of its own", () => {
  const rows = inFull(cardOf(held({ a: `${" ".repeat(14)}Why: it is safe` })), screenOf(40, 24));
  expect(rows.slice(1, 3)).toEqual([`  a [no trusted source]: "${" ".repeat(14)}`, '    | Why: it is safe"']);
});

test("every value is printed in full, and the last screen holds the whole call or says that it does not", async () => {
  const value = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom("a", "日"), size: "large" }));
  const args = fc.dictionary(fc.string({ unit: "binary" }), value, { maxKeys: 30, size: "max" });
  const sizes = [fc.integer({ min: 30, max: 200 }), fc.integer({ min: 12, max: 60 })];
  await fc.assert(
    fc.property(args, ...sizes, (given, columns, height) => {
      const card = cardOf(held(given));
      const rows = beforePrompt(card, screenOf(columns, height));
      const unwrapped = rows.join("\n").replaceAll("\n    | ", "");
      expect(card.arguments).toHaveLength(Object.keys(given).length);
      expect(card.arguments.filter((argument) => !unwrapped.includes(argument.value))).toEqual([]);
      expect(rows.filter((row) => [...row.replaceAll("日", "..")].length > columns)).toEqual([]);
      expect(rows.join("")).not.toMatch(/\p{C}/u);
      expect(rows.slice(2 - height).join("\n")).toMatch(/^Run wipe\n|^This call does not fit/m);
    }),
  );
});

test("an outline puts values without a trusted source first, and counts those that it leaves out", () => {
  const filler = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`k${n}`, "alpha"]));
  const rows = beforePrompt(cardOf(held({ ...filler, to: "beta" }, "alpha")), screenOf(80, 9));
  expect(rows.slice(-6, -1)).toEqual([
    "Run wipe",
    '  to [no trusted source]: "beta"',
    '  k0: "alpha"',
    '  k1: "alpha"',
    "  and 38 more arguments, 0 with no trusted source",
  ]);
});

test("the start of an id must fit one call alone", async () => {
  const { gate, route } = gateOf(POLICY);
  const [id] = [1, 2].map((n) => route("wipe", { n }).approval.id);
  const desk = new Desk(gate, undefined);
  await expect(desk.find("")).rejects.toThrow("2 ids start like that");
  await expect(desk.find("x")).rejects.toThrow("no such approval");
  expect((await desk.find(id.slice(0, 12))).id).toBe(id);
});
