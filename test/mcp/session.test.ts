import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findClient, readFromPs } from "../../src/mcp/client-process.ts";
import { inTerminal, NO_TERMINAL } from "../approvals/support.ts";
import { folderWith, NODE } from "../support/daemon.ts";
import { lacks } from "../support/needs.ts";
import { proxy } from "./support.ts";

const SPAWN = "const c = child_process.spawn(process.argv[1], process.argv.slice(2), { stdio: [IN, 1, 2] });";
const wrapper = (script) => [process.execPath, "-e", script, "--", ...NODE];
const ANOTHER_CLIENT = wrapper(`${SPAWN.replace("IN", "'pipe'")} process.stdin.pipe(c.stdin)`);

test("proxies that start together start clean, and then share taint with each other but not with another client", async () => {
  const cwd = folderWith();
  const launchers = [NODE, ["sh", "-c", 'cat | "$@"', "sh", "env", ...NODE]];
  if (process.platform === "linux") launchers.push(wrapper(SPAWN.replace("IN", "0")));
  const [other, ...siblings] = await Promise.all(
    [ANOTHER_CLIENT, ...launchers].map((runtime) => proxy({ cwd, runtime })),
  );
  for (const sibling of siblings) expect(await sibling.isTainted()).toBe(false);
  await siblings[0].text("fetch");
  for (const sibling of siblings) expect(await sibling.isTainted()).toBe(true);
  expect(await other.isTainted()).toBe(false);
});

test("taint outlives a killed proxy, and --session starts afresh", async () => {
  const { child, cwd, text } = await proxy();
  await text("fetch");
  child.kill("SIGKILL");
  await once(child, "exit");
  expect(await (await proxy({ cwd })).isTainted()).toBe(true);
  expect(await (await proxy({ cwd, args: ["--session", "new"] })).isTainted()).toBe(false);
});

test("a session that is lost comes back tainted, for a running proxy and for a new one", async () => {
  const { cwd, state, isTainted } = await proxy();
  const lose = () => rmSync(join(state, "sessions"), { recursive: true });
  expect(await isTainted()).toBe(false);
  lose();
  expect(await (await proxy({ cwd })).isTainted()).toBe(true);
  lose();
  expect(await isTainted()).toBe(true);
});

test.skipIf(NO_TERMINAL)("a person can reset a named session", async () => {
  const args = ["--session", "work"];
  const { cwd, state, text } = await proxy({ args });
  await text("fetch");
  const terminal = inTerminal(["mcp", "--reset", "--state", state, ...args], { cwd });
  await terminal.sees("[y/N]");
  terminal.type("y\r");
  expect(await terminal.status()).toBe(0);
  expect(await (await proxy({ cwd, args })).isTainted()).toBe(false);
});

/** The command of the client, among ancestors given nearest first. */
function clientAmong(...commands) {
  const read = (pid) => commands[pid - 2] && { parent: pid + 1, started: "", command: commands[pid - 2] };
  return commands[findClient(2, read)?.pid - 2];
}

test("launchers are looked through", () => {
  const launchers = ["sh -c callgate mcp", "npm exec @scope/callgate", "node /usr/bin/npx -y x", "/bin/uv tool uvx x"];
  expect(clientAmong(...launchers, "node /opt/agent/cli.js", "-zsh")).toBe("node /opt/agent/cli.js");
  expect(clientAmong("/Applications/Some Editor.app/editor")).toContain("editor");
  expect(clientAmong(...launchers)).toBeUndefined();
  expect(findClient(1, () => ({ parent: 0, started: "", command: "init" }))).toBeUndefined();
});

test.skipIf(lacks("ps", "-p", String(process.pid)))("ps gives a process's parent and start", () => {
  const facts = readFromPs(process.pid);
  expect(facts).toMatchObject({ parent: process.ppid, started: expect.stringMatching(/ \d\d:\d\d:\d\d \d{4}$/) });
});
