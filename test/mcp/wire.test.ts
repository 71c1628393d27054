import { once } from "node:events";
import { expect, test } from "vitest";
import { callgate, deno, folderWith, start } from "../support/daemon.ts";
import { POLICY, proxy, rpc, say } from "./support.ts";

const callOf = (id, name, args = {}) => rpc({ id, method: "tools/call", params: { name, arguments: args } });

test("no spelling of a call gets past the gate, and each is answered", async () => {
  const { client, serverIsQuiet } = await proxy();
  const call = (params) => `{"id":1,"method":"tools/call","params":{${params}}}`;
  for (const line of [
    call('"name":"wipe"'),
    call('"name":"unlabelled"'),
    call('"name":"get_unlisted"'),
    call('"name":"clock","arguments":{"n":"5"}'),
    call('"name":"clock","arguments":{"other":1}'),
    call('"name":"wipe","name":"clock"'),
    call('"name":"clock","NAME":"wipe"'),
    call('"name":"clock","argumentſ":{"other":1}'),
    call('"name":"clock","name\\u0000":"wipe"'),
    call('"name":"clock","args":{}'),
    call('"name":"clock","arguments":"{}"'),
    call('"name":"clock","arguments":{"text":"a","text":"b"}'),
    '{"id":1,"method":"tools/call","params":["wipe"]}',
    '{"id":1,"method":"tools\\/call","params":{"name":"wipe"}}',
    '{"id":1,"method":"tools/call","params":{"name":"clock"},"paramſ":{"name":"wipe"}}',
    '{"id":1,"method":"ping","Method":"tools/call","params":{"name":"wipe"}}',
    '{"id":1,"method":"ping","method":"tools/call","params":{"name":"wipe"}}',
    '{"id":1,"METHOD":"tools/call","params":{"name":"wipe"}}',
    '{"id":1,"method":"Tools/Call","params":{"name":"wipe"}}',
    '{"id":1,"method":["tools/call"],"params":{"name":"wipe"}}',
    `{"id":1,"method":"ping"}\r${call('"name":"wipe"')}`,
    `[[${call('"name":"wipe"')}]]`,
  ]) {
    client.send(line);
    const [{ result, error }] = [await client.next()].flat();
    expect(result?.isError ?? error.code < 0, line).toBe(true);
  }
  client.send(callOf(undefined, "wipe"));
  client.send('{"result":{},"Method":"tools/call","params":{"name":"wipe"}}');
  expect(await serverIsQuiet()).toBe(true);
});

test("the server gets what was checked, on one line, with numbers as they were spelt", async () => {
  const { client, server } = await proxy();
  client.send('{"id":1, "method":"tools/call",\r"params":{"name":"clock","arguments":{"text":"a\u2028b","n":5.0}}}');
  expect(await server.nextLine()).toBe(
    '{"id":1,"method":"tools/call","params":{"name":"clock","arguments":{"text":"a\\u2028b","n":5.0}}}',
  );
  client.send(`{"method":"notifications/x","params":\r${JSON.stringify(callOf(2, "wipe"))}\r}`);
  expect((await server.next()).method).toBe("notifications/x");
  client.send(callOf(undefined, "clock", null));
  expect(await server.next()).toEqual(rpc({ method: "tools/call", params: { name: "clock" } }));
});

test("a batch is judged call by call and answered as one", async () => {
  const { client, server } = await proxy();
  client.send([callOf(1, "wipe"), callOf(2, "clock"), rpc({ method: "notifications/x" })]);
  expect([await server.next(), await server.next()]).toEqual([callOf(2, "clock"), rpc({ method: "notifications/x" })]);
  server.send(rpc({ id: 2, result: say("noon") }));
  expect(await client.next()).toMatchObject([
    { id: 1, result: { isError: true } },
    { id: 2, result: say("noon") },
  ]);
});

test("pipelined messages keep their order behind the first listing, and all are sent before the input ends", async () => {
  const { child, client, server } = await proxy();
  const sent = Array.from({ length: 60 }, (_, id) =>
    id % 3 === 2 ? rpc({ id, method: "ping" }) : callOf(id, "clock"),
  );
  client.send(sent.map((message) => JSON.stringify(message)).join("\n"));
  child.stdin.end();
  for (const message of sent) expect(await server.next()).toEqual(message);
});

