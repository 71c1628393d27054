import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";
import { Framer } from "../src/rpc/framer.ts";
import { METHODS } from "../src/rpc/methods.ts";
import { callgate, daemon, folderWith, RUNTIMES, start } from "./support/daemon.ts";

const POLICY = `
version: 1
tools:
  count: { effect: read, output: trusted, args: { b: int } }
  any: { effect: read, output: trusted, args: any }
  write: { effect: write, output: trusted, args: any }
`;
const MIB = 1024 * 1024;
const message = (method, params, id = 1) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const routeText = (name, args = "{}", id = "1") =>
  `{"jsonrpc":"2.0","id":${id},"method":"route","params":{"call":{"name":"${name}","arguments":${args}}}}`;
const framed = (text) => `Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`;
const gist = (reply) => reply.error?.code ?? reply.result.rule ?? reply.result;

describe.each(RUNTIMES)("on %s", (_, runtime) => {
  const spawnServe = (...args) => start(["serve", ...args], { runtime, cwd: folderWith({ "callgate.yaml": POLICY }) });
  const output = (input) => {
    const run = callgate(["serve", "--quiet"], { runtime, input, cwd: folderWith({ "callgate.yaml": POLICY }) });
    expect(run.status).toBe(0);
    return run.stdout;
  };
  const replies = (...lines) =>
    output(lines.join("\n"))
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
  const framedReplies = (input) =>
    output(input)
      .split(/Content-Length: \d+\r\n\r\n/)
      .slice(1)
      .map((body) => JSON.parse(body));

  test("a stock vscode-jsonrpc connection does the main job", async () => {
    const child = spawnServe("--quiet");
    const connection = createMessageConnection(
      new StreamMessageReader(child.stdout),
      new StreamMessageWriter(child.stdin),
    );
    connection.listen();
    const write = () =>
      connection.sendRequest(METHODS.route.type, { call: { name: "write", arguments: { a: "é😀" } } });
    expect((await write()).allowed).toBe(true);
    await connection.sendNotification("markTainted");
    expect(await write()).toMatchObject({
      allowed: false,
      needsApproval: true,
      approval: { preview: expect.stringContaining("é😀") },
    });
    connection.dispose();
  });

  test("JSON is read exactly", () => {
    const cases = [
      [routeText("count", '{"b":5}'), "ok"],
      [routeText("count", '{"b":5.0}'), "arguments"],
      [routeText("count", '{"b":9007199254740993}'), "arguments"],
      [routeText("any", '{"a":1,"\\\\":2}'), "ok"],
      [routeText("count", '{"\\u0062":2}'), "ok"],
      [routeText("any", '{"a":1,"\\u0061":2}'), "malformed-call"],
      [routeText("any", '"{\\"a\\":1,\\"a\\":2}"'), "malformed-call"],
      [routeText("any", `{"a":${"[".repeat(200_000)}${"]".repeat(200_000)}}`), "malformed-call"],
      [routeText("any", `{"a":${"[".repeat(60)}${"]".repeat(60)}}`), "ok"],
      [
        '{"jsonrpc":"2.0","id":1,"method":"route","params":{"call":{"name":"any"},"dryRun":true,"dryRun":false}}',
        -32600,
      ],
      ['{"jsonrpc":"2.0","id":1,"method":"route","params":{"call":{"name":"any"},"call":{"name":"any"}}}', -32600],
    ];
    expect(replies(...cases.map(([text]) => text)).map(gist)).toEqual(cases.map(([, expected]) => expected));
    const turn =
      '{"jsonrpc":"2.0","id":1,"method":"routeAll","params":{"calls":[{"name":"any"},{"name":"any","name":"any"}]}}';
    expect(replies(turn)[0].result.decisions.map((decision) => decision.rule)).toEqual(["ok", "malformed-call"]);
    const ids = ["9007199254740993", "9007199254740991", "1000", "12005", "-1005", "1000.5", "5.0"];
    expect(output(ids.map((id) => routeText("any", "{}", id)).join("\n")).match(/(?<="id":)[^,]+/g)).toEqual(ids);
  });

  test("each fault of the host gets its error, and the next request is served", () => {
    const cases = [
      ["{", -32700],
      ["[".repeat(200_000), -32700],
      ["5", -32600],
      ["[]", -32600],
      ['{"id":1,"method":"inspect"}', -32600],
      ['{"jsonrpc":"2.0","id":{},"method":"inspect"}', -32600],
      ['{"jsonrpc":"2.0","id":1,"method":"inspect","extra":1}', -32600],
      [message("toString", {}), -32601],
      [message("route", []), -32602],
      [message("route", {}), -32602],
      [message("route", { call: {}, sesion: "s" }), -32602],
      [message("route", { call: {}, session: null }), -32602],
      [message("route", { call: {}, session: "nobody" }), -32602],
      [message("route", { call: {}, allowlist: "any" }), -32602],
      [message("route", { call: {}, sources: ["user"] }), -32602],
      [message("route", { call: {}, mayRun: "all" }), -32602],
      [message("routeAll", { calls: Array(1001).fill({}) }), -32602],
      [`[${Array(1001).fill(message("inspect")).join()}]`, -32600],
      [routeText("write"), "ok"],
    ];
    const answers = replies(...cases.map(([text]) => text));
    expect(answers.map(gist)).toEqual(cases.map(([, expected]) => expected));
    expect(answers[10].error.message).toBe("route: unknown param `sesion`; did you mean `session`?");
  });

  test("messages take effect in order, in a batch too, whatever their ids", () => {
    const notify = '{"jsonrpc":"2.0","method":"markTainted"}';
    const [batch, full, last] = replies(
      `[${routeText("write")},${notify},${routeText("write")},7]`,
      `[${notify}]`,
      `[${Array(1000).fill(routeText("any")).join()}]`,
      routeText("write"),
    );
    expect(batch.map(gist)).toEqual(["ok", "tainted-write", -32600]);
    expect([full.length, gist(last)]).toEqual([1000, "tainted-write"]);
  });

  test.each([
    ["wrong params", message("markTainted", { session: "a", content: "x", bogus: 1 }), [true, false, false]],
    ["wrong params, without a session", message("observe", { source: "web", content: "x" }), [false, false, true]],
    ["a misspelt method", message("mark_tainted", { session: "b" }), [false, true, false]],
    ["a misspelt session", message("markTainted", { sessionId: "a" }), [true, true, true]],
    ["a session that is no string", message("markTainted", { session: 1 }), [true, true, true]],
    [
      "two sessions",
      '{"jsonrpc":"2.0","id":1,"method":"markTainted","params":{"session":"a","session":"b"}}',
      [true, true, true],
    ],
    [
      "deep content",
      `{"jsonrpc":"2.0","id":1,"method":"observe","params":{"session":"a","source":"tool","content":${"[".repeat(99)}${"]".repeat(99)}}}`,
      [true, false, false],
    ],
    ["broken JSON", '{"jsonrpc":"2.0","id":1,"method":"markTainted","params":{"content":"x', [true, true, true]],
    ["broken JSON with an escaped name", '{"method":"mark\\u0054ainted"', [true, true, true]],
    ["too large a batch", `[${Array(1001).fill(message("markTainted")).join()}]`, [true, true, true]],
    ["too large a message", message("inspect", { session: "x".repeat(16 * MIB) }), [true, true, true]],
    ["broken JSON that names no report", '{"jsonrpc":"2.0","id":1,"method":"route"', [false, false, false]],
    ["a refused route", message("route", { call: { name: "observe" }, bogus: 1 }), [false, false, false]],
  ])("a report is not lost with %s", (_, text, expected) => {
    const open = ["a", "b"].map((session) => message("openSession", { session }));
    const inspect = ["a", "b", undefined].map((session) => message("inspect", { session }));
    const [, , refused, ...after] = replies(
      ...open,
      text,
      ...inspect,
      message("openSession", { session: "c" }),
      message("inspect", { session: "c" }),
    );
    expect(refused.error).toBeDefined();
    expect(after.map((reply) => reply.result.tainted)).toEqual([...expected, undefined, false]);
  });

  test("a 100 MB message is refused once in either framing, and one at the limit is read", () => {
    const huge = "x".repeat(100 * MIB);
    const atLimit = routeText("any").padEnd(16 * MIB);
    expect(replies(huge, `${atLimit}\r`, `${atLimit} `, routeText("any")).map(gist)).toEqual([
      -32600,
      "ok",
      -32600,
      "ok",
    ]);
    expect(framedReplies([huge, atLimit, routeText("any")].map(framed).join("")).map(gist)).toEqual([
      -32600,
      "ok",
      "ok",
    ]);
  });

  test("CRLF, blank lines and a byte-order mark are read like a clean stream", () => {
    expect(replies(`\ufeff${routeText("any")}\r`, "\r", "", ` ${routeText("any")}\r`).map(gist)).toEqual(["ok", "ok"]);
  });

  test("broken headers get errors, and the stream recovers", () => {
    const good = framed(routeText("any"));
    const tooShort = `Content-Length: 10\r\n\r\n${routeText("any")}`;
    const input = [
      `content-type: a/b\r\n${good}`,
      "Content-Length: x\r\n\r\n",
      good,
      tooShort,
      good,
      "Content-Length: 0\r\n\r\n",
      "Content-Length: 99\r\n\r\n{",
    ];
    expect(framedReplies(input.join("")).map(gist)).toEqual(["ok", -32600, "ok", -32700, -32600, "ok", -32700, -32600]);
  });

  test("a message may arrive a byte at a time", async () => {
    const { child, nextLine } = daemon(POLICY, { runtime });
    for (const byte of Buffer.from(`${routeText("any", '{"a":"é😀"}', '"é"')}\n`)) {
      await new Promise((resolve) => child.stdin.write(Uint8Array.of(byte), () => setTimeout(resolve, 1)));
    }
    expect(JSON.parse(await nextLine())).toMatchObject({ id: "é", result: { allowed: true } });
  });

  test("input pauses while stdout is full, and every request is answered in the end", async () => {
    const child = spawnServe("--quiet");
    const count = 200_000;
    child.stdout.pause();
    let taken = false;
    child.stdin.end(`${routeText("any")}\n`.repeat(count), () => {
      taken = true;
    });
    await new Promise((resolve) => setTimeout(resolve, 2000));
    expect(taken).toBe(false);
    let lines = 0;
    for await (const chunk of child.stdout) lines += chunk.toString().split("\n").length - 1;
    expect(lines).toBe(count);
  });

  test("replies that wait for a slow reader at the end of input are all written", async () => {
    const counts = [1500, 2500, 3500];
    const answered = counts.map(async (count) => {
      const child = spawnServe("--quiet");
      child.stdout.on("readable", () => {});
      child.stdin.end(`${routeText("none")}\n`.repeat(count));
      await new Promise((resolve) => setTimeout(resolve, 1500));
      return (await child.stdout.toArray()).join("").split("\n").length - 1;
    });
    expect(await Promise.all(answered)).toEqual(counts);
  });

  test("input that was paused for a long reply is still read after a quiet spell", async () => {
    // With an audit log the reply comes late, when the next read has begun.
    const writing = runtime.flatMap((word) => (word === "--allow-read" ? [word, "--allow-write"] : word));
    const { send, route } = daemon(POLICY, { runtime: writing, args: ["--quiet", "--audit", "audit.jsonl"] });
    const calls = Array.from({ length: 1000 }, () => ({ name: "write", arguments: { a: "x".repeat(1000) } }));
    expect((await send(message("routeAll", { calls, tainted: true }))).result.decisions).toHaveLength(1000);
    await new Promise((resolve) => setTimeout(resolve, 500));
    expect((await route("any")).rule).toBe("ok");
  });

  test("a stderr that nobody reads blocks nothing, and the dropped lines are counted", async () => {
    const child = spawnServe();
    child.stderr.pause();
    child.stdin.write(`${routeText("nope")}\n`.repeat(30_000));
    let lines = 0;
    child.stdout.on("data", (chunk) => {
      lines += chunk.toString().split("\n").length - 1;
    });
    await vi.waitFor(() => expect(lines).toBe(30_000), 30_000);
    let log = "";
    child.stderr
      .on("data", (chunk) => {
        log += chunk;
      })
      .resume();
    await vi.waitFor(() => expect(log).toMatch(/\d+ lines dropped/), 10_000);
    expect(log).toMatch(/^callgate: deny nope \[unknown-tool\]: unknown tool nope/);
  });

  test("a reader that has gone away ends the daemon quietly", async () => {
    const child = spawnServe();
    child.stdout.destroy();
    child.stderr.destroy();
    child.stdin.write(`${routeText("nope")}\n`.repeat(10));
    expect(await once(child, "exit")).toEqual([0, null]);
  });

  test("the policy is reloaded, sessions are kept, and a broken file changes nothing", async () => {
    const { cwd, call, route, stderr } = daemon(
      `${POLICY}  once: { effect: read, rateLimit: { calls: 1, seconds: 999 } }`,
      { runtime },
    );
    const save = (text) => {
      writeFileSync(join(cwd, "next.yaml"), text);
      renameSync(join(cwd, "next.yaml"), join(cwd, "callgate.yaml"));
    };
    expect((await route("once")).rule).toBe("ok");
    save("version: 1\ntools:\n  any: { efect: read }");
    await vi.waitFor(() => expect(stderr()).toContain("keeping the last good policy: callgate.yaml:3"), 10_000);
    expect((await route("any")).rule).toBe("ok");
    save("version: 1\ntools:\n  once: { effect: read, rateLimit: { calls: 1, seconds: 999 } }");
    await vi.waitFor(async () => expect((await route("any")).rule).toBe("unknown-tool"), 10_000);
    expect([(await route("once")).rule, (await call("inspect")).tainted]).toEqual(["rate-limit", true]);
  });

  test("`route` exits with the verdict", () => {
    const cwd = folderWith({ "callgate.yaml": POLICY });
    const status = (input, ...args) => callgate(["route", ...args], { runtime, cwd, input }).status;
    const write = '{"name":"write"}';
    expect([
      status(write),
      status(write, "--allow", "a, write"),
      status(write, "--allow", ""),
      status(write, "--tainted"),
    ]).toEqual([0, 0, 2, 3]);
    expect([
      status("{"),
      status(write, "--policy", "gone.yaml"),
      status(write, "--taintd"),
      status('{"name":"a","name":"write"}'),
    ]).toEqual([1, 1, 1, 2]);
  });
});

