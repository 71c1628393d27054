import { readFileSync, rmSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseJson } from "../src/core/json/read.ts";
import { LIMITS } from "../src/core/limits.ts";
import { Gate } from "../src/gate/gate.ts";
import { Dispatcher } from "../src/rpc/dispatcher.ts";
import { Framer } from "../src/rpc/framer.ts";
import { Output } from "../src/rpc/output.ts";
import { writeReply } from "../src/rpc/replies.ts";
import { filesUnder, NO_REDIS, newRedis, storeAt } from "./store/support.ts";
import { BUNDLE, daemon, deno, folderWith } from "./support/daemon.ts";
import { startDnsServer } from "./support/dns-server.ts";
import { gateOf, policyOf, verdict, wire } from "./support/gate.ts";

const POLICY = `version: 1
tools:
  read: { effect: read, args: any }
  look: { effect: read, output: trusted, args: any }
  send: { effect: write, args: { to: string }, whenTainted: { allowIf: { to: trusted } } }
  wipe_the_whole_disk: { effect: destructive, args: any, maxLength: 16000000 }
`;
const WIPE = "wipe_the_whole_disk";
const MIB = 1024 * 1024;
const SLOW = { timeout: 60_000 };

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const listOf = (item, count) => `[${`${item},`.repeat(count - 1)}${item}]`;
const request = (method, params) => `{"jsonrpc":"2.0","method":"${method}","params":${params},"id":7}`;
const capped = (megabytes) =>
  daemon(POLICY, { args: ["--quiet"], runtime: [process.execPath, `--max-old-space-size=${megabytes}`, BUNDLE] });

describe("under a memory cap", SLOW, () => {
  test("too many values deny a call, and taint only the session of a report", async () => {
    const gate = capped(256);
    const flood = listOf("[]", 5_000_000);
    const denied = await gate.send(request("route", `{"call":{"name":"read","arguments":{"a":${flood}}}}`));
    expect(denied).toMatchObject({ id: 7, result: { allowed: false, reason: expect.stringContaining("2000000") } });
    await gate.call("openSession", { session: "s" });
    const refused = await gate.send(request("observe", `{"source":"user","content":${flood},"session":"s"}`));
    expect(refused).toMatchObject({ id: 7, error: { message: expect.stringContaining("2000000 values") } });
    expect((await gate.call("inspect", { session: "s" })).tainted).toBe(true);
    expect((await gate.call("inspect", {})).tainted).toBe(false);
    expect((await gate.send(flood)).error.message).toContain("2000000 values");
  });

  test("keys that look like indexes, and characters that stand for phrases, stay small", async () => {
    const gate = capped(256);
    const content = listOf('{"1000":0}', 100_000);
    expect((await gate.send(request("observe", `{"source":"model","content":${content}}`))).result.tainted).toBe(false);
    await gate.call("markTainted", {});
    await gate.route("look", { a: 1234 });
    for (const content of ["\ufdfa".repeat(4_000_000), "\u3316".repeat(2_000_000)]) {
      expect(await gate.call("observe", { source: "tool", tool: "look", content })).toEqual({ tainted: true });
    }
  });

  test("a flood of long reports is cut short, and the next is answered", async () => {
    const gate = capped(256);
    await gate.call("openSession", { session: "s", allowlist: many(4000, (n) => `${n}`.padEnd(100, "x")) });
    const replies = await gate.send(listOf(request("inspect", '{"session":"s"}'), 700));
    expect(replies[0].result.allowlist).toHaveLength(4000);
    expect(replies[699].error.message).toContain("wait to be read");
    expect((await gate.call("inspect", { session: "s" })).tainted).toBe(false);
  });

  test("a long page, many records and a large edit work", async () => {
    const gate = capped(256);
    const record = (id) => ({ id, name: `n${id}`, price: 1.5, tags: ["a", "b"], open: true, note: null });
    for (const content of ["word ".repeat(3 * MIB), many(100_000, record)]) {
      expect(await gate.call("observe", { source: "tool", tool: "read", content })).toEqual({ tainted: true });
    }
    expect((await gate.route(WIPE, { text: "\tconst a = 1;\n".repeat(150_000) })).approval).toBeDefined();
  });

  test("an approval does not keep the message that it came in", async () => {
    const gate = capped(48);
    const sources = { padding: "x".repeat(900_000) };
    for (let n = 0; n < 100; n++) expect((await gate.route(WIPE, { n }, { sources })).needsApproval).toBe(true);
  });

  test("sessions that fill the memory stop growing, still take taint, and make room when closed", async () => {
    const gate = capped(192);
    const said = (session, content) => gate.call("observe", { session, source: "user", content });
    await gate.call("openSession", { session: "s" });
    await said("s", "anabel");
    for (let n = 0; n < 5; n++) {
      await gate.call("openSession", { session: `big${n}` });
      await said(`big${n}`, "x".repeat(4_000_000));
    }
    await expect(gate.call("openSession", {})).rejects.toThrow("fill the memory");
    await said("s", "bernard");
    await gate.call("markTainted", { session: "s" });
    const send = async (to) => verdict(await gate.route("send", { to }, { session: "s" }));
    expect([await send("anabel"), await send("bernard")]).toEqual(["allow", "ask"]);
    await gate.call("closeSession", { session: "big0" });
    await said("s", "bernard");
    expect(await send("bernard")).toBe("allow");
  });
});

