import { expect, test } from "vitest";
import { inTerminal, NO_TERMINAL, newKey } from "../approvals/support.ts";
import { POLICY, proxy, rpc } from "./support.ts";

const YES = { action: "accept", content: { approve: true } };
const WIPE = rpc({ id: 1, method: "tools/call", params: { name: "wipe", arguments: { text: "a" } } });
const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
};

async function asked() {
  const ends = await proxy();
  await ends.greet({ elicitation: {} });
  ends.client.send(WIPE);
  return { ...ends, question: await ends.client.next() };
}

test("a yes from the client runs the call, and other messages pass while it is awaited", async () => {
  const { client, server, question, text } = await asked();
  expect(question.params.message).toContain('text: "a"');
  expect(await text("clock")).toBe("done");
  client.send(rpc({ id: question.id, result: YES }));
  expect(await server.next()).toEqual(WIPE);
});

test.each([
  [{ result: { action: "decline" } }, "did not approve"],
  [{ result: { action: "accept", content: {} } }, "did not approve"],
  [{ result: { action: "cancel" } }, "callgate approvals"],
  [{ error: { code: -32601, message: "no" } }, "callgate approvals"],
])("%j does not", async (answer, words) => {
  const { client, question, serverIsQuiet } = await asked();
  client.send(rpc({ id: question.id, ...answer }));
  expect((await client.next()).result.content[0].text).toContain(words);
  expect(await serverIsQuiet()).toBe(true);
});

test("the server cannot answer for the person, even knowing the id, and a cancelled call stays cancelled", async () => {
  const { client, server, question, text, serverIsQuiet } = await asked();
  server.send(rpc({ id: question.id, result: YES }));
  server.send(rpc({ id: 1, result: {} }));
  expect(await text("clock")).toBe("done");
  client.send(rpc({ method: "notifications/cancelled", params: { requestId: 1 } }));
  expect(await client.next()).toEqual(rpc({ method: "notifications/cancelled", params: { requestId: question.id } }));
  client.send(rpc({ id: question.id, result: YES }));
  expect((await server.next()).method).toBe("notifications/cancelled");
  expect(await text("clock")).toBe("done");
  expect(await serverIsQuiet()).toBe(true);
});

test("in the stateless style a yes holds once, for the state and the call that it was given for", async () => {
  const { request, client, server } = await proxy();
  const params = { name: "wipe", arguments: { text: "a" }, _meta };
  const round = async (more) => (await request("tools/call", { ...params, ...more })).result;
  const yesTo = ({ inputRequests, requestState }) => ({
    requestState,
    inputResponses: { [Object.keys(inputRequests)[0]]: YES },
  });
  const first = yesTo(await round());
  for (const change of [{ requestState: "callgate-approval-0" }, { requestState: undefined }, { arguments: {} }]) {
    expect((await round({ ...first, ...change })).resultType).toBe("input_required");
  }
  const second = yesTo(await round());
  client.send({ ...WIPE, params: { ...params, ...second } });
  expect(await server.next()).toEqual({ ...WIPE, params });
  expect((await round(second)).resultType).toBe("input_required");
});

test("with approvers, or with links as the only kind of elicitation, no form is shown", async () => {
  const signed = await proxy({ policy: `${POLICY}approvers: ["${newKey().publicKey}"]` });
  await signed.greet({ elicitation: {} });
  expect(await signed.text("wipe")).toContain("--key FILE");
  const links = await proxy();
  await links.greet({ elicitation: { url: {} } });
  expect(await links.text("wipe")).toContain(`\`callgate approvals --state ${links.state}\``);
});

test.skipIf(NO_TERMINAL)("without elicitation, the command in the refusal lets the retry pass once", async () => {
  const { text, state } = await proxy();
  const [, id] = /approve (\w{8})/.exec(await text("wipe"));
  const terminal = inTerminal(["approvals", "approve", id, "--state", state]);
  await terminal.sees("[y/N]");
  terminal.type("y\r");
  expect(await terminal.status()).toBe(0);
  expect(await text("wipe")).toBe("done");
  expect(await text("wipe")).toContain("callgate approvals");
});

test("an approval is for one server, even where another has the same command and tool", async () => {
  const first = await proxy();
  const second = await proxy({ cwd: first.cwd });
  const idFrom = async ({ text }) => /approve (\w+)/.exec(await text("wipe"))[1];
  const id = await idFrom(first);
  expect(await idFrom(second)).not.toBe(id);
  expect(await idFrom(first)).toBe(id);
});
