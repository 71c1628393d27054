import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";

/** From the bottom up. A folder may import from itself and from lower layers. */
const LAYERS = [
  ["core"],
  ["store", "outbound"],
  ["audit"],
  ["gate"],
  ["rpc", "approvals", "authoring", "hooks"],
  // These reuse the framing and the method table of rpc.
  ["mcp", "client", "client.ts"],
  ["cli"],
  ["main.ts"],
];
const PURE_BUILT_INS = ["node:buffer", "node:crypto", "node:module", "node:path", "node:querystring", "node:url"];

const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
const text = (file) => readFileSync(join("src", file), "utf8");
const importsOf = (file) => Array.from(text(file).matchAll(/(?:from |import\()"([^"]+)"/g), (match) => match[1]);
const partOf = (file) => file.split(sep)[0];
const layerOf = (file) => LAYERS.findIndex((layer) => layer.includes(partOf(file)));

test("every file has a layer", () => {
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
});

test("imports point down", () => {
  const wrong = files.flatMap((file) =>
    importsOf(file)
      .filter((name) => name.startsWith(".") && name.endsWith(".ts"))
      .map((name) => join(dirname(file), name))
      .filter((target) => layerOf(target) >= layerOf(file) && !partOf(file).startsWith(partOf(target)))
      .map((target) => `${file} imports ${target}`),
  );
  expect(wrong).toEqual([]);
});

test("the core does no I/O and reads no clock", () => {
  for (const file of files.filter((one) => partOf(one) === "core")) {
    const builtIns = importsOf(file).filter((name) => name.startsWith("node:") && !PURE_BUILT_INS.includes(name));
    expect(builtIns, file).toEqual([]);
    expect(text(file), file).not.toMatch(/\bDate\.now\(|\bconsole\.|\bprocess\.(?:env|std|cwd)|\bfetch\(/);
  }
});

test("every property is awaited, or its test would end before it has run", () => {
  const tests = readdirSync("test", { recursive: true }).filter((file) => file.endsWith(".ts"));
  const calls = tests.flatMap((file) => readFileSync(join("test", file), "utf8").match(/.*\bfc\.assert\(/g) ?? []);
  expect(new Set(calls.map((call) => call.trim().split(" ")[0]))).toEqual(new Set(["await"]));
});
