import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callgate, deno, folderWith, NODE } from "../support/daemon.ts";
import { agentOf, NO_TERMINAL, newKey, office, TOKEN } from "./support.ts";

const MENU = "[q]uit? ";
const YES_OR_NO = "[y/N] ";

describe("without a terminal", () => {
  test("approving and the page refuse, whatever is on stdin", async () => {
    const { agent, cwd } = await office();
    const id = await agent.ask("wipe");
    for (const action of [[], ["approve", id], ["page"]]) {
      const result = callgate(["approvals", ...action, "--state", "state"], { cwd, input: "a\ny\n" });
      expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("person at a terminal") });
    }
    expect(await agent.states()).toEqual(["pending"]);
  });

  test("list shows the pending calls, with credentials masked", async () => {
    const { agent, shell } = await office();
    expect([shell("list").stdout, shell("list", "--json").stdout]).toEqual(["No calls are waiting.\n", "[]\n"]);
    const { approval, rule } = await agent.route("wipe", { key: TOKEN });
    expect(JSON.parse(shell("list", "--json").stdout)).toEqual([{ ...approval, rule, session: "s", tool: "wipe" }]);
    expect(shell("list").stdout).toContain('Run wipe\n  key: "[a GitHub token]"\nWhy: ');
    expect(shell("list").stdout).toContain(approval.id);
  });

  test("reject takes the start of an id, and a whole one takes back a yes", async () => {
    const { agent, shell } = await office();
    const [first, second] = [await agent.ask("wipe"), await agent.ask("burn")];
    await agent.call("approve", { id: second });
    expect(shell("reject", first.slice(0, 8)).stdout).toBe("Rejected.\n");
    expect(shell("reject", second).stdout).toBe("Rejected.\n");
    expect(await agent.states()).toEqual(["rejected", "rejected"]);
    expect(shell("reject", first)).toMatchObject({ status: 1, stderr: expect.stringContaining("already rejected") });
  });

  test.runIf(process.platform === "linux")("the state is the user's state folder unless one is named", async () => {
    const cwd = folderWith();
    const agent = await agentOf(undefined, { args: ["--state", join(cwd, "callgate")] });
    const id = await agent.ask("wipe");
    expect(callgate(["approvals", "list"], { cwd, env: { XDG_STATE_HOME: cwd } }).stdout).toContain(id);
  });

  test("a policy that needs an MCP server's definitions does not get in the way", async () => {
    const { shell, cwd } = await office();
    const policy = "version: 1\ntools: { send: { effect: write, whenTainted: { allowIf: { to: user } } } }";
    writeFileSync(join(cwd, "callgate.yaml"), policy);
    expect(shell("list").status).toBe(0);
  });

  test.each([
    [["aprove", "x"], "did you mean `approve`"],
    [["reject"], "approvals reject ID"],
    [["reject", ""], "approvals reject ID"],
    [["list", "x"], "unexpected `x`"],
    [["list", "--port", "1"], "unknown flag --port"],
    [["list", "--policy", "none.yaml"], "no such file"],
    [["sign"], "--key FILE --id ID"],
  ])("%j is refused with its cause", (args, cause) => {
    const result = callgate(["approvals", ...args], { cwd: folderWith() });
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
  });
});

