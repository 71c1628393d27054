import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Script } from "node:vm";
import { afterAll, expect, test } from "vitest";
import { BUNDLE } from "./support/daemon.ts";

// By path, because the test runner would rewrite the launcher, whose text is copied.
const BUILDER = new URL("../scripts/build/single-file.mjs", import.meta.url);
const folder = mkdtempSync(join(tmpdir(), "callgate-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

function build(parts: Record<string, string>, cache?: Buffer) {
  const caches = cache ? `[["callgate", Buffer.from("${cache.toString("base64")}", "base64")]]` : "";
  const text = `singleFile(new Map(${JSON.stringify(Object.entries(parts))}), new Map(${caches}))`;
  const input = `import { singleFile } from "${BUILDER}"; process.stdout.write(${text})`;
  return execFileSync(process.execPath, ["--input-type=module"], { input, encoding: "utf8" });
}

function run(text: string) {
  writeFileSync(join(folder, "program.mjs"), text);
  return execFileSync(process.execPath, [join(folder, "program.mjs")], { encoding: "utf8", stdio: "pipe" }).trim();
}

test("the bundle is plain ASCII", () => {
  expect(readFileSync(BUNDLE, "latin1").search(/[\x80-\xff]/)).toBe(-1);
});

test("a part's text survives its comment", () => {
  const library = 'module.exports = `a\n//b\n*/ }\n` + /^[“é]\u{1F600}$/u.test("é\u{1F600}")';
  expect(run(build({ callgate: 'console.log(require("library"))', library }))).toBe("a\n//b\n*/ }\ntrue");
});

test("a large library is packed, and is evaluated once", () => {
  const large = `console.log("loaded"); exports.size = "${"a".repeat(300_000)}".length;`;
  const text = build({ callgate: 'require("large"); console.log(require("large").size)', large });
  expect(text.length).toBeLessThan(10_000);
  expect(run(text)).toBe("loaded\n300000");
});

test("a part can require a built-in module, and nothing from the disk", () => {
  writeFileSync(join(folder, "planted.cjs"), "");
  expect(run(build({ callgate: 'console.log(require("node:path").posix.sep)' }))).toBe("/");
  expect(() => run(build({ callgate: 'require("./planted.cjs")' }))).toThrow("Cannot find module");
});

test("bytecode is used only by the runtime that it was made for", () => {
  // V8 compares only the length of the text, so the output shows which of the two ran.
  const cache = new Script('(function(module,exports,require){console.log("code")\n})').createCachedData();
  const text = build({ callgate: 'console.log("text")' }, cache);
  expect(run(text)).toBe("code");
  expect(run(text.replace(process.version, "v0.0.0"))).toBe("text");
});
