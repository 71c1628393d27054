import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { JsonError, JsonReader, parseJson } from "../src/core/json/read.ts";
import { isEmpty, SpeltNumber, textsIn, weightOf } from "../src/core/json/value.ts";
import { canonicalJson, writeJson } from "../src/core/json/write.ts";

const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);

function expectAgreement(text) {
  const reader = new JsonReader(Buffer.from(text));
  let expected: unknown;
  try {
    expected = JSON.parse(text);
  } catch {
    expect(() => reader.read(), text).toThrow(JsonError);
    return;
  }
  const value = reader.read();
  if (!reader.flawed) expect(JSON.stringify(JSON.parse(writeJson(value))), text).toBe(JSON.stringify(expected));
}

describe("the reader agrees with JSON.parse", () => {
  test("on valid documents", async () => {
    await fc.assert(fc.property(fc.json({ stringUnit: "grapheme" }), expectAgreement), { numRuns: 2000 });
  });

  test("on documents with one edit", async () => {
    const piece = fc.constantFrom(...'{}[]",:\\ \n\t0-+.eEu1tfn\u0001é', "");
    await fc.assert(
      fc.property(fc.json(), fc.nat(), piece, fc.nat(1), (text, place, inserted, removed) => {
        const at = place % (text.length + 1);
        expectAgreement(text.slice(0, at) + inserted + text.slice(at + removed));
      }),
      { numRuns: 5000 },
    );
  });

  test("on keys that come again and again, in any order and spacing, and it finds each duplicate", async () => {
    const key = fc.constantFrom('""', '"a"', '"\\u0061"', '"id"', '"idx"', '"name"', '"names"', '"__proto__"', '"é"');
    const blank = fc.constantFrom("", "", "", " ");
    const { object } = fc.letrec((tie) => ({
      value: fc.oneof({ maxDepth: 2 }, fc.constantFrom({ text: "1" }, { text: '"x"' }), tie("object")),
      object: fc.array(fc.tuple(key, blank, tie("value")), { maxLength: 3 }).map((members) => ({
        text: `{${members.map(([name, gap, { text }]) => `${gap}${name}:${gap}${text}${gap}`).join(",")}}`,
        repeats:
          new Set(members.map(([name]) => JSON.parse(name))).size < members.length ||
          members.some(([, , value]) => value.repeats),
      })),
    }));
    const piece = fc.constantFrom(...'{}",: a', "");
    await fc.assert(
      fc.property(object, fc.nat(), piece, ({ text, repeats }, place, inserted) => {
        // Often enough for the reader to learn the keys.
        for (let round = 0; round < 30; round++) {
          const reader = new JsonReader(Buffer.from(text));
          reader.read();
          if (reader.flawed !== repeats) expect.unreachable(text);
        }
        expectAgreement(text);
        const at = place % text.length;
        expectAgreement(text.slice(0, at) + inserted + text.slice(at + 1));
        expect(() => new JsonReader(Buffer.from(text)).read(0, at)).toThrow(JsonError);
      }),
      { numRuns: 2000 },
    );
  });

  test("on any slice of a buffer, whatever surrounds it", () => {
    const bytes = Buffer.from('{"ab":[123,true,"x\\"y",-1.5e3,null],"c":45}');
    const outcome = (read) => {
      try {
        return JSON.stringify(read());
      } catch {
        return "refused";
      }
    };
    for (let start = 0; start < bytes.length; start++) {
      for (let end = start; end <= bytes.length; end++) {
        const ours = outcome(() => JSON.parse(writeJson(new JsonReader(bytes).read(start, end))));
        if (ours !== "refused") expect(ours).toBe(outcome(() => JSON.parse(bytes.toString("utf8", start, end))));
      }
    }
  });
});

test.each(["5.0", "5e0", "1e999", "1e-999", "9007199254740993", "0.10000000000000000001"])(
  "%s keeps its spelling",
  (text) => {
    expect(parseJson(text)).toEqual(new SpeltNumber(text));
    expect(writeJson(parseJson(`{"n":${text}}`))).toBe(`{"n":${text}}`);
  },
);

test.each(["0", "5", "-5", "98.7", "9007199254740991"])("%s is a plain number", (text) => {
  expect(parseJson(`{"n":${text}}`).n).toBe(Number(text));
});

test.each(['{"a":1,"a":1}', '{"a":1,"\\u0061":2}', '[{"x":{"__proto__":1,"__proto__":2}}]', '{"":1,"":null}'])(
  "%s has a duplicate key",
  (text) => expect(() => parseJson(text)).toThrow("duplicate key"),
);

test("keys that JavaScript treats specially are ordinary", () => {
  const value = parseJson('{"__proto__":{"admin":true},"constructor":1}');
  expect(Object.keys(value)).toEqual(["__proto__", "constructor"]);
  expect([value.admin, "toString" in value]).toEqual([undefined, false]);
});

