import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { askingOnce, checkPath, resolvePath } from "../../src/core/guards/path.ts";
import { realFiles } from "../../src/outbound/files.ts";
import { gateOf } from "../support/gate.ts";
import { casesFor, outcome } from "./cases.ts";

const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "callgate-path-")));
const root = join(top, "a/b/root");
const outside = join(top, "a/b/outside");
for (const folder of [`${root}/sub/deep`, `${root}-other`, outside]) fs.mkdirSync(folder, { recursive: true });
for (const file of ["notes.txt", "sub/a.txt", ".env"]) fs.writeFileSync(join(root, file), "");
const LINKS = {
  in: "sub",
  down: "sub/deep",
  out: outside,
  chain: "in/../out",
  dangling: "../outside/missing",
  soon: "sub/missing",
  loop: "loop",
  alias: ".env",
  "cle\u0301": outside,
  "../outside/back": root,
  "../door": "root",
};
for (const [name, target] of Object.entries(LINKS)) fs.symlinkSync(target, join(root, name));
afterAll(() => fs.rmSync(top, { recursive: true }));

const judge = (value, lists = {}, files = realFiles) =>
  outcome(checkPath(value, { roots: [root], except: [], ...lists }, files));

test.each(casesFor("path"))("$expect: $why", ({ value, expect: expected }) => {
  expect(judge(value.replace("{ROOT}", root)) === "allow").toBe(expected === "allow");
});

describe.each(
  Object.entries({
    allow: [
      ".",
      "sub/",
      "soon",
      "out/back/notes.txt",
      "../root/new",
      "notes.txt/x",
      "sub/~a",
      "$id.tsx",
      "a%20b",
      "a\\b",
      "10:30.txt",
    ],
    ask: ["/", "chain/x", "down/../../x", "missing/../out/x", "..\\x", "out\\x", "%2e%2e/x", "..%2Fx"],
    deny: [
      "",
      "~",
      "~/x",
      "~root/x",
      "./~/x",
      "$HOME/x",
      "%APPDATA%\\x",
      "file:///etc/x",
      "C:\\x",
      " /etc/x",
      '"/etc/x"',
      "a\nb",
      "\ud800",
      "loop/x",
    ],
  }),
)("%s", (expected, values) => {
  test.each(values)("%j", (value) => expect(judge(value)).toBe(expected));
});

test("a name that is a link in its other Unicode form does not pass", () => {
  expect(judge("cl\u00e9/x")).not.toBe("allow");
});

test("a path past a limit is refused", () => {
  expect(["a/".repeat(25_000), "a/".repeat(200), "a".repeat(256)].map((value) => judge(value))).toEqual([
    "deny",
    "deny",
    "deny",
  ]);
});

test("a path past a limit is refused without a look at the disk", () => {
  const empty = { readLink: () => undefined, storedName: () => undefined };
  const values = [`${"a".repeat(250)}/`.repeat(17), "a".repeat(256), "a".repeat(255)];
  expect(values.map((value) => judge(value, {}, empty))).toEqual(["deny", "deny", "allow"]);
  expect(resolvePath("a".repeat(256), root, empty)).toBeUndefined();
});

test("a glob holds only under its own root", () => {
  expect(judge("/b/key", { roots: ["/b", "/a/c"], except: ["b/key", "ey"] })).toBe("allow");
  expect(judge("/a/key", { roots: ["/a", "/bc"], except: ["ey"] })).toBe("allow");
});

test("roots may be links, several, the whole disk or none", () => {
  const door = join(top, "a/b/door");
  expect(judge(`${root}/notes.txt`, { roots: [door] })).toBe("allow");
  expect(judge(".env", { roots: [door], except: [".env"] })).toBe("ask");
  expect(judge("out/x", { roots: [`${root}/`, outside] })).toBe("allow");
  expect(judge(root, { roots: ["/"] })).toBe("allow");
  expect(judge(root, { roots: [] })).toBe("ask");
});

test.each([
  [".env", [".env", ".ENV", "alias", "sub/../.env", ".env/", ".e\u200cnv"], [".env.example", "sub/.env"]],
  ["**/.env*", [".env", "sub/.env.local", ".hidden/.env", "a\u2028b/.env"], ["env", "a.env"]],
  ["sub", ["sub", "sub/a.txt", "in/a.txt", "down/x"], ["subway", "."]],
  ["./sub/**", ["sub", "sub/deep/.x"], ["notes.txt"]],
  ["/sub/", ["sub/a.txt"], ["notes.txt"]],
  [`${root}/sub`, ["sub/a.txt"], ["notes.txt"]],
  ["in", ["in/a.txt"], ["notes.txt"]],
  ["*.{pem,key}", ["a.pem", ".b.KEY", "c.key/x"], ["a.pem.txt"]],
  ["caf\u00e9/secrets", ["CAFE\u0301/\u017fecrets/x"], ["cafe/secrets"]],
  ["app/(admin)/[id]", ["app/(admin)/[id]/page.tsx"], ["app/admin/x"]],
  ["key{1..3}", ["key2"], ["key4"]],
  ["[ab]-key", ["a-key"], ["c-key"]],
  ["!x", ["!x"], ["y"]],
])("except %s", (glob, kept, reachable) => {
  expect([...kept, ...reachable].filter((value) => judge(value, { except: [glob] }) !== "allow")).toEqual(kept);
});

test("resolvePath gives the kernel's reading", () => {
  expect(resolvePath("down/../new/x", root, realFiles)).toBe(`${root}/sub/new/x`);
  expect(resolvePath("dangling", root, realFiles)).toBe(`${outside}/missing`);
  expect(resolvePath("loop", root, realFiles)).toBeUndefined();
});

