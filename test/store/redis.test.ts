import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { StoreError } from "../../src/store/store.ts";
import { daemon, deno, folderWith } from "../support/daemon.ts";
import { lacks } from "../support/needs.ts";
import { KEY, NO_REDIS, newRedis, OPEN, OTHER, POLICY, said, storeAt, TAINT } from "./support.ts";

const session = "chat";
const PATIENT = { timeout: 20_000 };

async function redisServer(...flags) {
  const server = await newRedis(...flags);
  onTestFinished(server.remove);
  return server;
}

const on = (url, options) => daemon(POLICY, { args: ["--state", url], ...options });
const look = (gate) => gate.route("look", {}, { session }).catch((error) => ({ reason: error.message }));
const recovery = (gate) => expect.poll(async () => (await look(gate)).reason, PATIENT).toBe("ok");

async function opened() {
  const server = await (await redisServer()).start();
  const gate = on(server.url);
  await gate.call("openSession", { session });
  return { server, gate };
}

describe.skipIf(NO_REDIS)("a Redis server", () => {
  test("may be down when the daemon starts, and is used once it is up", async () => {
    const server = await redisServer();
    const gate = on(server.url);
    expect(await gate.route("look")).toMatchObject({ allowed: false, reason: expect.stringContaining("ECONNREFUSED") });
    await server.start();
    await expect.poll(async () => (await gate.route("look")).allowed, PATIENT).toBe(true);
  });

  test("gets the taint that was reported while it was down", async () => {
    const { server, gate } = await opened();
    await server.command("SAVE");
    await server.stop();
    expect((await gate.request("markTainted", { session })).error.message).toContain("Redis");
    expect((await look(gate)).rule).toBe("unavailable");
    await server.start();
    const other = on(server.url);
    await expect.poll(async () => (await other.call("inspect", { session })).tainted, PATIENT).toBe(true);
  });

  // With a wait for each request, this would take 25 minutes.
  test("that stalls has a thousand queued requests denied together", async () => {
    const { server, gate } = await opened();
    server.signal("SIGSTOP");
    const request = { jsonrpc: "2.0", id: 1, method: "route", params: { session, call: { name: "look" } } };
    gate.child.stdin.write(`${JSON.stringify(request)}\n`.repeat(1000));
    for (let n = 0; n < 1000; n++) expect(await gate.nextLine()).toContain("the Redis server does not answer");
    server.signal("SIGCONT");
    await recovery(gate);
  });

  test("that does not answer a commit has not let it win", async () => {
    const server = await (await redisServer()).start();
    const store = await storeAt(server.url);
    await store.create(KEY, OPEN);
    const { version } = await store.load(KEY);
    server.signal("SIGSTOP");
    await expect(store.commit(KEY, [TAINT], version)).rejects.toThrow(StoreError);
  });

  test("that is full denies, and loses no report", async () => {
    const { server, gate } = await opened();
    await server.command("CONFIG", "SET", "maxmemory", "1");
    expect((await gate.route("fetch", {}, { session })).reason).toContain("the Redis server is full");
    expect((await gate.request("markTainted", { session })).error.message).toContain("full");
    expect((await look(gate)).allowed).toBe(false);
    await server.command("CONFIG", "SET", "maxmemory", "0");
    await recovery(gate);
    expect((await gate.call("inspect", { session })).tainted).toBe(true);
  });

  test("that comes back with older data leaves the session tainted", async () => {
    const { server, gate } = await opened();
    await server.command("SAVE");
    await gate.call("markTainted", { session });
    await server.stop();
    await server.start();
    await recovery(gate);
    expect((await on(server.url).call("inspect", { session })).tainted).toBe(true);
  });

  test("that evicts or corrupts part of a session does not leave it clean", async () => {
    const server = await (await redisServer()).start();
    const store = await storeAt(server.url);
    for (const key of [KEY, OTHER]) await store.create(key, OPEN);
    await server.command("DEL", `callgate:${KEY}:events`);
    expect(await store.load(KEY)).toBeUndefined();
    await server.command("APPEND", `callgate:${OTHER}:events`, "garbage");
    expect((await store.load(OTHER)).taintedBy).toContain("damaged");
  });

  test("keeps text apart from events, and nothing of a session that is closed or idle", async () => {
    const server = await (await redisServer()).start();
    const store = await storeAt(server.url);
    await store.create(KEY, [...OPEN, said("a secret")]);
    expect(await server.command("GET", `callgate:${KEY}:events`)).not.toContain("secret");
    await store.remove(KEY);
    await (await storeAt(server.url, 50)).create(OTHER, OPEN);
    await expect.poll(() => server.command("KEYS", "*"), PATIENT).toEqual([]);
  });

  test("takes its password from the address, which is never printed", async () => {
    const server = await (await redisServer("--requirepass", "right@horse")).start();
    const at = (password) => on(`redis://:${password}@127.0.0.1:${server.port}/2`);
    expect((await at("right%40horse").route("look")).allowed).toBe(true);
    const wrong = at("wrong-horse");
    const { reason } = await wrong.route("look");
    expect(reason).toContain("refuses the user name or password");
    await expect.poll(wrong.stderr).toContain("unavailable");
    expect(reason + wrong.stderr()).not.toContain("horse");
    expect((await on(server.url).route("look")).reason).toContain("wants a password");
  });

  test.skipIf(lacks("openssl", "version"))("is reached over TLS, if its certificate is trusted", async () => {
    const cwd = folderWith();
    const make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
    spawnSync("openssl", [...make.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], { cwd });
    const [cert, key] = [join(cwd, "cert"), join(cwd, "key")];
    const server = await redisServer("--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no");
    await server.start("--port", "0", "--tls-port", `${server.port}`);
    const url = `rediss://127.0.0.1:${server.port}`;
    expect((await on(url, { env: { NODE_EXTRA_CA_CERTS: cert } }).route("look")).allowed).toBe(true);
    expect((await on(url).route("look")).reason).toContain("SELF_SIGNED");
  });

  test("is shared between Deno and Node", async () => {
    const { server, gate } = await opened();
    const other = on(server.url, {
      runtime: deno("--allow-read", "--allow-env", `--allow-net=127.0.0.1:${server.port}`),
    });
    await other.call("markTainted", { session });
    expect((await gate.call("inspect", { session })).tainted).toBe(true);
  });
});
