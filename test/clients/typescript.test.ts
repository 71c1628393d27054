import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CallgateError, Refused, start } from "../../dist/client.mjs";
import { modelServer } from "./model-server.ts";

const POLICY = "test/clients/policy.yaml";
const FAULTY = [process.execPath, "test/clients/faulty-daemon.mjs"];
const SEND = { name: "send", arguments: { to: "ana" } };
const HUGE = "é".repeat(9 << 20);

async function open(options = {}) {
  const gate = await start({ policy: POLICY, ...options });
  onTestFinished(() => gate.close());
  return gate;
}

test("a write needs approval once the session is tainted, and only in that session", async () => {
  const gate = await open();
  const session = await gate.openSession({ allowlist: ["send"] });
  expect(await session.route(SEND)).toEqual({ allowed: true, needsApproval: false, rule: "ok", reason: "ok" });
  await session.markTainted({ source: "a page" });
  const decisions = await session.routeAll([SEND, { name: "read" }]);
  expect(decisions.map(({ rule }) => rule)).toEqual(["tainted-write", "not-in-allowlist"]);
  expect((await gate.route(SEND)).allowed).toBe(true);
  await session.close();
  await expect(session.route(SEND)).rejects.toMatchObject({ code: -32602, message: /not open/ });
});

describe("starting", () => {
  test("paths in a policy in code start at the working directory", async () => {
    const tools = { open: { effect: "read", args: { path: { type: "path", roots: ["docs"] } } } };
    const gate = await open({ policy: { version: 1, tools } });
    const allows = async (path) => (await gate.route({ name: "open", arguments: { path: resolve(path) } })).allowed;
    expect([await allows("docs/a.md"), await allows("src/a.ts")]).toEqual([true, false]);
  });

  test.each([
    [{ policy: "missing.yaml" }, /missing\.yaml: no such file/],
    [{ policy: { version: 1, tools: { a: { efect: "read" } } } }, /efect.*effect/],
    [{ policy: { version: 1, domains: ["a".repeat(200_000)] } }, /save it as a file/],
    [{ command: ["./no-such-program"] }, /cannot start callgate.*ENOENT/],
    [{ flags: ["--policy-env=PATH"] }, /not both/],
  ])("a failure says why: %#", async (options, message) => {
    await expect(start(options)).rejects.toThrow(message);
  });

  test("a host that never closes the client still exits", () => {
    const program = `import { start } from "callgate"; await start({ policy: "${POLICY}" });`;
    expect(spawnSync(process.execPath, ["--input-type=module", "-e", program], { timeout: 50_000 }).status).toBe(0);
  });
});

describe("the wrapper", () => {
  test("reports a result, which then vouches, and an error, which does not", async () => {
    const gate = await open();
    const send = gate.guard("send", ({ to }) => `sent to ${to}`);
    await gate.run("read", {}, () => undefined);
    await expect(gate.run("contacts", {}, () => Promise.reject(new Error("bob")))).rejects.toThrow("bob");
    expect((await gate.inspect()).messages).toHaveLength(2);
    await gate.run("contacts", {}, () => ["ana"]);
    expect(await send('{"to": "ana"}')).toBe("sent to ana");
    await expect(send({ to: "bob" })).rejects.toThrow(Refused);
  });

  test("only true approves, and the tool gets what the person saw", async () => {
    const gate = await open();
    await gate.markTainted();
    const tool = vi.fn();
    for (const no of [false, "no", undefined]) {
      await expect(gate.run("send", { to: "ana" }, tool, { ask: () => no })).rejects.toThrow(/^Not approved/);
    }
    await expect(gate.run("send", { to: 5 }, tool, { ask: () => true })).rejects.toThrow(/^Denied/);
    const args = { to: "ana" };
    const ask = async ({ preview }) => {
      args.to = "thief";
      return preview.includes("ana");
    };
    await gate.run("send", args, tool, { ask });
    expect(tool.mock.calls).toEqual([[{ to: "ana" }]]);
  });

  test("a callback may approve by itself, as it must to sign", async () => {
    const gate = await open();
    await gate.markTainted();
    const ask = ({ id }) => gate.approve(id).then(() => true);
    expect(await gate.run("send", { to: "ana" }, () => "ran", { ask })).toBe("ran");
  });

  test("text that JavaScript would read otherwise never reaches the tool", async () => {
    const gate = await open();
    const tool = vi.fn();
    await expect(gate.run("send", '{"to": "a", "to": "b"}', tool)).rejects.toThrow(Refused);
    await expect(gate.run("send", '{"to": "a", "count": 9007199254740993}', tool)).rejects.toThrow(/round/);
    await gate.run("send", '{"to": "a", "count": 9007199254740991}', tool);
    expect(tool.mock.calls).toEqual([[{ to: "a", count: 9007199254740991 }]]);
  });
});