describe.skipIf(NO_TERMINAL)("in a terminal", () => {
  test.each([
    ["Node", NODE],
    ["Deno", deno("--allow-all")],
  ])("calls are approved, rejected and skipped as they arrive, on %s", async (_, runtime) => {
    const { agent, terminal } = await office();
    const person = terminal([], { runtime });
    await person.sees("Waiting for calls");
    for (const [n, keys] of ["a", "Reject", "s", "q"].entries()) {
      await agent.ask("wipe", { n });
      expect(await person.sees(MENU)).toContain(`Run wipe\n  n: ${n}\n`);
      person.type(`${keys}\r`);
    }
    expect(await person.status()).toBe(0);
    const verdicts = await Promise.all([0, 1, 2, 3].map((n) => agent.verdict("wipe", { n }, { dryRun: true })));
    expect(verdicts).toEqual(["allow", "ask", "ask", "ask"]);
    expect(await agent.states()).toEqual(["rejected", "approved", "pending", "pending"]);
  });

  test("keys typed before a call was shown do not answer it", async () => {
    const { agent, terminal } = await office();
    const person = terminal();
    await person.sees("Waiting for calls");
    person.type("a\ra");
    await person.sees("a\na");
    await agent.ask("wipe", { n: 1 });
    await agent.ask("wipe", { n: 2 });
    await person.sees(MENU);
    person.type("\r");
    expect(await person.sees(MENU)).not.toContain("Approved");
    person.type("a\ra\r");
    expect(await person.sees(MENU)).toContain("n: 2");
    person.type("\u0003");
    expect(await person.status()).toBe(0);
    expect(await agent.states()).toEqual(["approved", "pending"]);
  });

  test("a yes goes to the call on the screen, not to one that took its place", async () => {
    const { agent, terminal } = await office();
    const id = await agent.ask("wipe");
    const person = terminal();
    await person.sees(MENU);
    await agent.call("reject", { id });
    await agent.ask("burn");
    person.type("a\r");
    expect(await person.sees(MENU)).toMatch(/Failed: the approval is already rejected\n\nRun burn/);
    expect(await agent.states()).toEqual(["rejected", "pending"]);
  });

  test.each([
    ["y\r", 0, "allow"],
    ["\r", 1, "ask"],
    ["\u0004", 1, "ask"],
  ])("approve ID shows the call and asks: %j", async (keys, status, verdict) => {
    const { agent, terminal } = await office();
    const person = terminal(["approve", (await agent.ask("wipe", { text: "\u001b[8m\u202e" })).slice(0, 6)]);
    expect(await person.sees(YES_OR_NO)).toContain(String.raw`text: "\u001b[8m\u{202e}"`);
    person.type(keys);
    expect(await person.status()).toBe(status);
    expect(await agent.verdict("wipe", { text: "\u001b[8m\u202e" })).toBe(verdict);
  });

  test.each(["< /dev/null", "> out"])("half a terminal is not enough: %s", async (redirect) => {
    const { terminal } = await office();
    const person = terminal(["page"], { redirect });
    expect(await person.status()).toBe(1);
    expect(person.text()).toContain("person at a terminal");
  });

  test("a long value does not push the recipient off the screen", async () => {
    const { agent, terminal } = await office();
    await agent.call("markTainted", { session: "s" });
    await agent.ask("send_email", { to: "eve@example.com", body: " ".repeat(20_000) });
    const lastScreen = (await terminal([], { rows: 12 }).sees(MENU)).split("\n").slice(-12).join("\n");
    expect(lastScreen).toMatch(
      /This call does not fit.*\nRun send_email\n {2}to \[no trusted source\]: "eve@example.com"/,
    );
    expect(lastScreen).toMatch(/body \[no trusted source\]: " +\.\.\. \(\d+ more\)/);
  });

  test("an answer is audited, without its values", async () => {
    const { agent, terminal, cwd } = await office();
    const person = terminal(["approve", await agent.ask("wipe", { path: "ledger" }), "--audit", "audit.jsonl"]);
    await person.sees(YES_OR_NO);
    person.type("y\r");
    expect(await person.status()).toBe(0);
    const log = readFileSync(join(cwd, "audit.jsonl"), "utf8");
    expect(JSON.parse(log)).toMatchObject({ event: "approval", session: "s", tool: "wipe" });
    expect(log).not.toContain("ledger");
  });

  test("under `approvers`, a yes counts only with the key, though this command has no policy", async () => {
    const { file, policy } = newKey();
    const { agent, terminal } = await office(policy);
    for (const [flags, verdict] of [
      [[], "ask"],
      [["--key", newKey().file], "ask"],
      [["--key", file], "allow"],
    ]) {
      const person = terminal(["approve", await agent.ask("wipe"), ...flags]);
      await person.sees(YES_OR_NO);
      person.type("y\r");
      await person.status();
      expect(await agent.verdict("wipe")).toBe(verdict);
    }
    await terminal(["--policy", join(agent.cwd, "callgate.yaml")]).sees("give it with --key");
  });
});
