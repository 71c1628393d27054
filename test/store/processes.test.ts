import { once } from "node:events";
import { chmodSync, cpSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { verify } from "../../src/audit/verify.ts";
import { keyOfSession } from "../../src/gate/ids.ts";
import { callgate, daemon, deno, folderWith, NODE } from "../support/daemon.ts";
import { filesUnder, NO_REDIS, POLICY, sharedRedis, storeAt } from "./support.ts";

const emptyRedis = sharedRedis();
const DENO = deno("--allow-read", "--allow-write", "--allow-env");
const line = (id, method, params) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;

for (const [name, place, runtimes] of [
  ["a folder", () => folderWith(), [NODE, NODE, NODE, DENO]],
  ["Redis", emptyRedis, [NODE, NODE, NODE, NODE]],
]) {
  describe.skipIf(name === "Redis" && NO_REDIS)(`four processes on ${name}`, () => {
    async function four() {
      const log = join(folderWith(), "audit.jsonl");
      const args = ["--quiet", "--state", await place(), "--audit", log];
      const gates = runtimes.map((runtime) => daemon(POLICY, { args, runtime }));
      await Promise.all(gates.map((gate) => gate.route("look")));
      const race = async (tool, session) =>
        (await Promise.all(gates.map((gate) => gate.route(tool, {}, { session })))).map(({ rule }) => rule).sort();
      return { gates, race, log };
    }

    test("get an approval, and the last slot of a rate limit, exactly once", async () => {
      const { gates, race, log } = await four();
      for (let round = 0; round < 40; round++) {
        const session = `round-${round}`;
        const [one, two] = [gates[round % 4], gates[(round + 1) % 4]];
        await one.call("openSession", { session });
        await two.call("approve", { id: (await one.route("wipe", {}, { session })).approval.id });
        expect(await race("wipe", session)).toEqual(["destructive", "destructive", "destructive", "ok"]);
        for (const gate of [one, two]) await gate.route("ping", {}, { session });
        expect(await race("ping", session)).toEqual(["ok", "rate-limit", "rate-limit", "rate-limit"]);
      }
      expect(await verify([log])).toMatchObject({ records: 4 + 40 * 12, fault: undefined });
    });

    test("lose no commit while they compact one session under each other", async () => {
      const { gates } = await four();
      const session = "busy";
      await gates[0].call("openSession", { session });
      const flood = async (gate, n) => {
        const say = (id) => line(id, "observe", { session, source: "user", content: `text-${n}-${id}` });
        gate.child.stdin.write(Array.from({ length: 400 }, (_, id) => say(id)).join(""));
        for (let id = 0; id < 400; id++) expect(JSON.parse(await gate.nextLine()).result).toEqual({ tainted: false });
      };
      await Promise.all(gates.map(flood));
      const { messages, tainted } = await gates[1].call("inspect", { session });
      expect([messages.length, tainted]).toEqual([1600, false]);
    });
  });
}

test("200 kills lose no acknowledged taint, spend no slot twice and break no chain", { timeout: 240_000 }, async () => {
  const state = folderWith();
  const log = join(folderWith(), "audit.jsonl");
  const delays = await fc.sample(fc.noBias(fc.integer({ min: 0, max: 25 })), { numRuns: 200 });
  const tainted = [];
  const answered = { replies: 0, pings: 0 };
  const shared = "shared";
  const pad = "x".repeat(3000);

  async function liveAndDie(life, delay) {
    const gate = daemon(POLICY, { args: ["--quiet", "--state", state, "--audit", log] });
    await gate.call("openSession", { session: shared, resume: true });
    const ended = once(gate.child, "close");
    for (let step = 0; ; step++) {
      const session = `${life}-${step}`;
      gate.child.stdin.write(
        line("open", "openSession", { session }) +
          line("taint", "markTainted", { session }) +
          line("ask", "route", {
            session: shared,
            call: { name: "wipe", arguments: { pad, n: step % 8, life: life % 8 } },
          }) +
          line("say", "observe", { session: shared, source: "user", content: `${session} ${pad.slice(0, 300)}` }) +
          line("ping", "route", { session: shared, call: { name: "ping" } }),
      );
      for (let n = 0; n < 5; n++) {
        const reply = await gate.nextLine();
        if (!reply?.endsWith("}")) return ended;
        const { id, result, error } = JSON.parse(reply);
        expect(error).toBeUndefined();
        expect(result.rule).not.toBe("unavailable");
        if (id === "taint") tainted.push(session);
        if (id === "ping" && result.allowed) answered.pings++;
        if (id !== "open" && id !== "say") answered.replies++;
      }
      if (step === 0) setTimeout(() => gate.child.kill("SIGKILL"), delay);
    }
  }
  const lane = async () => {
    while (delays.length > 0) await liveAndDie(delays.length, delays.pop());
  };
  await Promise.all([lane(), lane()]);

  const store = await storeAt(state);
  expect(tainted.length).toBeGreaterThanOrEqual(200);
  expect(tainted.filter((name) => store.load(keyOfSession(name))?.taintedBy === undefined)).toEqual([]);
  // A slot can be spent by a process that dies before it answers.
  expect([1, 2, 3]).toContain(answered.pings);
  const { fault, records } = await verify([log]);
  expect(fault).toBeUndefined();
  expect(records).toBeGreaterThanOrEqual(answered.replies);
  const logged = new Set(readFileSync(log, "utf8").match(/(?<="session":")\d+-\d+/g));
  expect(tainted.filter((name) => !logged.has(name))).toEqual([]);
});

// Never write these files anew: they stand for what users of the first release have on their disks.
test("state and a log in format 1 are read and carried on", async () => {
  const cwd = folderWith();
  cpSync(join(import.meta.dirname, "format-1"), cwd, { recursive: true });
  for (const folder of ["state", "state/sessions"]) chmodSync(join(cwd, folder), 0o700);
  for (const path of filesUnder(cwd)) utimesSync(path, new Date(), new Date());
  const gate = daemon(POLICY, { cwd, args: ["--state", "state", "--audit", "audit.jsonl"] });
  const session = "chat";
  const rule = async (name, args) => (await gate.route(name, args, { session })).rule;

  const report = await gate.call("inspect", { session });
  expect(report).toMatchObject({ taintedBy: "https://example.com/page", private: false });
  expect(report.approvals.map(({ state }) => state)).toEqual(["used", "approved"]);
  expect(await rule("fetch")).toBe("not-in-allowlist");
  expect(await rule("send", { to: "ana@example.com" })).toBe("ok");
  expect(await rule("send", { to: "bob@example.com" })).toBe("ok");
  expect(await rule("send", { to: "eve@example.com" })).toBe("tainted-write");
  expect(await rule("wipe", { disk: "used" })).toBe("destructive");
  expect(await rule("wipe", { disk: "approved" })).toBe("ok");
  expect(callgate(["audit", "verify", "audit.jsonl"], { cwd }).stdout).toContain("the chain is whole: 15 records");
});
