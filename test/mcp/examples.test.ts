import { readFileSync } from "node:fs";
import { CORE_SCHEMA, load, mergeTag } from "js-yaml";
import { expect, test } from "vitest";
import { callgate, folderWith } from "../support/daemon.ts";

function check(...args) {
  const { status, stdout, stderr } = callgate(["check", "--json", ...args]);
  expect(status, stdout + stderr).toBe(0);
  expect(JSON.parse(stdout).tests.passed).toBeGreaterThan(0);
}

test("the filesystem policy passes its tests against the real server", () => {
  const server = "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js";
  check("--policy", "examples/mcp/filesystem.yaml", "--", process.execPath, server, folderWith());
});

// These servers are not installed, so each tool takes any arguments in place of its schema.
test.each(["github", "playwright"])("the %s policy passes its tests", (name) => {
  const policy = load(readFileSync(`examples/mcp/${name}.yaml`, "utf8"), { schema: CORE_SCHEMA.withTags(mergeTag) });
  for (const entry of Object.values(policy.tools)) entry.otherArgs = "any";
  check("--policy", `${folderWith({ "policy.json": JSON.stringify(policy) })}/policy.json`);
});
