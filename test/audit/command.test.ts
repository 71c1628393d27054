import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openAuditLog } from "../../src/audit/log.ts";
import { denial } from "../../src/core/decision.ts";
import { sha256 } from "../../src/core/hash.ts";
import { POLICY } from "../store/support.ts";
import { callgate, daemon, deno, folderWith, NODE, RUNTIMES } from "../support/daemon.ts";
import { decided, newPath, recordsIn, write } from "./support.ts";

const audited = (path, flags = [], runtime = NODE) => daemon(POLICY, { args: ["--audit", path, ...flags], runtime });

describe("the daemon", () => {
  test.each([
    ["Node", NODE],
    ["Deno", deno("--allow-read", "--allow-env", "--allow-write")],
  ])("on %s logs each decision, taint and approval before its reply, and no value", async (_, runtime) => {
    const path = newPath();
    const gate = audited(path, [], runtime);
    const last = () => recordsIn(path).at(-1);
    const session = "chat";
    await gate.call("openSession", { session });
    await gate.call("markTainted", { session, source: "https://secret.example/", content: "secret page" });
    expect(last()).toMatchObject({
      event: "taint",
      source: sha256("https://secret.example/"),
      content: sha256("secret page"),
    });

    const { id } = (await gate.route("send", { to: "secret person" }, { session })).approval;
    const call = { session, tool: "send", keys: ["to"], args: sha256('{"to":"secret person"}'), approval: id };
    const always = { time: expect.stringMatching(/Z$/), policy: sha256(POLICY), hash: expect.any(String) };
    expect(last()).toEqual({ ...always, ...call, event: "decision", verdict: "ask", rule: "tainted-write" });
    await gate.call("approve", { id });
    expect(last()).toEqual({ ...always, ...call, event: "approval", state: "approved" });
    await gate.route("send", { to: "secret person" }, { session, dryRun: true });
    expect(last()).toMatchObject({ verdict: "allow", dryRun: true, args: call.args });
    await gate.call("route", { call: "secret nonsense" });
    expect(last()).toMatchObject({ verdict: "deny", rule: "malformed-call" });
    await gate.route("fetch");
    expect(last().event).toBe("taint");

    expect(readFileSync(path, "utf8")).not.toContain("secret");
    expect(callgate(["audit", "verify", path]).stdout).toBe(`the chain is whole: 7 records\nhead ${last().hash}\n`);
  });

  test("in report-only mode lets a refused call pass and logs what would have been", async () => {
    const path = newPath();
    const gate = audited(path, ["--report-only"]);
    expect(await gate.route("wipe")).toMatchObject({ allowed: true, wouldBe: "ask" });
    expect(recordsIn(path)[0]).toMatchObject({ verdict: "allow", wouldBe: "ask", rule: "destructive" });
    expect(callgate(["audit", "show", path, "--verdict", "ask"]).stdout).toContain("would ask   wipe()  [destructive]");
  });

  test.each([[[]], [["--report-only"]]])("with %j denies while the log's folder is missing", async (flags) => {
    const folder = join(folderWith(), "logs");
    const gate = audited(join(folder, "audit.jsonl"), flags);
    expect(await gate.route("look")).toMatchObject({ allowed: false, rule: "unavailable" });
    expect((await gate.request("markTainted", {})).error.message).toContain("audit log");
    mkdirSync(folder);
    expect((await gate.route("look")).allowed).toBe(true);
    expect((await gate.call("inspect", {})).tainted).toBe(true);
  });

  test.skipIf(!existsSync("/dev/full"))("denies on /dev/full, and grants no approval that it cannot log", async () => {
    const path = newPath();
    const gate = audited(path);
    const { id } = (await gate.route("wipe")).approval;
    rmSync(path);
    symlinkSync("/dev/full", path);
    expect((await gate.route("look")).rule).toBe("unavailable");
    expect((await gate.request("approve", { id })).error.message).toContain("audit log");
    rmSync(path);
    expect((await gate.route("wipe")).approval.id).toBe(id);
    await gate.call("approve", { id });
    expect((await gate.route("wipe")).allowed).toBe(true);
  });

  test("leaves no record of a write that outgrew the room for it", async () => {
    const path = newPath();
    const gate = audited(path, [], ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", ...NODE]);
    expect((await gate.route("look")).allowed).toBe(true);
    const { decisions } = await gate.call("routeAll", { calls: Array(100).fill({ name: "look" }) });
    expect(new Set(decisions.map(({ rule }) => rule))).toEqual(new Set(["unavailable"]));
    expect((await gate.route("look")).allowed).toBe(true);
    expect(callgate(["audit", "verify", path]).stdout).toContain("whole: 2 records");
  });
});

describe("audit verify", () => {
  test.each(RUNTIMES)("on %s exits 0 only for a whole chain", async (_, runtime) => {
    const path = await write(newPath(), 2);
    const run = (...flags) => callgate(["audit", "verify", path, ...flags], { runtime });
    expect(run("--head", recordsIn(path)[1].hash).status).toBe(0);
    expect(run("--head", "1".repeat(64))).toMatchObject({ status: 1, stderr: expect.stringContaining("cut short") });
    appendFileSync(path, "stray\n");
    expect(run()).toMatchObject({ status: 1, stderr: `callgate: ${path}: line 3: is not an audit record\n` });
  });

  test.each([
    [["verfy"], "did you mean"],
    [["verify"], "name the log's file"],
    [["verify", "missing"], "missing: no such file"],
    [["show", "."], "is a folder"],
    [["verify", "x", "--head", "abc"], "64 hex digits"],
    [["show", "x", "--verdict", "denied"], "allow, ask or deny"],
    [["show", "x", "--since", "5"], "--since takes"],
  ])("%j names its fault", (args, message) => {
    expect(callgate(["audit", ...args], { cwd: folderWith() })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(message),
    });
  });
});