describe("each bound", SLOW, () => {
  test("on values is exact", () => {
    expect(parseJson(listOf("0", LIMITS.valuesPerMessage - 5))).toHaveLength(LIMITS.valuesPerMessage - 5);
    expect(() => parseJson(listOf("0", LIMITS.valuesPerMessage - 4))).toThrow("2000000 values");
  });

  test("on values holds over the calls of a turn whose arguments are JSON text", () => {
    const calls = many(4, () => ({ name: "read", arguments: `{"a":${listOf("[]", 220_000)}}` }));
    expect(gateOf(POLICY).gate.routeAll({ calls }).map(verdict)).toEqual(["allow", "allow", "deny", "deny"]);
  });

  test("on vars and allowlists refuses by name", async () => {
    const gate = daemon(POLICY);
    const open = (params) => gate.call("openSession", params);
    await open({ session: "parent", vars: { a: "x".repeat(MIB - 8) }, allowlist: many(LIMITS.allowlist, String) });
    await expect(open({ parent: "parent", vars: { b: 1 } })).rejects.toThrow("`vars` hold more");
    await expect(open({ allowlist: many(LIMITS.allowlist + 1, String) })).rejects.toThrow("10000 tools");
  });

  test("on what a person is shown denies, and hides nothing", () => {
    const { outcome } = gateOf(POLICY);
    expect(outcome(WIPE, { a: "x".repeat(LIMITS.approvalCharacters) })).toBe("deny arguments");
    expect(outcome(WIPE, { a: "\x7f".repeat(10_000) })).toBe("deny arguments");
    expect(outcome(WIPE, { a: "\x7f".repeat(2000) })).toBe("ask destructive");
    expect(outcome(WIPE, { a: "می\u200cخواهم بروم ".repeat(10_000) })).toBe("ask destructive");
  });

  test("on the values of a call leaves none of them to come back as trusted", () => {
    const { outcome, taint, result } = gateOf(POLICY);
    taint();
    expect(outcome("look", { a: [...many(400_001, () => 1), 123456] })).toBe("allow");
    result("look", "123456");
    expect(outcome("send", { to: "123456" })).toBe("ask tainted-write");
  });
});

test("keys that look like indexes are read as any other", () => {
  const text = '{"a":1,"7":2,"1073741824":3,"1000":4}';
  expect({ ...parseJson(text) }).toEqual(JSON.parse(text));
  expect(Object.keys(parseJson('{"7":1}'))).toEqual(["7"]);
  expect(() => parseJson('{"7":1,"7":2}')).toThrow("duplicate");
});

test("a message that comes a byte at a time is whole", () => {
  const got = [];
  const framer = new Framer({ message: (reader, start, end) => got.push(reader.read(start, end)), skipped() {} });
  const lists = [1000, 3, 3000].map((count) => many(count, (n) => n));
  for (const byte of Buffer.from(lists.map((list) => `[${list}]\n`).join(""))) framer.push(Buffer.of(byte));
  expect(got).toEqual(lists);
});

/** Flips a bit, cuts bytes out, cuts the end off, or moves bytes. */
const damage = fc.tuple(
  fc.constantFrom("flip", "cut", "end", "move"),
  fc.noBias(fc.nat()),
  fc.integer({ min: 1, max: 40 }),
);

function damaged(bytes, [how, where, size]) {
  const at = where % Math.max(1, bytes.length);
  const [head, part, tail] = [bytes.subarray(0, at), bytes.subarray(at, at + size), bytes.subarray(at + size)];
  if (how === "flip") return bytes.map((byte, index) => (index === at ? byte ^ (1 << (size % 8)) : byte));
  if (how === "move") return Buffer.concat([head, tail.subarray(0, 7 * size), part, tail.subarray(7 * size)]);
  return how === "cut" ? Buffer.concat([head, tail]) : head;
}