test("help, version and mistakes on the command line", () => {
  const cwd = folderWith();
  expect(callgate([])).toMatchObject({ status: 1, stdout: expect.stringContaining("Usage") });
  expect(callgate(["--help"]).status).toBe(0);
  expect(callgate(["--version"]).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect(callgate(["serve", "--help"]).stdout).toContain("--policy");
  expect(callgate(["srve"]).stderr).toContain("did you mean `serve`?");
  expect(callgate(["serve", "--quite"]).stderr).toContain("did you mean `--quiet`?");
  expect(callgate(["route", "--allow", "a", "--allow", "b"]).stderr).toContain("given twice");
  expect(callgate(["serve"], { cwd })).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("callgate.yaml: no such file"),
  });
});

test("where the reads fall never changes what the framer delivers", async () => {
  const piece = fc.constantFrom(
    '{"a":"é"}',
    "\n",
    "\r\n",
    "Content-Length: 10",
    "Content-Length: 3",
    "Content-Type: x",
    "\r\n\r\n",
    "junk",
    "\ufeff",
  );
  const delivered = (chunks) => {
    const seen = [];
    const framer = new Framer({
      message: (reader, start, end) => seen.push(reader.bytes.toString("hex", start, end)),
      skipped: (problem) => seen.push(problem),
    });
    for (const chunk of chunks) {
      const reused = Buffer.from(chunk);
      framer.push(reused);
      reused.fill(0);
    }
    framer.end();
    return seen;
  };
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 20 }), fc.integer({ min: 1, max: 9 }), (pieces, size) => {
      const bytes = Buffer.from(pieces.join(""));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      expect(delivered(chunks)).toEqual(delivered([bytes]));
    }),
    { numRuns: 3000 },
  );
});
