import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";

export const BUNDLE = resolve("dist/callgate.mjs");

/** With CALLGATE set to a compiled binary, the end-to-end tests run that in place of Node and the bundle. */
export const NODE = process.env.CALLGATE ? [resolve(process.env.CALLGATE)] : [process.execPath, BUNDLE];
export const deno = (...permissions) => [
  resolve("node_modules/.bin/deno"),
  "run",
  "--no-config",
  ...permissions,
  BUNDLE,
];
export const RUNTIMES = [
  ["Node", NODE],
  ["Deno", deno("--allow-read", "--allow-env")],
];

/** A folder with these files in it, removed after the test. */
export function folderWith(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "callgate-")));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  // A process that is still ending may write there once more.
  onTestFinished(() => vi.waitFor(() => rmSync(folder, { recursive: true, force: true }), 5000));
  return folder;
}

const ENV = { ...process.env, DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" };

/** Runs a command to its end. */
export function callgate(args, { runtime = NODE, env = {}, ...options } = {}) {
  const settings = { encoding: "utf8", maxBuffer: 1 << 28, env: { ...ENV, ...env }, ...options };
  return spawnSync(runtime[0], [...runtime.slice(1), ...args], settings);
}

/** Starts a command, and ends it after the test. */
export function start(args, { runtime = NODE, env = {}, ...options } = {}) {
  const child = spawn(runtime[0], [...runtime.slice(1), ...args], { env: { ...ENV, ...env }, ...options });
  child.stdin?.on("error", () => {});
  onTestFinished(() => {
    child.stdin?.destroy();
    child.kill();
  });
  return child;
}

/** Starts `callgate serve` on a policy's text, and talks to it a line at a time. */
export function daemon(policy, { args = [], runtime = NODE, cwd = folderWith(), env = {} } = {}) {
  writeFileSync(join(cwd, "callgate.yaml"), policy);
  const child = start(["serve", ...args], { runtime, cwd, env });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  let id = 0;
  const nextLine = async () => (await lines.next()).value;
  const send = async (text) => {
    child.stdin.write(`${text}\n`);
    return JSON.parse(await nextLine());
  };
  const request = (method, params) => send(JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params }));
  const call = async (method, params) => {
    const reply = await request(method, params);
    if (reply.error) throw new Error(reply.error.message);
    return reply.result;
  };
  const route = (name, args = {}, params = {}) => call("route", { call: { name, arguments: args }, ...params });
  return { child, cwd, nextLine, send, request, call, route, stderr: () => stderr };
}
