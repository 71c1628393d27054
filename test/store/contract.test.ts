import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Session } from "../../src/core/session/session.ts";
import { folderWith } from "../support/daemon.ts";
import { ask, KEY, NO_REDIS, OPEN, OTHER, said, sharedRedis, storeAt, TAINT } from "./support.ts";

const emptyRedis = sharedRedis();
const STORES = [
  ["memory", () => undefined],
  ["directory", () => folderWith()],
  ["Redis", emptyRedis],
];

/** All that a decision or `inspect` can see of a session. */
const stateOf = ({ version: _, approvals, ...rest }) => ({ ...rest, approvals: approvals.all() });

const word = fc.constantFrom("a", "b", "c", "é\n\ud800");
const anyEvent = fc.oneof(
  fc.record({ type: fc.constantFrom("taint", "private"), source: word }),
  fc.record({ type: fc.constant("narrow"), allowlist: fc.array(word, { minLength: 3 }) }),
  fc.record({ type: fc.constant("seen"), links: fc.array(word) }),
  fc.record({ type: fc.constant("written"), prints: fc.array(fc.nat(9)) }),
  fc.record({ type: fc.constant("distrust"), tool: fc.option(word, { nil: undefined }) }),
  fc.record({ type: fc.constant("spend"), counter: word, at: fc.nat(), keep: fc.constant(2) }),
  fc.record({ type: fc.constant("settle"), id: word, state: fc.constantFrom("approved", "rejected", "used") }),
  word.map((text) => said(text)),
  // Large, so that journals are compacted on the way.
  word.map((id) => ask(id, id.repeat(30_000))),
);

for (const [name, place] of STORES) {
  describe.skipIf(name === "Redis" && NO_REDIS)(`the ${name} store`, () => {
    /** Two processes' views of one store, with a session open. Memory has only one. */
    const opened = async (idleMs) => {
      const where = await place();
      const one = await storeAt(where, idleMs);
      expect(await one.create(KEY, OPEN)).toBe(true);
      return { where, one, two: where ? await storeAt(where) : one };
    };

    test("opens a key once, and knows no other", async () => {
      const { two } = await opened();
      expect(await two.create(KEY, [...OPEN, TAINT])).toBe(false);
      expect(await two.load(KEY)).toMatchObject({ name: "chat", taintedBy: undefined });
      expect(await two.load(OTHER)).toBeUndefined();
      expect(await two.commit(OTHER, [TAINT])).toBe(false);
      expect(await two.load(OTHER)).toBeUndefined();
    });

    test("refuses a commit on a stale version, and takes one on the current version or on none", async () => {
      const { one, two } = await opened();
      const { version } = await one.load(KEY);
      expect(await two.commit(KEY, [ask("first")], version)).toBe(true);
      expect(await one.commit(KEY, [ask("stale"), TAINT], version)).toBe(false);
      expect((await two.load(KEY)).taintedBy).toBeUndefined();
      expect(await one.commit(KEY, [ask("second")], version + 1)).toBe(true);
      expect(await two.commit(KEY, [TAINT])).toBe(true);
      const session = await one.load(KEY);
      expect(session.approvals.all().map(({ id }) => id)).toEqual(["first", "second"]);
      expect(session).toMatchObject({ version: version + 3, taintedBy: "a page" });
    });

    test("lets one of many simultaneous commits win", async () => {
      const { one, two } = await opened();
      const { version } = await one.load(KEY);
      const won = await Promise.all([one, two, one, two].map((store, n) => store.commit(KEY, [ask(`${n}`)], version)));
      expect(won.filter(Boolean)).toHaveLength(1);
      expect((await one.load(KEY)).approvals.size).toBe(1);
    });

    test("notices that a session was closed, and that it was opened again", async () => {
      const { one, two } = await opened();
      await one.commit(KEY, [said("old text")]);
      await two.remove(KEY);
      await two.create(KEY, [...OPEN, TAINT]);
      expect(await one.load(KEY)).toMatchObject({ requests: [], taintedBy: "a page" });
      await two.remove(KEY);
      expect(await one.commit(KEY, [TAINT])).toBe(false);
      expect(await one.load(KEY)).toBeUndefined();
    });

    test.skipIf(name === "memory")("does not take a closed session's version for its successor's", async () => {
      const { one, two } = await opened();
      const { version } = await one.load(KEY);
      await two.remove(KEY);
      await two.create(KEY, OPEN);
      expect(await one.commit(KEY, [ask("x")], version)).toBe(false);
      expect((await one.load(KEY)).taintedBy).toBeUndefined();
    });

    test("lists open sessions", async () => {
      const { one, two } = await opened();
      await one.create(OTHER, [{ ...OPEN[0], name: "other" }]);
      expect((await two.all()).map((session) => session.name).sort()).toEqual(["chat", "other"]);
      await one.remove(KEY);
      expect((await two.all()).map((session) => session.name)).toEqual(["other"]);
    });

    test("ends an idle session by its own idle time, though it is listed", async () => {
      const { one, two } = await opened(50);
      await expect.poll(async () => (await two.all()).length, { timeout: 20_000, interval: 10 }).toBe(0);
      expect(await one.load(KEY)).toBeUndefined();
      expect(await one.create(KEY, OPEN)).toBe(true);
    });

    test("keeps a session that is in use past its idle time", async () => {
      const { one } = await opened(1500);
      for (const end = Date.now() + 1800; Date.now() < end; await sleep(20)) expect(await one.load(KEY)).toBeDefined();
    });

    test("gives every reader the sum of the events, whoever wrote them", async () => {
      const { where, one, two } = await opened();
      const commits = fc.array(fc.tuple(fc.boolean(), fc.array(anyEvent, { maxLength: 4 })), { size: "medium" });
      const property = fc.property(commits, async (steps) => {
        await one.remove(KEY);
        await one.create(KEY, OPEN);
        const model = new Session({ keepsPreviews: name !== "memory" });
        model.apply(OPEN);
        for (const [first, generated] of steps) {
          const events = generated.filter(({ type, id }) => type !== "ask" || !model.approvals.withId(id));
          const unique = events.filter(
            (event, n) => event.type !== "ask" || n === events.findIndex(({ type }) => type === "ask"),
          );
          expect(await (first ? one : two).commit(KEY, unique)).toBe(true);
          model.apply(unique);
        }
        for (const store of [one, two, where ? await storeAt(where) : one]) {
          expect(stateOf(await store.load(KEY))).toEqual(stateOf(model));
        }
      });
      await fc.assert(property, { numRuns: 15 });
    });

    test("carries on through a flood of asks, messages and counted calls", async () => {
      const { one, two } = await opened();
      await one.commit(KEY, [
        said("pay ana@example.com"),
        ask("kept"),
        { type: "settle", id: "kept", state: "approved" },
      ]);
      const { content: _, ...message } = said("");
      for (let turn = 0; turn < 300; turn++) {
        const events = Array.from({ length: 10 }, (_, n) => [ask(`${turn}-${n}`), message]).flat();
        await one.commit(KEY, [...events, { type: "spend", counter: "", at: turn, keep: 2 }]);
      }
      const session = await two.load(KEY);
      expect(session).toMatchObject({ messages: 3001, taintedBy: undefined });
      expect(session.history).toHaveLength(2000);
      expect(session.spent.get("").slice(-2)).toEqual([298, 299]);
      expect(session.approvals.size).toBe(256);
      expect(session.approvals.withId("kept").state).toBe("approved");
      expect(session.trust.vouches("user", "ana@example.com", "plain")).toBe(true);
    });
  });
}