test("damage to stored state never cleans a session, revives an approval or widens an allowlist", SLOW, async () => {
  const folder = folderWith();
  const session = "chat";
  const policy = policyOf(POLICY);
  const newGate = async () => new Gate({ policy, store: await storeAt(folder) });
  const route = (gate, name, args = {}) => gate.route({ session, call: wire({ name, arguments: args }) });
  const first = await newGate();
  first.openSession({ session, allowlist: ["send", WIPE] });
  first.observe({ session, source: "user", content: "write to anabel" });
  first.markTainted({ session });
  first.approve(route(first, WIPE).approval);
  expect(route(first, WIPE).allowed).toBe(true);
  const files = filesUnder(folder).filter((path) => /\.(events|content)$/.test(path));
  const sound = files.map((path) => readFileSync(path));

  await fc.assert(
    fc.property(fc.nat(1), damage, async (which, how) => {
      const bytes = damaged(sound[which], how);
      // A journal that ends between two records is an older journal, which no new process can tell.
      fc.pre(how[0] !== "end" || !(bytes.at(-1) === 0x0a || sound[which][bytes.length] === 0x0a));
      for (const path of filesUnder(folder)) rmSync(path);
      for (const [index, path] of files.entries()) writeFileSync(path, index === which ? bytes : sound[index]);
      const gate = await newGate();
      const decisions = [route(gate, "send", { to: "mallory" }), route(gate, WIPE), route(gate, "read")];
      expect(decisions.map(verdict)).not.toContain("allow");
      await gate.close();
    }),
  );
});

test("any bytes are answered with JSON-RPC, and never with an internal error", SLOW, async () => {
  const sound = [
    request("route", '{"call":{"name":"send","arguments":"{\\"to\\":\\"é\\"}"},"sources":{"to":"user"}}'),
    request("routeAll", `{"calls":[{"name":"${WIPE}","arguments":{"1":[1.0,-2e3,null]}}],"allowlist":["a"]}`),
    `[${request("openSession", '{"session":"s","vars":{"a":{}}}')},${request("inspect", '{"session":"s"}')}]`,
    request("observe", '{"source":"tool","tool":"look","content":{"a":"https://example.com/\\u00e9"}}'),
    request("fence", '{"content":[true]}'),
    "Content-Length: 2\r\n\r\n{}",
  ].map((text) => Buffer.from(text));
  const line = fc.oneof(
    fc.uint8Array(),
    fc.json().map((text) => Buffer.from(text)),
    fc
      .tuple(fc.constantFrom(...sound), fc.array(damage, { maxLength: 2 }))
      .map(([bytes, all]) => all.reduce(damaged, bytes)),
  );
  await fc.assert(
    fc.property(fc.array(line, { minLength: 1 }), async (lines) => {
      const dispatcher = new Dispatcher(gateOf(POLICY).gate, () => {});
      const replies = [];
      const framer = new Framer({
        message: (reader, start, end) => replies.push(dispatcher.message(reader, start, end)),
        skipped: (problem) => replies.push(dispatcher.unreadable(-32600, problem, true)),
      });
      for (const bytes of lines) framer.push(Buffer.concat([bytes, Buffer.from("\n")]));
      framer.end();
      const output = new Output();
      for (const reply of (await Promise.all(replies)).filter(Boolean).flat()) {
        writeReply(output, reply);
        const written = JSON.parse(output.take().toString());
        expect(Object.keys(written).join()).toMatch(/^jsonrpc,id,(result|error)$/);
        if (written.error) expect([-32700, -32600, -32601, -32602]).toContain(written.error.code);
      }
    }),
  );
});

test("Deno names the permission that dnsServers lacks", SLOW, async () => {
  const dns = await startDnsServer({});
  onTestFinished(() => dns.close());
  const policy = `version: 1\ndnsServers: ["${dns.address}"]\ntools: { get: { effect: read, args: { url: { type: url, domains: "*" } } } }`;
  const gate = daemon(policy, { runtime: deno("--allow-read", "--allow-env", "--allow-net=127.0.0.1") });
  expect((await gate.route("get", { url: "https://example.com/" })).allowed).toBe(false);
  await expect.poll(gate.stderr).toContain("--allow-sys=networkInterfaces");
});

test.skipIf(NO_REDIS)("a Redis password can come from the environment", SLOW, async () => {
  const password = "right@horse%41:/";
  const server = await newRedis("--requirepass", password);
  onTestFinished(() => server.remove());
  await server.start();
  const look = (url, given) =>
    daemon(POLICY, { args: ["--state", url], env: { CALLGATE_REDIS_PASSWORD: given } }).route("look");
  expect((await look(server.url, password)).allowed).toBe(true);
  expect((await look(server.url.replace("//", "//default@"), password)).allowed).toBe(true);
  expect((await look(server.url, "wrong")).reason).toContain("refuses the user name or password");
});