test("nesting stops at 64 levels", () => {
  expect(writeJson(parseJson(nested(64)))).toBe(nested(64));
  expect(() => parseJson(nested(65))).toThrow("nested deeper than 64");
  expect(() => parseJson(nested(200_000))).toThrow("nested deeper than 64");
});

test("objects nest no deeper than lists, and what follows the deep part is still read", () => {
  const deep = `${'{"a]}":'.repeat(70)}1${"}".repeat(70)}`;
  expect(() => parseJson(`[{},${deep}]`)).toThrow("nested deeper than 64");
  const value = new JsonReader(Buffer.from(`{"deep":${deep},"id":7}`)).read();
  expect(value.id).toBe(7);
  expect(() => writeJson(value)).toThrow("cannot write JSON");
  expect(() => parseJson("[".repeat(70))).toThrow("ends too early");
});

test.each(["[-]", "[01,2]", '{"a":01}', "[1,\u00002]", "[1,\f2]"])("%j is not JSON", (text) => {
  expect(() => parseJson(text)).toThrow(JsonError);
});

test("a document may have CRLF line ends and tabs", () => {
  expect(parseJson('{\r\n\t"a": 1\r\n}\r\n')).toEqual({ a: 1 });
});

test("a fraction that a double keeps is a plain number, however long", () => {
  expect(parseJson("[1.50,0.30000000000000004]")).toEqual([1.5, 0.30000000000000004]);
});

test("plain writing keeps the order of keys and leaves out what is undefined", () => {
  expect(writeJson({ b: 1, gone: undefined, a: 2 })).toBe('{"b":1,"a":2}');
});

test("a key is not taken for another that looks like it, spelt or escaped", () => {
  expect(Object.keys(parseJson('{"twin":{"a\\\\b":1}}').twin)).toEqual(["a\\b"]);
  expect(Object.keys(parseJson('{"twin":{"a\\b":1}}').twin)).toEqual(["a\b"]);
});

test("a value's texts include its numbers as they are spelt, and it is empty only with nothing in it", () => {
  expect(textsIn(parseJson('{"a":[1,5.0,"b",true,null]}'))).toEqual(["a", "1", "5.0", "b"]);
  expect(parseJson('[null,"",{},[[],null],[0],{"a":null},false]').map(isEmpty)).toEqual([
    true,
    true,
    true,
    true,
    false,
    false,
    false,
  ]);
});

test("broken UTF-8 and half characters are refused", () => {
  expect(() => parseJson(Buffer.from([0x22, 0xc3, 0x22]))).toThrow("not valid UTF-8");
  expect(() => parseJson('"\ud800"')).toThrow("half a character");
});

test("canonical text ignores the order of keys and nothing else", () => {
  expect(canonicalJson(parseJson('{"b":[2,1], "a":{"d":5.0,"c":"\\u0041"}}'))).toBe(
    '{"a":{"c":"A","d":5.0},"b":[2,1]}',
  );
});

/** Often enough for the reader to learn the keys. */
function readOften(text) {
  for (let round = 0; round < 200; round++) parseJson(text);
  return writeJson(parseJson(text));
}

test("a key that differs in any one letter from a familiar one is read as it is spelt", () => {
  const familiar = "recipient_of_the_payment";
  readOften(`{"${familiar}":1}`);
  for (let at = 0; at < familiar.length; at++) {
    const key = [...familiar].with(at, "X").join("");
    expect(Object.keys(parseJson(`{"${key}":1}`))).toEqual([key]);
  }
});

test("each key of a familiar request keeps its own value", () => {
  const keys = "jsonrpc id method params call name arguments session allowlist tainted other".split(" ");
  const text = JSON.stringify(Object.fromEntries(keys.map((key) => [key, key])));
  expect(readOften(text)).toBe(text);
});

test("a reader weighs each message by itself, and forgets the flaw of the one before", () => {
  const [flawed, sound] = ['{"a":1,"a":2}', '{"a":[1,{"b":"c"}]}'];
  const reader = new JsonReader(Buffer.from(flawed + sound));
  reader.read(0, flawed.length);
  expect(reader.flawed).toBe(true);
  const value = reader.read(flawed.length);
  expect([reader.flawed, reader.weight]).toEqual([false, weightOf(value)]);
});

test("the keys of a large object weigh more", () => {
  const weight = (count) => {
    const reader = new JsonReader(Buffer.from(`{${Array.from({ length: count }, (_, at) => `"k${at}":0`)}}`));
    reader.read();
    return reader.weight;
  };
  expect([weight(100) - weight(99), weight(101) - weight(100)]).toEqual([1, 5]);
});

test("an object with too many values is dropped, and what follows it is still read", () => {
  const large = `{${'"a":[],'.repeat(250_000)}"a":[]}`;
  const value = new JsonReader(Buffer.from(`{"params":${large},"id":7}`)).read();
  expect([value.params.problem, value.id]).toEqual([expect.stringContaining("2000000 values"), 7]);
  expect(() => new JsonReader(Buffer.from(large)).read()).toThrow("2000000 values");
});
