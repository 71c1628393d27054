import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callgate, folderWith } from "./support/daemon.ts";

test("nothing in the working directory can inject code or settings", () => {
  const plant = 'require("node:fs").writeFileSync("injected", "");';
  const cwd = folderWith({
    "callgate.yaml": "version: 1\ntools:\n  t: { effect: read, args: { a: { type: string, pattern: a+ } } }",
    "evil.cjs": plant,
    "bunfig.toml": 'preload = ["./evil.cjs"]',
    ".env": 'BUN_OPTIONS="--preload ./evil.cjs"\nNODE_OPTIONS="--require ./evil.cjs"\nPLANTED={"version":1,"tools":{}}',
    "package.json": '{"main":"evil.cjs","imports":{"#x":"./evil.cjs"}}',
    "tsconfig.json": '{"compilerOptions":{"paths":{"*":["./evil.cjs"]}}}',
  });
  expect(callgate(["route"], { cwd, input: '{"name":"t","arguments":{"a":"aa"}}' }).status).toBe(0);
  expect(callgate(["serve", "--policy-env", "PLANTED"], { cwd, input: "" }).status).toBe(1);
  expect(existsSync(join(cwd, "injected"))).toBe(false);
});
