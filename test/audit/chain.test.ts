import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openAuditLog } from "../../src/audit/log.ts";
import { verify } from "../../src/audit/verify.ts";
import { sha256 } from "../../src/core/hash.ts";
import { canonicalJson } from "../../src/core/json/write.ts";
import { folderWith } from "../support/daemon.ts";
import { wire } from "../support/gate.ts";
import { decided, linesIn, newPath, recordsIn, write } from "./support.ts";

const whole = (records) => ({ records, fault: undefined });
const save = (path, lines) => writeFileSync(path, lines.map((line) => `${line}\n`).join(""));
const NO_SUCH_PROCESS = 2 ** 30;

/** Leaves the baton as a writer would that stopped just after it had taken it at `head`. */
function abandonBaton(path, head, pid = NO_SUCH_PROCESS) {
  const folder = join(dirname(path), ".audit.jsonl.head");
  renameSync(join(folder, readdirSync(folder)[0]), join(folder, `${head}.${pid}.x`));
}

describe("a record", () => {
  test("is written with the others of its run, before their promise settles, to a private file", async () => {
    const path = newPath();
    const log = openAuditLog(path);
    const first = log.append(decided());
    expect(log.append(decided())).toBe(first);
    await first;
    expect(linesIn(path)).toHaveLength(2);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  test("holds the hash of its arguments' canonical JSON", async () => {
    const path = newPath();
    const log = openAuditLog(path);
    const key = fc.oneof(fc.constantFrom("a", "b", "10", "9"), fc.string({ unit: "binary" }));
    const calls = await fc.sample(fc.dictionary(key, fc.oneof(fc.string(), fc.jsonValue()), { maxKeys: 2 }));
    await Promise.all(calls.map((args) => log.append(decided("look", args))));
    expect(recordsIn(path).map(({ args }) => args)).toEqual(calls.map((args) => sha256(canonicalJson(wire(args)))));
    expect(await verify([path])).toMatchObject(whole(calls.length));
  });

  test("holds only plain names, and a bounded number of them", async () => {
    const path = newPath();
    const keys = [
      '"}\n',
      `ghp_${"a1B2".repeat(9)}`,
      "hash",
      ...Array.from({ length: 97 }, (_, n) => `${n}`.padStart(128, "k")),
    ];
    const args = Object.fromEntries(keys.map((key) => [key, 1]));
    await openAuditLog(path).append(decided("send it to\u202e", args, undefined, "ana@example.com"));
    const [record] = recordsIn(path);
    for (const name of [record.tool, record.session, ...record.keys.slice(0, 2)])
      expect(name).toMatch(/^#[0-9a-f]{16}$/);
    expect([record.keys[2], record.keys.length, record.moreKeys]).toEqual(["hash", 32, 68]);
    expect(await verify([await write(path, 1)])).toMatchObject(whole(2));
  });
});

describe("the chain stays whole", () => {
  test("across restarts, large runs, and writers that take turns by different names", async () => {
    const path = await write(newPath(), 2500);
    const link = join(folderWith(), "link");
    symlinkSync(path, link);
    const writers = [openAuditLog(path), openAuditLog(link)];
    for (let turn = 0; turn < 6; turn++) await write(path, 2, writers[turn % 2]);
    expect(await verify([path])).toEqual({ ...whole(2512), head: recordsIn(path).at(-1).hash, notes: [] });
    expect(readdirSync(dirname(link))).toEqual(["link"]);
  });

  const copyTruncate = (from, to) => copyFileSync(from, to) ?? truncateSync(from);
  for (const [how, rotate] of Object.entries({ rename: renameSync, copytruncate: copyTruncate })) {
    test.each(["within a run", "between runs"])(`across rotation by ${how}, %s`, async (when) => {
      const path = newPath();
      const log = when === "within a run" ? openAuditLog(path) : undefined;
      for (const old of [2, 1]) rotate(await write(path, 3, log), `${path}.${old}`);
      await write(path, 3, log);
      writeFileSync(`${path}.2.gz`, gzipSync(readFileSync(`${path}.2`)));
      expect(await verify([`${path}.2.gz`, `${path}.1`, path])).toMatchObject({ ...whole(9), notes: [] });
      expect(await verify([path])).toMatchObject({ ...whole(3), notes: [expect.stringContaining("an earlier file")] });
      expect((await verify([`${path}.2`, path])).fault).toContain("line 1: does not continue");
      expect((await verify([path, `${path}.1`])).fault).toContain("oldest first");
      save(`${path}.1`, linesIn(`${path}.1`).slice(0, -1));
      expect((await verify([`${path}.1`, path])).fault).toContain("line 1: does not continue");
    });
  }

  test.each([0, 2])("wherever a kill tears the line after %i records", async (before) => {
    const text = readFileSync(await write(newPath(), before + 1), "utf8");
    const start = text.lastIndexOf("\n", text.length - 2) + 1;
    const path = newPath();
    for (let cut = start + 1; cut < text.length; cut += cut < start + 12 || cut > text.length - 90 ? 1 : 10) {
      writeFileSync(path, text.slice(0, cut));
      const kept = cut === text.length - 1 ? before + 1 : before;
      expect(await verify([path])).toMatchObject(whole(kept));
      expect(await verify([await write(path, 1)])).toMatchObject(whole(kept + 1));
      expect(recordsIn(path).at(-1).tornBytes).toBe(kept > before ? undefined : cut - start);
    }
  });

  test.each([
    ["is dead", NO_SUCH_PROCESS],
    ["stands still", process.pid],
  ])("when the writer whose turn it is %s", async (_, pid) => {
    const path = await write(newPath(), 3);
    abandonBaton(path, recordsIn(path)[0].hash, pid);
    expect(await verify([await write(path, 1)])).toMatchObject({ ...whole(4), notes: [] });
  });

  test("when the log is rotated right after a kill", async () => {
    const path = await write(newPath(), 3);
    abandonBaton(path, recordsIn(path)[0].hash);
    renameSync(path, `${path}.1`);
    expect(await verify([`${path}.1`, await write(path, 1)])).toMatchObject(whole(4));
  });

  test("in a copy that Windows saved", async () => {
    const path = await write(newPath(), 3);
    writeFileSync(path, `\ufeff${readFileSync(path, "utf8").replaceAll("\n", "\r\n")}`);
    expect(await verify([await write(path, 1)])).toMatchObject(whole(4));
  });
});

describe("verify names the first bad record", () => {
  test.each([
    ["an edit", (lines) => lines.with(2, lines[2].replace('"allow"', '"deny"')), 3],
    ["an edit of the last", (lines) => lines.with(4, lines[4].replace("look", "took")), 5],
    ["a deletion", (lines) => lines.toSpliced(2, 1), 3],
    ["a deletion of the first", (lines) => lines.slice(1), 1],
    ["a repeat", (lines) => lines.toSpliced(2, 0, lines[1]), 3],
    ["a repeat of the first", (lines) => lines.toSpliced(1, 0, lines[0]), 2],
    ["an inserted half record", (lines) => lines.toSpliced(2, 0, lines[2].slice(0, 50)), 3],
    ["a line of any length", (lines) => lines.toSpliced(2, 0, "x".repeat(1 << 20)), 3],
    ["a swap", (lines) => lines.with(1, lines[2]).with(2, lines[1]), 2],
  ])("after %s, and still does once more is written", async (_, change, line) => {
    const path = await write(newPath(), 5);
    save(path, change(linesIn(path)));
    expect((await verify([path])).fault).toContain(`${path}: line ${line}: `);
    expect((await verify([await write(path, 1)])).fault).toContain(`${path}: line ${line}: `);
  });

  test("after a change to any one byte", async () => {
    const path = await write(newPath(), 2);
    const bytes = readFileSync(path);
    for (let at = 0; at < bytes.length; at++) {
      writeFileSync(path, bytes.with(at, bytes[at] ^ 1));
      expect((await verify([path])).fault, `byte ${at}`).toBeDefined();
    }
  });

  test("and, given a head, finds truncation but not growth", async () => {
    const path = await write(newPath(), 3);
    const { head } = await verify([path]);
    expect(await verify([await write(path, 1)], head)).toMatchObject(whole(4));
    for (const kept of [2, 0]) {
      save(path, linesIn(path).slice(0, kept));
      expect((await verify([path], head)).fault).toContain("cut short");
    }
  });

  test("and refuses a newer format", async () => {
    const path = await write(newPath(), 1);
    save(path, [linesIn(path)[0].replace('"format":1', '"format":2')]);
    expect((await verify([path])).fault).toContain("format 2, and this callgate reads 1");
  });
});

describe("a write", () => {
  test("fails while the folder is missing, and works once it is there", async () => {
    const path = join(folderWith(), "later", "audit.jsonl");
    const log = openAuditLog(path);
    await expect(log.append(decided())).rejects.toThrow("the audit log cannot be written: its folder does not exist");
    mkdirSync(dirname(path));
    expect(await verify([await write(path, 1, log)])).toMatchObject(whole(1));
  });

  test.each(["version: 1\n", '{"version":1}'])("leaves alone a file that is no log: %j", async (text) => {
    const path = newPath();
    writeFileSync(path, text);
    await expect(write(path, 1)).rejects.toThrow("not an audit log");
    expect(readFileSync(path, "utf8")).toBe(text);
  });

  test("goes on after a stray line, which verify reports", async () => {
    const path = await write(newPath(), 1);
    appendFileSync(path, "stray");
    expect((await verify([await write(path, 1)])).fault).toContain("line 2: is not an audit record");
    save(path, linesIn(path).toSpliced(1, 1));
    expect(await verify([path])).toMatchObject(whole(2));
  });
});
