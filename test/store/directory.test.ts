import {
  appendFileSync,
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Gate } from "../../src/gate/gate.ts";
import { writeCommit, writeSeal } from "../../src/store/records.ts";
import { StoreError } from "../../src/store/store.ts";
import { folderWith } from "../support/daemon.ts";
import { policyOf, wire } from "../support/gate.ts";
import { ask, filesUnder, KEY, OPEN, OTHER, POLICY, said, storeAt, TAINT } from "./support.ts";

const session = "chat";
const fileOf = (folder, ending) => filesUnder(folder).find((path) => path.endsWith(ending));
const edit = (path, change) => writeFileSync(path, change(readFileSync(path, "utf8")));
const age = (path) => utimesSync(path, 1, 1);

/** A new process's gate on the folder. It answers synchronously. */
async function gateAt(folder) {
  const gate = new Gate({ policy: policyOf(POLICY), store: await storeAt(folder) });
  return Object.assign(gate, {
    try: (name, args = {}) => gate.route({ session, call: wire({ name, arguments: args }) }),
  });
}

async function opened() {
  const folder = folderWith();
  const gate = await gateAt(folder);
  gate.openSession({ session });
  return { folder, gate };
}

describe("the state folder", () => {
  test("is private, and keeps text apart from events", async () => {
    const folder = join(folderWith(), "new", "state");
    const store = await storeAt(folder);
    store.create(KEY, OPEN);
    store.commit(KEY, [said("first secret"), ask("x", "second secret")]);
    for (const name of ["", ...readdirSync(folder, { recursive: true })]) {
      const stats = statSync(join(folder, name));
      expect(stats.mode & 0o777).toBe(stats.isFile() ? 0o600 : 0o700);
    }
    expect(readFileSync(fileOf(folder, ".events"), "utf8")).not.toContain("secret");
    expect(readFileSync(fileOf(folder, ".content"), "utf8")).toMatch(/first secret.*second secret/);
  });

  test("is refused if others can write to it, but not if they can only read it", async () => {
    const folder = folderWith();
    for (const mode of [0o777, 0o770, 0o1777]) {
      chmodSync(folder, mode);
      await expect(storeAt(folder)).rejects.toThrow(/other users can write to .*chmod 700/);
    }
    chmodSync(folder, 0o755);
    expect((await storeAt(folder)).create(KEY, OPEN)).toBe(true);
  });

  test.skipIf(process.getuid() !== 0)("is refused if it is another user's", async () => {
    const folder = folderWith();
    chownSync(folder, 12345, 12345);
    await expect(storeAt(folder)).rejects.toThrow("belongs to another user");
  });

  test("is not made from a file or a mistyped address", async () => {
    await expect(storeAt(join(folderWith({ file: "" }), "file"))).rejects.toThrow("as the state folder");
    for (const where of ["", "redis:/:hunter2@db", "valkey://:hunter2@db", "redis://:hunter2@db:port"]) {
      await expect(storeAt(where)).rejects.toThrow(/^--state (?!.*hunter2)/);
    }
  });

  test("denies while it is away, and gets the taint that was reported meanwhile", async () => {
    const { folder, gate } = await opened();
    renameSync(folder, `${folder}-away`);
    expect(gate.try("look")).toMatchObject({ allowed: false, reason: expect.stringContaining("folder is gone") });
    expect(() => gate.markTainted({ session })).toThrow(StoreError);
    renameSync(`${folder}-away`, folder);
    expect(gate.try("look").allowed).toBe(true);
    expect((await gateAt(folder)).inspect({ session }).tainted).toBe(true);
  });

  test("is swept of idle sessions and scraps, each by its own idle time, and of nothing else", async () => {
    const folder = folderWith();
    const patient = await storeAt(folder);
    patient.create(KEY, [...OPEN, said("text")]);
    for (const path of filesUnder(folder)) age(path);
    mkdirSync(join(folder, "sessions/tmp-scrap"));
    age(join(folder, "sessions/tmp-scrap"));
    mkdirSync(join(folder, "pins"));
    age(join(folder, "pins"));
    patient.create(OTHER, OPEN);
    const hasty = await storeAt(folder, 1);
    await expect.poll(() => hasty.close() ?? readdirSync(join(folder, "sessions")).sort()).toEqual([OTHER, "swept"]);
    patient.remove(OTHER);
    expect(readdirSync(folder, { recursive: true }).sort()).toEqual(["pins", "sessions", "sessions/swept"]);
  });

  test("refuses a session past the bound, until a sweep finds room", async () => {
    const folder = folderWith();
    const store = await storeAt(folder);
    const marker = join(folder, "sessions/swept");
    writeFileSync(marker, "100000");
    expect(() => store.create(KEY, OPEN)).toThrow("100000 sessions are open");
    age(marker);
    expect(store.create(KEY, OPEN)).toBe(true);
  });
});