test("a folder that becomes a link is seen at the next check, and so is a root", () => {
  const folder = join(root, "turning");
  const lists = { roots: [folder], except: [] };
  const outcomes = () => [judge("turning/x"), outcome(checkPath(`${outside}/x`, lists, realFiles))];
  fs.mkdirSync(folder);
  expect(outcomes()).toEqual(["allow", "ask"]);
  fs.rmdirSync(folder);
  fs.symlinkSync(outside, folder);
  expect(outcomes()).toEqual(["ask", "allow"]);
});

test("a gate remembers nothing of the disk from one call to the next", () => {
  const folder = join(root, "changing");
  const paths = { type: "list", items: { type: "path", roots: [root] } };
  const gate = gateOf(JSON.stringify({ version: 1, tools: { read: { effect: "read", args: { paths } } } }));
  const read = () => gate.outcome("read", { paths: ["notes.txt", "changing/x"] });
  expect(read()).toBe("allow");
  fs.symlinkSync(outside, folder);
  expect(read()).toBe("deny path");
});

test("one check asks about each name once", () => {
  const asked = [];
  const files = { readLink: (path) => void asked.push(path), storedName: (path) => path };
  expect(judge("b/../c", { roots: ["/work/a", "/work/d"] }, askingOnce(files))).toBe("allow");
  expect(asked).toEqual(["/work", "/work/a", "/work/d", "/work/a/b", "/work/a/c"]);
});

describe("on other disks", () => {
  /** A disk that ignores case. */
  const disk = (names, links = {}) => ({
    readLink: (path) => links[path.toLowerCase()],
    storedName: (path) => names.find((name) => name.toLowerCase() === path.toLowerCase()),
  });

  test("case is ignored only where the disk ignores it", () => {
    expect(judge("/work/APP/x", { roots: ["/Work/App"] }, disk(["/Work/App"]))).toBe("allow");
    expect(judge("/work/APP/x", { roots: ["/Work/App"] }, disk([]))).toBe("ask");
  });

  test("a folder that cannot be read refuses", () => {
    const readLink = (path) => {
      if (path === "/work/locked/x") throw new Error("EACCES");
    };
    expect(judge("locked/x", { roots: ["/work"] }, { ...disk([]), readLink })).toBe("deny");
  });

  test("Windows is never asked about a share that is not a root's, as it would send credentials there", () => {
    const asked = [];
    const files = { ...disk([]), isWindows: true, readLink: (path) => void asked.push(path) };
    const roots = ["\\\\ours\\share\\work"];
    expect(judge("\\\\theirs\\share\\x", { roots }, files)).toBe("ask");
    expect(judge("\\\\ours\\share\\work\\x", { roots }, files)).toBe("allow");
    expect(asked.join()).not.toContain("theirs");
  });

  test("a backslash separates nothing outside Windows, and a root may lead to another drive on it", () => {
    const files = disk([], { "/work/a\\b": "/outside" });
    expect(judge("a\\b", { roots: ["/work"] }, files)).toBe("ask");
    const windows = { ...disk([], { "d:\\door": "C:\\Work" }), isWindows: true };
    expect(judge("D:\\door\\x", { roots: ["C:\\Work"] }, windows)).toBe("allow");
  });

  test("a link in /proc refuses, as it leads elsewhere for the tool", () => {
    const files = disk([], { "/proc/self": "7", "/proc/7/cwd": "/work" });
    expect(judge("/proc/self/cwd/x", { roots: ["/work"] }, files)).toBe("deny");
  });

  test.each(
    Object.entries({
      allow: ["sub\\a.txt", "c:/work/a.txt", "\\Work\\a.txt", "console.ts"],
      ask: ["..\\x", "D:\\Work\\x", "\\x", "out\\x", "\\\\server\\share\\x", "//server/share/x", ".ENV"],
      deny: [".env.", ".env::$DATA", "C:x", "sub\\NUL.txt", "\\\\.\\pipe\\x", "\\\\?\\C:\\Work\\x"],
    }),
  )("Windows, %s", (expected, values) => {
    const files = { ...disk(["C:\\Work"], { "c:\\work\\out": "D:\\Other" }), isWindows: true };
    expect(
      values.filter((value) => judge(value, { roots: ["C:\\Work"], except: [".env"] }, files) !== expected),
    ).toEqual([]);
  });
});

test("a path passes exactly when the real file system puts both of its readings inside", async () => {
  /** Where a write lands, or undefined if the kernel refuses it. */
  function landing(path) {
    const existed = fs.existsSync(path);
    try {
      if (!existed) fs.writeFileSync(path, "");
    } catch {
      return undefined;
    }
    const place = fs.realpathSync.native(path);
    if (!existed) fs.rmSync(place);
    return place;
  }
  const names = [
    "..",
    "..",
    ".",
    "sub",
    "deep",
    "root",
    "outside",
    "back",
    "new",
    "in",
    "down",
    "out",
    "chain",
    "dangling",
    "soon",
  ];
  const paths = fc
    .array(fc.constantFrom(...names), { minLength: 1, maxLength: 5 })
    // With at most three steps up, every write stays in the temporary folder.
    .filter((steps) => steps.filter((step) => step === "..").length <= 3)
    .map((steps) => steps.join("/"));
  await fc.assert(
    fc.property(paths, (value) => {
      const places = [landing(`${root}/${value}`), landing(resolve(root, value))];
      fc.pre(places.some(Boolean));
      const escapes = places.some((place) => place && place !== root && !`${dirname(place)}/`.startsWith(`${root}/`));
      if (places[0]) expect(resolvePath(value, root, realFiles)).toBe(places[0]);
      if (escapes || places.every(Boolean)) expect(judge(value)).toBe(escapes ? "ask" : "allow");
    }),
  );
});
