import { spawnSync } from "node:child_process";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { Gate } from "../../src/gate/gate.ts";
import { StoreError } from "../../src/store/store.ts";
import { daemon, folderWith } from "../support/daemon.ts";
import { policyOf, wire } from "../support/gate.ts";
import { lacks } from "../support/needs.ts";
import { filesUnder, KEY, OPEN, POLICY, said, storeAt, TAINT } from "./support.ts";

const disk = vi.hoisted(() => ({ room: Infinity, canFlush: true }));

// As a real disk does, it takes what fits of a write and fails the next one.
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const fail = (code) => {
    throw Object.assign(new Error(code), { code });
  };
  const fitting = (text) => {
    const bytes = Buffer.from(text).subarray(0, disk.room);
    disk.room -= bytes.length;
    return bytes;
  };
  return {
    ...fs,
    writeSync: (file, text) => (disk.room === 0 ? fail("ENOSPC") : fs.writeSync(file, fitting(text))),
    writeFileSync: (path, text, options) => {
      const bytes = fitting(text);
      fs.writeFileSync(path, bytes, options);
      if (bytes.length < Buffer.byteLength(text)) fail("ENOSPC");
    },
    rmSync: (path, options) => {
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      if (stats?.isFile()) disk.room += stats.size;
      fs.rmSync(path, options);
    },
    fdatasyncSync: () => disk.canFlush || fail("EIO"),
  };
});
beforeEach(() => void Object.assign(disk, { room: Infinity, canFlush: true }));

const PRLIMIT = "prlimit";
const FULL = { allowed: false, rule: "unavailable", reason: expect.stringContaining("disk is full") };
const route = (gate, session, name, args = {}) => gate.route({ session, call: wire({ name, arguments: args }) });

/** Two processes' gates on one folder. */
async function gates() {
  const folder = folderWith();
  const open = async () => new Gate({ policy: policyOf(POLICY), store: await storeAt(folder) });
  return [await open(), await open()];
}

/** Runs a step in a new session for each amount of room, from none to enough. It returns whether it was cut short. */
function atEveryByte(gate, step) {
  for (let room = 0; ; room++) {
    const session = `chat ${room}`;
    gate.openSession({ session });
    const cut = (work) => {
      disk.room = room;
      try {
        return work();
      } catch (error) {
        expect(error).toBeInstanceOf(StoreError);
        return error;
      } finally {
        disk.room = Infinity;
      }
    };
    if (!step(session, cut)) return expect(room).toBeGreaterThan(50);
  }
}

describe("wherever the disk fills up", () => {
  test("a call that would taint is denied, and passes and taints once there is room", async () => {
    const [gate, other] = await gates();
    atEveryByte(gate, (session, cut) => {
      const decision = cut(() => route(gate, session, "fetch"));
      if (!decision.allowed) expect([decision, route(gate, session, "fetch")]).toMatchObject([FULL, { allowed: true }]);
      expect(other.inspect({ session }).tainted).toBe(true);
      return !decision.allowed;
    });
  });

  test("a report fails, lets no write pass meanwhile, and is stored once there is room", async () => {
    const [gate, other] = await gates();
    atEveryByte(gate, (session, cut) => {
      const error = cut(() => gate.markTainted({ session }));
      expect(cut(() => route(gate, session, "send", { to: "x" })).allowed).toBe(false);
      expect(route(gate, session, "look").allowed).toBe(true);
      expect(route(other, session, "send", { to: "x" }).rule).toBe("tainted-write");
      return error !== undefined;
    });
  });

  test("an approval is used at most once", async () => {
    const [gate, other] = await gates();
    atEveryByte(gate, (session, cut) => {
      gate.approve({ id: route(gate, session, "wipe").approval.id });
      const uses = [
        cut(() => route(gate, session, "wipe")),
        ...[other, gate].map((one) => route(one, session, "wipe")),
      ];
      expect(uses.filter(({ allowed }) => allowed).length).toBeLessThanOrEqual(1);
      return !uses[0].allowed;
    });
  });
});

test("a session that cannot be written is not opened, and leaves nothing behind", async () => {
  const folder = folderWith();
  const store = await storeAt(folder);
  disk.room = 30;
  expect(() => store.create(KEY, OPEN)).toThrow("disk is full");
  expect([store.load(KEY), filesUnder(folder).length]).toEqual([undefined, 1]);
  disk.room = Infinity;
  expect(store.create(KEY, OPEN)).toBe(true);
});

test("with no room to compact, a session keeps what it has and still takes taint", async () => {
  const folder = folderWith();
  const store = await storeAt(folder);
  store.create(KEY, OPEN);
  store.commit(KEY, [said("word ".repeat(20_000))]);
  const files = filesUnder(folder);
  disk.room = 1000;
  expect(() => store.commit(KEY, [said("more")])).toThrow("disk is full");
  expect(filesUnder(folder)).toEqual(files);
  expect(store.commit(KEY, [TAINT])).toBe(true);
  disk.room = Infinity;
  expect(store.commit(KEY, [said("more")])).toBe(true);
  expect((await storeAt(folder)).load(KEY)).toMatchObject({ taintedBy: "a page", privateBy: undefined, messages: 2 });
});

test("a taint that cannot be flushed denies its call", async () => {
  const [gate] = await gates();
  gate.openSession({ session: "chat" });
  disk.canFlush = false;
  expect(route(gate, "chat", "fetch")).toMatchObject({ rule: "unavailable", reason: expect.stringContaining("EIO") });
});

test.skipIf(lacks(PRLIMIT))(
  "a daemon whose writes the system refuses denies, and recovers with its taint",
  async () => {
    const args = ["--state", folderWith(), "--quiet"];
    const one = daemon(POLICY, { args });
    const session = "chat";
    const limitFiles = (bytes) => spawnSync(PRLIMIT, [`--pid=${one.child.pid}`, `--fsize=${bytes}:`]);
    await one.call("openSession", { session });
    limitFiles(0);
    expect(await one.route("fetch", {}, { session })).toMatchObject(FULL);
    await expect(one.call("markTainted", { session })).rejects.toThrow("disk is full");
    expect(await one.route("send", { to: "x" }, { session })).toMatchObject(FULL);
    limitFiles("unlimited");
    expect((await one.route("look", {}, { session })).allowed).toBe(true);
    expect((await daemon(POLICY, { args }).call("inspect", { session })).tainted).toBe(true);
  },
);
