import { generateKeyPairSync, sign } from "node:crypto";
import { afterEach, describe, expect, test, vi } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import { inherit, Session } from "../../src/core/session/session.ts";
import { readPublicKey, signedMessage } from "../../src/core/session/signature.ts";
import { MemoryStore } from "../../src/store/memory.ts";
import { gateOf, policyOf, verdict, wire } from "../support/gate.ts";

afterEach(() => vi.useRealTimers());

const POLICY = `
version: 1
sessionSeconds: 60
tools:
  a: { effect: read, output: trusted }
  b: { effect: read, output: trusted }
  diary: { effect: read, output: trusted, private: true }
  write: { effect: write, output: trusted, args: { to: { type: email, domains: [$vars.domain] } }, whenTainted: { allowIf: { to: user } } }
`;

test("a named session must be open, once, and is apart from the others", () => {
  const { gate, route, taint } = gateOf(POLICY);
  expect(() => route("a", {}, { session: "s" })).toThrow("not open");
  expect(() => taint({ session: "s" })).toThrow("not open");
  expect(gate.openSession({ session: "s" })).toBe("s");
  expect(gate.inspect({ session: "s" }).tainted).toBe(false);
  taint({ session: "s" });
  expect(() => gate.openSession({ session: "s" })).toThrow("open already");
  expect([gate.inspect({ session: "s" }).tainted, gate.inspect({}).tainted]).toEqual([true, false]);
  gate.closeSession({ session: "s" });
  expect(() => route("a", {}, { session: "s" })).toThrow("not open");
  expect(() => gate.closeSession({ session: "s" })).toThrow("not open");
  expect(gate.openSession({})).not.toBe(gate.openSession({}));
});

test("closing the connection's own session gives no clean slate", () => {
  const { gate, route } = gateOf(POLICY);
  gate.closeSession({});
  expect(() => route("a")).toThrow("not open");
});

test("an idle session expires, and the connection's own comes back tainted and private", () => {
  vi.useFakeTimers();
  const { gate, route } = gateOf(POLICY);
  const [used, idle] = [gate.openSession({}), gate.openSession({})];
  route("a");
  for (let step = 0; step < 2; step++) {
    vi.advanceTimersByTime(40_000);
    expect(route("a", {}, { session: used }).allowed).toBe(true);
  }
  expect(() => route("a", {}, { session: idle })).toThrow("expired");
  expect(gate.inspect({})).toMatchObject({ tainted: true, private: true });
});

test("allowlists only narrow", () => {
  const { gate, outcome } = gateOf(POLICY);
  const session = gate.openSession({ allowlist: ["a", "nope"] });
  expect(outcome("a", {}, { session })).toBe("allow");
  expect(outcome("nope", {}, { session })).toBe("deny unknown-tool");
  expect(outcome("b", {}, { session, allowlist: ["b"] })).toBe("deny not-in-allowlist");
  expect(outcome("a", {}, { session, allowlist: ["b"] })).toBe("deny not-in-allowlist");
  expect(gate.inspect({ session: gate.openSession({ parent: session, allowlist: ["a", "b"] }) }).allowlist).toEqual([
    "a",
  ]);
  expect(outcome("b", {}, { session: gate.openSession({ parent: session }) })).toBe("deny not-in-allowlist");
  gate.openSession({ session, resume: true, allowlist: ["b"] });
  expect(gate.inspect({ session }).allowlist).toEqual([]);
});

test("a child starts with its parent's taint, privacy and vars, and not its trusted text", () => {
  const { gate, outcome, route, say, taint } = gateOf(POLICY);
  const parent = gate.openSession({ vars: wire({ domain: "a.org" }) });
  expect(gate.inspect({ session: gate.openSession({ parent }) })).toMatchObject({ tainted: false, private: false });
  say("user", "write to x@a.org", { session: parent });
  route("diary", {}, { session: parent });
  taint({ session: parent });
  const session = gate.openSession({ parent });
  expect(gate.inspect({ session })).toMatchObject({ tainted: true, private: true });
  expect(outcome("write", { to: "x@a.org" }, { session })).toBe("ask tainted-write");
  expect(() => gate.openSession({ parent, vars: wire({ domain: "b.org" }) })).toThrow("cannot change its parent's var");
  expect(gate.openSession({ parent, vars: wire({ domain: "a.org", job: 1 }) })).toBeTypeOf("string");
  expect(() => gate.openSession({ parent: "gone" })).toThrow("not open");
});

