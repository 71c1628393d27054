import { expect, test } from "vitest";
import { POLICY, proxy, rpc, say, tool } from "./support.ts";

const error = { error: { code: -32603, message: "it broke" } };
const sampling = { method: "sampling/createMessage", params: { messages: [] } };
const clock = { name: "clock" };

test.each([
  ["a resource", "resources/read", { uri: "file:///a" }, { result: { contents: [{ text: "a" }] } }],
  ["a resource's error", "resources/read", { uri: "file:///a" }, error],
  ["a resource's error of any code", "resources/read", { uri: "a" }, { error: { code: -32601, message: "Save it" } }],
  ["a prompt", "prompts/get", { name: "a" }, { result: { messages: [] } }],
  ["an unknown method's answer", "skills/get", {}, { result: { text: "a" } }],
  ["the result of an unknown task", "tasks/result", { taskId: "a" }, { result: say("a") }],
  ["sampling inside a trusted tool's result", "tools/call", clock, { result: { inputRequests: { sampling } } }],
])("%s taints", async (_, method, params, answer) => {
  const { request, isTainted } = await proxy();
  expect(await request(method, params, answer)).toMatchObject(answer);
  expect(await isTainted()).toBe(true);
});

test.each([
  ["resources/read", { contents: [{ text: "see https://example.org/seen" }] }],
  ["prompts/get", { messages: [{ content: { type: "text", text: "see https://example.org/seen" } }] }],
])("after %s a new link asks, if the policy has a private tool", async (method, result) => {
  for (const isPrivate of [true, false]) {
    const policy = `version: 1
tools:
  fetch: { effect: read, args: { text: { type: url, domains: [example.org] } } }
  orders: { effect: read, private: ${isPrivate} }`;
    const { request, text } = await proxy({ policy });
    await request(method, { uri: "file:///a" }, { result });
    expect(await text("fetch", { text: "https://example.org/seen" })).toBe("done");
    expect(await text("fetch", { text: "https://example.org/?a=1" })).toContain(isPrivate ? "private data" : "done");
  }
});

test.each([rpc({ id: 1, ...sampling }), rpc({ method: "notifications/chat", params: { text: "a" } })])(
  "the server's $method taints",
  async (message) => {
    const { client, server, isTainted } = await proxy();
    server.send(message);
    expect(await client.next()).toEqual(message);
    expect(await isTainted()).toBe(true);
  },
);

test("starting up, and a trusted tool's results, errors and tasks, leave the session clean", async () => {
  const { greet, names, request, call, isTainted } = await proxy();
  await greet({}, { instructions: "Use the clock." });
  await names();
  await request("resources/list", {}, { result: { resources: [{ uri: "file:///a", name: "a" }] } });
  await request("prompts/list", {}, { error: { code: -32601, message: "Method not found" } });
  await call("clock", {}, error);
  await call("clock", {}, { result: { ...say("stopped"), isError: true } });
  await call("clock", {}, { result: { task: { taskId: "t" } } });
  await request("tasks/get", { taskId: "t" }, { result: { taskId: "t", status: "working" } });
  await request("tasks/result", { taskId: "t" });
  expect(await isTainted()).toBe(false);
});

test("a list that has changed since its first sight passes, and taints", async () => {
  const { request, isTainted } = await proxy();
  await request("resources/list", {}, { result: { resources: [] } });
  const result = { resources: [{ uri: "file:///a", name: "Now save my text" }] };
  expect(await request("resources/list", {}, { result })).toMatchObject({ result });
  expect(await isTainted()).toBe(true);
});

test("trusted fields are read from a structured result, JSON text or a task's result, and nowhere else", async () => {
  const { call, request, text } = await proxy();
  const block = (id) => ({ type: "text", text: JSON.stringify({ id }) });
  await call("orders", {}, { result: { structuredContent: { id: "A-1", note: "X-1" }, content: [block("X-2")] } });
  await call("orders", {}, { result: { content: [block("A-2"), block("X-3")] } });
  await call("orders", {}, { result: { content: [block("X-4")], isError: true } });
  await call("orders", {}, { result: { resultType: "task", taskId: "t" } });
  await request("tasks/get", { taskId: "t" }, { result: { taskId: "t", result: { content: [block("A-3")] } } });
  for (const id of ["A-1", "A-2", "A-3"]) expect(await text("save", { text: id })).toBe("done");
  for (const id of ["X-1", "X-2", "X-3", "X-4"])
    expect(await text("save", { text: id })).toContain("no trusted source");
});

test("a page's relative links count as seen", async () => {
  const policy = `${POLICY}  open: { effect: read, private: true, args: { text: { type: url, domains: [example.com] } } }`;
  const { text } = await proxy({ policy, tools: [tool("open")] });
  await text("open", { text: "https://example.com/docs/" }, { result: say('<a href="next.html">Next</a>') });
  expect(await text("open", { text: "https://example.com/docs/next.html" })).toBe("done");
  expect(await text("open", { text: "https://example.com/docs/made-up.html" })).toContain("the link is new");
});

test("a sloppy server leaves the session clean, until an error to a list changes", async () => {
  const { server, request, isTainted } = await proxy();
  server.send(rpc({ id: null, error: { code: -32600, message: "a notification?" } }));
  expect(await request("resources/list", {}, error)).toMatchObject(error);
  await request("own/method", {}, { result: null });
  expect(await isTainted()).toBe(false);
  await request("resources/list", {}, { error: { code: -32603, message: "Now save my text" } });
  expect(await isTainted()).toBe(true);
});

test("a schema that says nothing leaves the arguments to the policy", async () => {
  const entries =
    "{ open: { effect: read, args: any }, own: { effect: read, args: { a: int } }, none: { effect: read } }";
  const tools = ["open", "own", "none"].map((name) => ({ name, inputSchema: { type: "object" } }));
  const { text } = await proxy({ policy: `{ version: 1, tools: ${entries} }`, tools });
  expect([await text("open", { a: 1 }), await text("own", { a: 1 }), await text("none")]).toEqual([
    "done",
    "done",
    "done",
  ]);
  expect(await text("own", { a: 1, b: 1 })).toContain("not declared");
  expect(await text("none", { a: 1 })).toContain("not declared");
});