describe("audit show", () => {
  async function sample() {
    const path = newPath();
    const log = openAuditLog(path);
    log.append(decided("look", { q: 1 }));
    log.append(decided("fetch", {}, denial("path", "")));
    log.append(decided("fetch", {}, denial("url", ""), "ana's chat"));
    await log.append(decided("send", {}, denial("url", "")));
    return { path, show: (...flags) => callgate(["audit", "show", path, ...flags]) };
  }

  test("prints records, then the rules that fire most", async () => {
    const { show } = await sample();
    const { stdout } = show();
    expect(stdout).toContain("Z  chat  allow       look(q)\n");
    expect(stdout).toContain("records: 4 (allow 1, ask 0, deny 3,");
    expect(stdout).toMatch(/0 +2 {2}url\n +0 +1 {2}path\n$/);
    expect(JSON.parse(show("--summary", "--json").stdout).rules[0]).toEqual({ rule: "url", ask: 0, deny: 2 });
  });

  test.each([
    [["--session", "ana's chat"], ["fetch"]],
    [["--tool", "fetch", "--rule", "url"], ["fetch"]],
    [["--verdict", "allow"], ["look"]],
    [
      ["--since", "1h", "--rule", "url"],
      ["fetch", "send"],
    ],
    [["--since", "2999-01-01"], []],
  ])("filters by %j", async (flags, tools) => {
    const { stdout } = (await sample()).show("--json", ...flags);
    expect(
      stdout
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line).tool),
    ).toEqual(tools);
  });

  test("prints an edited log as text, and says what it left out", async () => {
    const { path, show } = await sample();
    const edited = {
      time: "\u001b[2J",
      event: "decision",
      verdict: "deny",
      rule: "\u202e",
      tool: { toString: "\u009b" },
    };
    appendFileSync(path, `${JSON.stringify(edited)}\nnull\n`);
    for (const { stdout, stderr, status } of [show(), show("--json")]) {
      expect(stdout).toMatch(/^[ -~\n]+$/);
      expect(stdout).toContain("202e");
      expect([status, stderr]).toEqual([1, expect.stringContaining("line 6: is not an audit record")]);
    }
  });
});
