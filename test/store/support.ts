import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "@redis/client";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { lacks } from "../support/needs.ts";

const SERVER = spawnSync("valkey-server", ["--version"]).status === 0 ? "valkey-server" : "redis-server";
export const NO_REDIS = lacks(SERVER);

export const POLICY = `version: 1
tools:
  look: { effect: read, output: trusted, args: any }
  fetch: { effect: read, args: any }
  ping: { effect: read, output: trusted, args: any, rateLimit: { calls: 3, seconds: 3600 } }
  send: { effect: write, output: trusted, args: { to: string }, whenTainted: { allowIf: { to: user } } }
  wipe: { effect: destructive, output: trusted, args: any }
`;

export const KEY = "a".repeat(24);
export const OTHER = "b".repeat(24);
export const OPEN = [{ type: "open", name: "chat", vars: '{"n":5.0}' }];
export const TAINT = { type: "taint", source: "a page" };
export const said = (text) => ({
  type: "message",
  source: "user",
  taints: false,
  vouches: true,
  content: [{ by: "user", match: "words", text }],
});
export const ask = (id, call = `call ${id}`) => ({
  type: "ask",
  id,
  tool: "wipe",
  rule: "destructive",
  expiresAt: 4e12,
  content: { call, preview: `preview ${id}` },
});

export async function storeAt(where, idleMs = 3_600_000) {
  const store = await openStore(where, () => idleMs);
  onTestFinished(() => store.close());
  return store;
}

export const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

/** A server of our own on loopback, which keeps its port and its saved data when it is started again. */
export async function newRedis(...flags) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const folder = mkdtempSync(join(tmpdir(), "callgate-redis-"));
  let child = null;
  const server = {
    port,
    url: `redis://127.0.0.1:${port}`,
    async start(...more) {
      const settings = ["--bind", "127.0.0.1", "--port", `${port}`, "--dir", folder, "--save", ""];
      child = spawn(SERVER, [...settings, ...flags, ...more]);
      await new Promise((resolve, reject) => {
        child.stdout.on("data", (text) => /ready to accept/i.test(text) && resolve());
        child.on("exit", () => reject(new Error(`${SERVER} did not start`)));
      });
      return server;
    },
    signal: (name) => child.kill(name),
    async stop() {
      if (child?.kill("SIGKILL")) await once(child, "exit");
    },
    async remove() {
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    },
    async command(...words) {
      const client = await createClient({ url: server.url, RESP: 2 }).connect();
      return client.sendCommand(words).finally(() => client.destroy());
    },
  };
  return server;
}

/** One server for a file's tests. The function that it returns empties the server and gives its address. */
export function sharedRedis() {
  let server = null;
  beforeAll(async () => {
    if (!NO_REDIS) server = await (await newRedis()).start();
  });
  afterAll(() => server?.remove());
  return async () => {
    await server.command("FLUSHALL");
    return server.url;
  };
}