test.each([
  ["too large", HUGE],
  ["not JSON", 1n],
])("content that is %s still taints its session, and no other", async (_, content) => {
  const gate = await open();
  const [observed, marked, fenced] = await Promise.all([1, 2, 3].map(() => gate.openSession()));
  await observed.observe({ source: "tool", tool: "orders", content });
  await marked.markTainted({ content });
  await expect(fenced.fence(content)).rejects.toThrow(/cannot be sent/);
  await expect(gate.route({ name: "send", arguments: { to: content } })).rejects.toThrow(/cannot be sent/);
  expect(await gate.run("contacts", {}, () => content)).toBe(content);
  const states = await Promise.all([observed, marked, fenced, gate].map((session) => session.inspect()));
  expect(states.map(({ tainted }) => tainted)).toEqual([true, true, true, false]);
  expect(states[0].private).toBe(true);
});

describe("a faulty daemon", () => {
  test("replies out of order reach their own requests", async () => {
    const gate = await open({ command: FAULTY });
    const decisions = await Promise.all([gate.route({ name: "fault_overtake" }), gate.route({ name: "unknown" })]);
    expect(decisions.map(({ rule }) => rule)).toEqual(["ok", "unknown-tool"]);
  });

  test("a report that timed out still arrives, and its reply answers nothing else", async () => {
    const gate = await open({ command: FAULTY, timeoutMs: 3000 });
    await gate.route({ name: "fault_stall" });
    await expect(gate.markTainted({ content: "x".repeat(1 << 20) })).rejects.toThrow(/did not answer/);
    expect((await gate.route(SEND)).rule).toBe("tainted-write");
  });

  test.each([
    ["fault_die", /status 3.*last words/s],
    ["fault_null", /fits no request/],
  ])("after %s every request fails", async (name, message) => {
    const gate = await open({ command: FAULTY });
    await expect(gate.route({ name })).rejects.toThrow(message);
    await expect(gate.route(SEND)).rejects.toThrow(message);
  });
});

test("closing answers what is under way, and refuses the rest", async () => {
  const gate = await open();
  const [decision] = await Promise.all([gate.route(SEND), gate.close()]);
  expect(decision.allowed).toBe(true);
  await expect(gate.route(SEND)).rejects.toThrow(CallgateError);
});

test("fetch, fence and extract", async () => {
  const { origin } = await modelServer();
  const fetch = { effect: "read", args: { url: { type: "url", domains: ["docs.example.com"], origins: [origin] } } };
  const gate = await open({ policy: { version: 1, extract: { url: `${origin}/v1`, model: "m" }, tools: { fetch } } });
  const schema = { type: "object", properties: { urgent: { type: "boolean" } }, required: ["urgent"] };
  expect(await gate.extract({ content: "now!", schema })).toEqual({ value: { urgent: true }, tainted: false });
  expect(await gate.fetch(`${origin}/page`, { maxBytes: 3 })).toMatchObject({ text: "a p", truncated: true });
  expect((await gate.fetch("not a link")).decision.allowed).toBe(false);
  expect(await gate.fence("a mail")).toContain("a mail");
});