test("resume joins an open session as it is, and opens a lost one tainted and private", () => {
  const { gate } = gateOf(POLICY);
  gate.openSession({ session: "open" });
  for (const session of ["open", "lost"]) gate.openSession({ session, resume: true });
  expect(gate.inspect({ session: "open" })).toMatchObject({ tainted: false, private: false });
  expect(gate.inspect({ session: "lost" })).toMatchObject({ tainted: true, private: true });
});

test("text from another session brings its taint and privacy, and vouches for nothing", () => {
  const { gate, outcome, route, say, taint } = gateOf(POLICY);
  const from = gate.openSession({});
  const session = gate.openSession({ vars: wire({ domain: "a.org" }) });
  expect(say("model", "summary", { session, from })).toBe(false);
  taint({ session: from });
  route("diary", {}, { session: from });
  expect(say("user", "write to x@a.org", { session, from })).toBe(true);
  expect(gate.inspect({ session }).private).toBe(true);
  expect(outcome("write", { to: "x@a.org" }, { session })).toBe("ask tainted-write");
});

test("text from a session that is gone is refused, and still taints", () => {
  const { gate, say } = gateOf(POLICY);
  expect(() => say("model", "summary", { from: "gone" })).toThrow("not open");
  expect(gate.inspect({})).toMatchObject({ tainted: true, private: true });
});

test("`tainted` with a named session is refused, and a yes is not lost", () => {
  const { gate, route } = gateOf(POLICY);
  const session = gate.openSession({});
  expect(() => route("a", {}, { session, tainted: false })).toThrow("valid only without");
  expect(gate.inspect({ session }).tainted).toBe(false);
  expect(() => route("a", {}, { session, tainted: true })).toThrow("valid only without");
  expect(gate.inspect({ session }).tainted).toBe(true);
});

test("inspect tells the provenance message by message, without content", () => {
  const { gate, say, result, taint } = gateOf(POLICY);
  say("user", "my words");
  result("a", "its words", { isError: true });
  result("unknown", "other words");
  taint({ source: "https://example.org/a", content: "page words" });
  const report = gate.inspect({});
  expect(report).toMatchObject({
    taintedBy: "the output of unknown",
    messages: [
      { number: 1, source: "user", taints: false, vouches: true },
      { number: 2, source: "tool", origin: "a", taints: false, vouches: false, note: "an error vouches for nothing" },
      { number: 3, source: "tool", origin: "unknown", taints: true, vouches: false },
      { number: 4, source: "report", origin: "https://example.org/a", taints: true, vouches: false },
    ],
  });
  expect(JSON.stringify(report)).not.toContain("words");
  for (let message = 0; message < 2100; message++) say("model", "");
  expect(gate.inspect({}).messages).toHaveLength(2000);
  expect(gate.inspect({}).messages.at(-1).number).toBe(2104);
});

test("approvals are bounded over all sessions, and the newest survives", () => {
  const { gate, route } = gateOf("version: 1\ntools:\n  t: { effect: destructive, args: any }");
  const sessions = Array.from({ length: 20 }, () => gate.openSession({}));
  const ids = Array.from({ length: 12_000 }, (_, n) => route("t", { n }, { session: sessions[n % 20] }).approval.id);
  expect(gate.pendingApprovals().length).toBeLessThanOrEqual(10_000);
  expect(() => gate.approve({ id: ids[0] })).toThrow("no such approval");
  expect(() => gate.approve({ id: ids.at(-1) })).not.toThrow();
});

test("an approval is bound to its scope", () => {
  const { gate, route } = gateOf("version: 1\ntools:\n  t: { effect: destructive }");
  gate.approve({ id: route("t", {}, { scope: "a" }).approval.id });
  expect([undefined, "b", "a"].map((scope) => route("t", {}, { scope }).allowed)).toEqual([false, false, true]);
});

test("a lost report of private content keeps its privacy", () => {
  const privacy = (about) => {
    const { gate } = gateOf(POLICY);
    gate.reportLost([undefined], about);
    return gate.inspect({}).private;
  };
  expect([{ tool: "diary" }, { from: "s" }, { tool: "a" }, {}].map(privacy)).toEqual([true, true, false, false]);
});

