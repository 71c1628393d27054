import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { folderWith, NODE, start } from "../support/daemon.ts";

export const POLICY = `version: 1
tools:
  fetch: { effect: read }
  clock: { effect: read, output: trusted }
  orders: { effect: read, output: { trustedFields: [id] } }
  save: { effect: write, output: trusted, whenTainted: { allowIf: { text: trusted } } }
  wipe: { effect: destructive, output: trusted }
  extra: { effect: read, output: trusted }
  "get_*": { effect: read, output: trusted }
`;

export const tool = (name, description = `The ${name} tool`) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { text: { type: "string" }, n: { type: "number" } } },
});
export const TOOLS = ["fetch", "clock", "orders", "save", "wipe", "unlabelled"].map((name) => tool(name));
export const say = (text) => ({ content: [{ type: "text", text }] });
export const rpc = (fields) => ({ jsonrpc: "2.0", ...fields });

/** A server that only hands its stdio to the test, which thereby plays both ends. */
export const PUPPET = [
  process.execPath,
  "-e",
  "const s = net.connect(process.env.PORT, '127.0.0.1'); process.stdin.pipe(s).pipe(process.stdout)",
];

/** One end of the conversation. `intercept` may take a message before `next` sees it. */
function end(input, output, intercept = () => false) {
  const lines = [];
  const waiters = [];
  createInterface({ input }).on("line", (line) => {
    if (intercept(JSON.parse(line))) return;
    if (waiters.length > 0) waiters.shift()(line);
    else lines.push(line);
  });
  const nextLine = async () => lines.shift() ?? new Promise((resolve) => waiters.push(resolve));
  return {
    nextLine,
    next: async () => JSON.parse(await nextLine()),
    send: (message) => output.write(`${typeof message === "string" ? message : JSON.stringify(message)}\n`),
  };
}

/** A proxy between two scripted ends. The server lists `server.tools` by itself, four to a page. */
export async function proxy({ cwd = folderWith(), policy = POLICY, tools = TOOLS, args = [], runtime = NODE } = {}) {
  writeFileSync(join(cwd, "callgate.yaml"), policy);
  const listener = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => listener.close());
  await once(listener, "listening");
  const state = join(cwd, "state");
  const env = { PORT: listener.address().port };
  const child = start(["mcp", "--state", state, ...args, "--", ...PUPPET], { cwd, env, runtime });
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const ended = once(child, "close").then(() => Promise.reject(new Error(stderr)));
  const [socket] = await Promise.race([once(listener, "connection"), ended]);
  socket.setNoDelay().on("error", () => {});

  const scripted = new Map();
  const client = end(child.stdout, child.stdin);
  const server = end(socket, socket, ({ id, method, params }) => {
    if (scripted.has(id) && method) return server.send(rpc({ id, ...scripted.get(id) })) || true;
    if (method !== "tools/list") return false;
    if (!server.tools) return server.send(rpc({ id, error: { code: -32600, message: "not ready" } })) || true;
    const from = Number(params.cursor ?? 0);
    const nextCursor = from + 4 < server.tools.length ? String(from + 4) : undefined;
    server.send(rpc({ id, result: { tools: server.tools.slice(from, from + 4), nextCursor } }));
    return true;
  });
  server.tools = tools;

  let id = 100;
  /** Sends a request, gives `answer` if the server gets it, and returns what the client gets next. */
  const request = async (method, params, answer = { result: say("done") }) => {
    scripted.set(++id, answer);
    client.send(rpc({ id, method, params }));
    return client.next();
  };
  const call = (name, args = {}, answer = undefined) => request("tools/call", { name, arguments: args }, answer);
  const text = async (...what) => (await call(...what)).result.content[0].text;
  const names = async (cursor) => {
    const { result } = await request("tools/list", { cursor });
    return [...result.tools.map(({ name }) => name), ...(result.nextCursor ? await names(result.nextCursor) : [])];
  };
  return {
    ...{ child, cwd, state, client, server, request, call, text, names },
    stderr: () => stderr,
    isTainted: async () => (await text("save", { text: "something new" })) !== "done",
    greet: (capabilities, result = {}) =>
      request("initialize", { capabilities }, { result: { capabilities: {}, ...result } }),
    /** Proves that the server has been sent nothing more: a marker sent now is the next thing that it gets. */
    serverIsQuiet: async () => {
      client.send(rpc({ method: "notifications/marker" }));
      return (await server.next()).method === "notifications/marker";
    },
  };
}