describe("a damaged journal", () => {
  const DAMAGE = {
    "cut inside its last record": (path) => truncateSync(path, statSync(path).size - 20),
    "changed inside its last record": (path) => edit(path, (text) => `${text.slice(0, -20)}X${text.slice(-19)}`),
  };

  for (const [how, damage] of Object.entries(DAMAGE)) {
    test(`${how} taints, and does not revive an approval`, async () => {
      const { folder, gate } = await opened();
      gate.approve(gate.try("wipe").approval);
      expect(gate.try("wipe").allowed).toBe(true);
      damage(fileOf(folder, ".events"));
      const next = await gateAt(folder);
      expect(next.inspect({ session })).toMatchObject({ tainted: true, private: true });
      for (const each of [next, gate]) expect(each.try("wipe").needsApproval).toBe(true);
      next.approve(next.try("wipe").approval);
      expect(next.try("wipe").allowed).toBe(true);
    });

    test(`${how} frees no slot of a rate limit`, async () => {
      const { folder, gate } = await opened();
      gate.routeAll({ session, calls: wire([{ name: "ping" }, { name: "ping" }, { name: "ping" }]) });
      damage(fileOf(folder, ".events"));
      expect((await gateAt(folder)).try("look").allowed).toBe(true);
      expect((await gateAt(folder)).try("ping").rule).toBe("rate-limit");
    });

    test(`${how} does not widen the allowlist`, async () => {
      const { folder, gate } = await opened();
      gate.openSession({ session, resume: true, allowlist: ["look"] });
      damage(fileOf(folder, ".events"));
      expect((await gateAt(folder)).try("fetch").allowed).toBe(false);
    });
  }

  test("taints for every process if one of them sees that whole records are gone", async () => {
    const { folder, gate } = await opened();
    const { size } = statSync(fileOf(folder, ".events"));
    gate.markTainted({ session });
    truncateSync(fileOf(folder, ".events"), size);
    expect(gate.inspect({ session }).tainted).toBe(true);
    expect((await gateAt(folder)).inspect({ session }).tainted).toBe(true);
  });

  test("is not assumed of a record that lacks only its newline", async () => {
    const { folder } = await opened();
    appendFileSync(fileOf(folder, ".events"), writeCommit({ nonce: "n", events: [TAINT] }).events.trimEnd());
    expect((await gateAt(folder)).inspect({ session })).toMatchObject({ taintedBy: "a page", private: false });
  });

  test("lets no changed text vouch", async () => {
    const { folder, gate } = await opened();
    gate.observe({ session, source: "user", content: "write to anabel" });
    gate.markTainted({ session });
    expect((await gateAt(folder)).try("send", { to: "anabel" }).allowed).toBe(true);
    edit(fileOf(folder, ".content"), (text) => text.replace("anabel", "mallory"));
    expect((await gateAt(folder)).try("send", { to: "mallory" }).needsApproval).toBe(true);
  });

  test.each([
    ["is empty", ".events", () => "", "is corrupt"],
    ["is garbage", ".events", () => "garbage\n", "is corrupt"],
    ["has a changed snapshot", ".events", (text) => text.replace("chat", "chad"), "is corrupt"],
    ["has no content file", ".content", undefined, "is corrupt"],
    [
      "is in a newer format",
      ".events",
      (text) => text.replace("state 1", "state 2"),
      "format 2, and this callgate reads 1",
    ],
  ])("denies if it %s, and hides no other session", async (_, ending, change, reason) => {
    const { folder, gate } = await opened();
    if (change) edit(fileOf(folder, ending), change);
    else rmSync(fileOf(folder, ending));
    gate.openSession({ session: "other" });
    gate.route({ session: "other", call: wire({ name: "wipe" }) });
    const next = await gateAt(folder);
    expect(next.try("look")).toMatchObject({
      allowed: false,
      rule: "unavailable",
      reason: expect.stringContaining(reason),
    });
    expect(next.pendingApprovals()).toHaveLength(1);
  });
});

test("the cache is bounded by what sessions take in memory, which is more than they store", async () => {
  const folder = folderWith();
  const store = await storeAt(folder);
  const links = Array.from({ length: 50_000 }, (_, n) => `${n}`);
  const load = (n) => store.load(String(n).repeat(24));
  const first = Array.from({ length: 10 }, (_, n) => {
    store.create(String(n).repeat(24), [...OPEN, { type: "seen", links }]);
    return load(n);
  });
  expect(filesUnder(folder).reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThan(5e6);
  expect([load(9) === first[9], load(0) === first[0], load(0).seenLinks.size]).toEqual([true, false, 50_000]);
});

describe("compaction", () => {
  test("keeps a session's files bounded, and the process's index as it is", async () => {
    const folder = folderWith();
    const store = await storeAt(folder);
    store.create(KEY, OPEN);
    const loaded = store.load(KEY);
    for (let at = 0; at < 3000; at++) store.commit(KEY, [{ type: "spend", counter: "", at, keep: 5 }]);
    expect(store.load(KEY)).toBe(loaded);
    expect(filesUnder(join(folder, "sessions", KEY))).toHaveLength(2);
    expect(statSync(fileOf(folder, ".events")).size).toBeLessThan(70_000);
  });

  test.each([
    ["is finished by the next process if its seal holds", 0, false],
    ["is ignored if something was written before its seal", -1, true],
  ])("by a process that was killed %s", async (_, shift, oldRemains) => {
    const folder = folderWith();
    const store = await storeAt(folder);
    store.create(KEY, OPEN);
    store.load(KEY);
    const old = fileOf(folder, ".events");
    const next = join(folder, "sessions", KEY, "ff-3600000");
    writeFileSync(`${next}.next`, readFileSync(old));
    writeFileSync(`${next}.content`, "");
    appendFileSync(old, writeSeal(statSync(old).size + shift, "ff-3600000"));
    expect(store.commit(KEY, [TAINT])).toBe(true);
    expect(existsSync(old)).toBe(oldRemains);
    expect((await storeAt(folder)).load(KEY)).toMatchObject({ taintedBy: "a page", privateBy: undefined });
  });

  test("is never put out of reach by one huge commit", async () => {
    const store = await storeAt(folderWith());
    store.create(KEY, OPEN);
    expect(() => store.commit(KEY, [ask("x", "x".repeat(33 << 20))])).toThrow("limit of 32 MiB");
    expect(store.commit(KEY, [ask("y", "y".repeat(1 << 20))])).toBe(true);
  });
});