test("the server's messages pass byte for byte, and its requests get their answers", async () => {
  const { client, server, isTainted } = await proxy();
  for (const line of [
    '{"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progress": 1.50}}',
    '{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"\\u00e9"}}',
    '{"jsonrpc":"2.0","id":1,"method":"roots/list"}',
  ]) {
    server.send(line);
    expect(await client.nextLine()).toBe(line);
  }
  client.send(rpc({ id: 1, result: { roots: [] } }));
  expect(await server.next()).toEqual(rpc({ id: 1, result: { roots: [] } }));
  expect(await isTainted()).toBe(false);
});

test("only an answer to an open request reaches the client", async () => {
  const { client, server } = await proxy();
  client.send(callOf(1, "clock"));
  await server.next();
  client.send(callOf(1, "fetch"));
  expect((await client.next()).error.message).toContain("still in use");
  for (const stray of ["Starting up", { level: 1, error: "a log line" }, rpc({ id: "1", result: say("stray") })]) {
    server.send(stray);
  }
  server.send(rpc({ id: 1, result: say("noon") }));
  expect(await client.next()).toEqual(rpc({ id: 1, result: say("noon") }));
});

test("a large result passes; one past the limit, or with two readings, fails its own request and taints", async () => {
  const { text } = await proxy();
  const large = "é\n".repeat(1_500_000);
  expect((await text("fetch", {}, { result: say(large) })) === large).toBe(true);

  const other = await proxy();
  const huge = JSON.stringify(say("x".repeat(17 << 20)));
  for (const [id, line] of [
    [1, `{"result":${huge},"jsonrpc":"2.0","id":1}`],
    [2, `{"jsonrpc":"2.0","id":2,"result":${huge}}`],
    [3, '{"jsonrpc":"2.0","id":3,"result":{"a":1,"a":2}}'],
  ]) {
    other.client.send(callOf(id + 10, "clock"));
    other.client.send(callOf(id, "clock"));
    await Promise.all([other.server.next(), other.server.next()]);
    other.server.send(line);
    expect(await other.client.next()).toMatchObject({ id, error: { message: expect.stringContaining("dropped") } });
  }
  expect(await other.isTainted()).toBe(true);
});

test("report-only mode hides nothing and lets refused calls pass", async () => {
  const { text, names, stderr } = await proxy({ args: ["--report-only"] });
  expect(await names()).toContain("unlabelled");
  expect(await text("wipe")).toBe("done");
  await expect.poll(stderr).toContain("would ask wipe");
});

test("it works on Deno", async () => {
  const { text, isTainted } = await proxy({ runtime: deno("-A") });
  expect(await isTainted()).toBe(false);
  expect(await text("fetch")).toBe("done");
  expect(await isTainted()).toBe(true);
});

const serving = (script) => ["mcp", "--state", "state", "--", process.execPath, "-e", script];

test("stderr, last words and the exit status are the server's own", () => {
  const cwd = folderWith({ "callgate.yaml": POLICY });
  const last = '{"jsonrpc":"2.0","method":"notifications/message"}';
  const script = `console.error("bye"); process.stdout.write('${last}'); process.stdin.resume(); process.exitCode = 7`;
  expect(callgate(serving(script), { cwd })).toMatchObject({ status: 7, stdout: `${last}\n`, stderr: "bye\n" });
  expect(callgate(serving("process.kill(process.pid, 'SIGTERM')"), { cwd }).signal).toBe("SIGTERM");
  expect(callgate(["mcp", "node", "server.js"], { cwd }).stderr).toContain("after `--`");
});

test("a signal goes to the server, which decides what it means", async () => {
  const script = "process.on('SIGTERM', () => process.exit(9)); process.stdin.resume(); console.error('up')";
  const child = start(serving(script), { cwd: folderWith({ "callgate.yaml": POLICY }) });
  await once(child.stderr, "data");
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([9, null]);
});
