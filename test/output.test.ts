import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../src/core/json/read.ts";
import { Output } from "../src/rpc/output.ts";
import { writeReply } from "../src/rpc/replies.ts";

function written(write) {
  const output = new Output();
  write(output);
  return output.take().toString();
}

test("a quoted string is what JSON.stringify writes", async () => {
  const unit = fc.oneof(fc.constantFrom(...'"\\\n\t\0\x1f\x7f a', "é", "€", "😀"), fc.string({ unit: "grapheme" }));
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 40 }), (text) => {
      expect(written((output) => output.quoted(text))).toBe(JSON.stringify(text));
    }),
    { numRuns: 2000 },
  );
});

test.each(['"', "€", "\n", "\u0001", "a"])("a string of nothing but %j fits, at any length and place", (unit) => {
  const output = new Output();
  const texts = Array.from({ length: 60 }, (_, n) => unit.repeat([0, 1, 4095, 4096, 4097, 50_000][n % 6] + (n >> 3)));
  for (const text of texts) output.quoted(text);
  expect(output.take().toString() === texts.map((text) => JSON.stringify(text)).join("")).toBe(true);
});

test("what was taken stays as it is until it is given up", () => {
  const output = new Output();
  const taken = Array.from({ length: 300 }, (_, n) => {
    output.text(`${n} `.repeat(n === 100 ? 200_000 : 500));
    return output.take();
  });
  taken.forEach((bytes, n) => {
    expect(bytes.toString() === `${n} `.repeat(n === 100 ? 200_000 : 500)).toBe(true);
  });
  output.text("kept");
  output.reuse();
  output.text(" too");
  expect(output.take().toString()).toBe("kept too");
});

test("text goes in front of the last bytes", () => {
  const text = written((output) => {
    output.text("one three");
    output.textBefore(5, "twö ");
  });
  expect(text).toBe("one twö three");
});

test.each(["0", "9", "10", "2147483647", "2147483648", "-1", "1.5", "1.0", "9007199254740993", '"é\\""', "null"])(
  "the id %s comes back as it was spelt",
  (id) => {
    const reply = written((output) => writeReply(output, { id: parseJson(id), outcome: "{}" }));
    expect(reply).toBe(`{"jsonrpc":"2.0","id":${id},"result":{}}`);
  },
);

test("every kind of decision is written whole, alone and in a batch", () => {
  const approval = { id: "ab", preview: 'Run x\n  a: "é"', expiresAt: "2030-01-01T00:00:00.000Z" };
  const decisions = [
    { allowed: true, needsApproval: false, rule: "ok", reason: "ok: approved", addresses: { a: ["192.0.2.1"] } },
    { allowed: false, needsApproval: false, rule: 'a "rule"', reason: "no\tway" },
    { allowed: false, needsApproval: true, rule: 'a "rule"', reason: "ask" },
    { allowed: false, needsApproval: true, rule: "destructive", reason: "ask", approval },
  ];
  const batch = decisions.map((outcome, id) => ({ id, outcome }));
  const expected = decisions.map((result, id) => ({ jsonrpc: "2.0", id, result }));
  expect(JSON.parse(written((output) => writeReply(output, batch)))).toEqual(expected);
  expect(JSON.parse(written((output) => writeReply(output, batch[3])))).toEqual(expected[3]);
});