describe("an approval", () => {
  const ASKING = "version: 1\napprovalSeconds: 10\ntools:\n  t: { effect: destructive, args: any }";
  const turn = (gate, ...numbers) =>
    gate.routeAll({ calls: wire(numbers.map((n) => ({ name: "t", arguments: { n } }))) });
  const spki = ({ publicKey }) => publicKey.export({ type: "spki", format: "der" }).toString("base64");

  test("is shared by equal calls of a turn, and used once by its own", () => {
    const { gate } = gateOf(ASKING);
    const [first, second, again] = turn(gate, 1, 2, 1).map(({ approval }) => approval.id);
    expect([again === first, second === first]).toEqual([true, false]);
    gate.approve({ id: second });
    expect(turn(gate, 1)[0].approval.id).toBe(first);
    gate.approve({ id: first });
    const decisions = turn(gate, 1, 2, 1);
    expect(decisions.map(verdict)).toEqual(["allow", "allow", "ask"]);
    expect(decisions[2].approval.id).not.toBe(first);
  });

  test("is created once and used once, though two gates on one store decide at the same time", async () => {
    const store = new MemoryStore(() => 60_000);
    const commit = store.commit.bind(store);
    store.commit = (...args) => Promise.resolve().then(() => commit(...args));
    const gates = [gateOf(ASKING, { store }), gateOf(ASKING, { store })];
    const session = await gates[0].gate.openSession({});
    const race = () => Promise.all(gates.map(({ route }) => route("t", {}, { session })));
    const [first, second] = await race();
    expect(second.approval.id).toBe(first.approval.id);
    await gates[0].gate.approve({ id: first.approval.id });
    expect((await race()).map(verdict).sort()).toEqual(["allow", "ask"]);
  });

  test("can still be given and used after a flood has pushed out older ones", () => {
    const { gate, route } = gateOf(ASKING);
    const ids = Array.from({ length: LIMITS.approvalsPerSession + 1 }, (_, n) => route("t", { n }).approval.id);
    expect(() => gate.approve({ id: ids[0] })).toThrow("no such approval");
    gate.approve({ id: ids[1] });
    expect(turn(gate, 1, 1).map(verdict)).toEqual(["allow", "ask"]);
  });

  test("ends with its time, given or not", () => {
    vi.useFakeTimers();
    const { gate } = gateOf(ASKING);
    const [given, waiting, refused] = turn(gate, 1, 2, 3).map(({ approval }) => approval.id);
    gate.approve({ id: given });
    gate.reject({ id: refused });
    vi.advanceTimersByTime(10_000);
    expect(() => gate.approve({ id: waiting })).toThrow("already expired");
    expect(() => gate.reject({ id: given })).toThrow("already expired");
    expect(() => gate.approve({ id: refused })).toThrow("already rejected");
    expect(verdict(turn(gate, 1)[0])).toBe("ask");
  });

  test("has its signature checked again when it is used", () => {
    const [approver, stranger] = [generateKeyPairSync("ed25519"), generateKeyPairSync("ed25519")];
    const outcome = (signer) => {
      const { gate, route } = gateOf(ASKING);
      const { id } = route("t").approval;
      const message = signedMessage(id, '{"arguments":{},"name":"t"}');
      gate.approve({ id, signature: signer && sign(null, message, signer.privateKey).toString("base64") });
      gate.policy = policyOf(`${ASKING}\napprovers: ["${spki(approver)}"]`);
      return verdict(route("t"));
    };
    expect([approver, stranger, undefined].map(outcome)).toEqual(["allow", "ask", "ask"]);
  });

  test("takes an approver's key as its bare 32 bytes", () => {
    const { publicKey } = generateKeyPairSync("ed25519");
    expect(readPublicKey(publicKey.export({ format: "jwk" }).x).equals(publicKey)).toBe(true);
  });

  test("takes no approver's key of another kind, though it is as long", () => {
    expect(() => readPublicKey(spki(generateKeyPairSync("x25519")))).toThrow("not an Ed25519 public key");
  });
});

describe("whatever events a store holds, a session", () => {
  const sessionOf = (...events) => {
    const session = new Session();
    session.apply(events);
    return session;
  };
  const many = (count, make) => Array.from({ length: count }, (_, n) => make(`${n}`));
  const ask = (id, call = id, preview = "") => ({ type: "ask", id, expiresAt: 1, content: { call, preview } });
  const settle = (id, state) => ({ type: "settle", id, state });
  const states = (...events) =>
    sessionOf(...events)
      .approvals.all()
      .map(({ id, state }) => `${id} ${state}`);

  test("revives no approval that was settled, replaced or stored without its call", () => {
    expect(states(ask("a"), settle("a", "rejected"), settle("a", "approved"))).toEqual(["a rejected"]);
    expect(states({ ...ask("a"), content: undefined }, settle("a", "approved"))).toEqual([]);
    expect(states(ask("a", "x"), ask("b", "x"), settle("a", "approved"))).toEqual(["b pending"]);
    expect(sessionOf(ask("a", "x"), ask("b", "x")).approvals.characters).toBe(1);
  });

  test("bounds its approvals by number and size, and drops a yes last", () => {
    const most = LIMITS.approvalsPerSession;
    const flooded = states(ask("yes"), settle("yes", "approved"), ...many(3 * most, ask));
    expect([flooded.length, flooded.includes("yes approved")]).toEqual([most, true]);
    expect(states(...many(most + 1, (id) => [ask(id), settle(id, "approved")]).flat())).toHaveLength(most);
    const large = "x".repeat(LIMITS.approvalCharactersPerSession);
    expect(states(ask("a"), ask("b", "b", large))).toEqual(["b pending"]);
  });

  test("distrusts every tool once it cannot remember more, and so does its heir", () => {
    const words = (count) => sessionOf({ type: "written", prints: many(count, Number) });
    const tools = (count) => sessionOf(...many(count, (tool) => ({ type: "distrust", tool })));
    const [mostWords, mostTools] = [LIMITS.writtenWordsPerSession, LIMITS.historyPerSession];
    expect([words(mostWords).distrustsAll, words(mostWords + 1).distrustsAll]).toEqual([false, true]);
    expect([tools(mostTools).distrustsAll, tools(mostTools + 1).distrustsAll]).toEqual([false, true]);
    const heirOf = (event) => sessionOf(...inherit(sessionOf(event)));
    expect(heirOf({ type: "distrust" }).distrustsAll).toBe(true);
    expect(heirOf({ type: "distrust", tool: "a" }).distrustsAll).toBe(false);
  });

  test("bounds its seen links and the times that it counts", () => {
    const links = many(LIMITS.seenLinksPerSession + 1, String);
    expect(sessionOf({ type: "seen", links }).seenLinks.size).toBe(LIMITS.seenLinksPerSession);
    const { spent } = sessionOf(...many(100, (at) => ({ type: "spend", counter: "a", at: Number(at), keep: 2 })));
    expect(spent.get("a").length).toBeLessThanOrEqual(4);
  });

  test("refuses an event that it does not know", () => {
    expect(() => sessionOf({ type: "quarantine" })).toThrow("does not know");
  });

  test.each([
    ["vars", (text) => ({ type: "open", name: "s", vars: JSON.stringify({ text }) })],
    ["allowlist", (text) => ({ type: "narrow", allowlist: [text] })],
    ["trusted text", (text) => ({ type: "message", source: "user", content: [{ by: "user", match: "words", text }] })],
  ])("counts its %s towards the bound on memory", (_, event) => {
    expect(sessionOf(event("x".repeat(5000))).bytes).toBeGreaterThan(10_000);
    expect(sessionOf(event("x")).bytes).toBeLessThan(2000);
  });

  test("takes only the user's text for a request", () => {
    const message = (source) => ({ type: "message", source, content: [{ by: "user", match: "words", text: source }] });
    expect(sessionOf(...["user", "system", "tool"].map(message)).requests).toEqual(["user"]);
  });
});

test("a result that is kept only if new still taints, makes private and vouches", () => {
  const { gate, result } = gateOf(POLICY);
  for (const tool of ["unknown", "unknown", "diary"]) result(tool, "words", { onlyIfNew: true });
  expect(gate.inspect({})).toMatchObject({
    tainted: true,
    private: true,
    messages: [{ origin: "diary", vouches: true }],
  });
});

test("content that may be private makes a session private if the policy has a private tool", () => {
  const privacy = (policy, mayBePrivate) => {
    const { gate, say } = gateOf(policy);
    say("report", "a resource", { mayBePrivate });
    return gate.inspect({}).private;
  };
  const withoutPrivate = POLICY.replace(", private: true", "");
  expect([privacy(POLICY, true), privacy(POLICY, false), privacy(withoutPrivate, true)]).toEqual([true, false, false]);
});

test("a prompt from another session taints only if that session is tainted", () => {
  const { gate, say, taint } = gateOf(POLICY);
  const from = gate.openSession({});
  expect(say("user", "a task", { from })).toBe(false);
  taint({ session: from });
  expect(say("user", "a task", { from })).toBe(true);
});
