import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { deno, NODE } from "../support/daemon.ts";

/** Each runtime, given the addresses of a test's own servers. Deno may reach no others. */
export const NETWORKED = [
  ["Node", () => NODE],
  [
    "Deno",
    (...addresses) =>
      deno("--allow-read", "--allow-env", "--allow-sys=networkInterfaces", `--allow-net=${addresses.join(",")}`),
  ],
];

/** A server on loopback, closed after the test. `seen` lists its requests. */
export async function listen(answer, tls = undefined) {
  const seen = [];
  const handle = async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const { method, url, headers, socket } = request;
    seen.push({ method, url, headers, body, servername: socket.servername });
    answer(seen.at(-1), response);
  };
  const server = tls ? createSecureServer(tls, handle) : createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = server.address();
  return { seen, port, address: `127.0.0.1:${port}` };
}

/** A chat endpoint. `answer` gives the model's text, or a function that writes the whole response. */
export async function mockModel(answer) {
  const server = await listen(async ({ body }, response) => {
    const given = await answer(JSON.parse(body), server.seen.length);
    if (typeof given === "function") given(response);
    else choice({ message: { content: given } })(response);
  });
  return { ...server, url: `http://${server.address}/v1` };
}

export const choice = (fields) => (response) =>
  response.end(JSON.stringify({ choices: [{ finish_reason: "stop", ...fields }] }));

export const status =
  (code, headers = {}, body = "") =>
  (response) =>
    response.writeHead(code, headers).end(body);

/** Makes an authority in `folder`, and a certificate from it for `names`. */
export function certificates(folder, names) {
  const make = (name, ...more) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", `${name}.key`];
    const options = { cwd: folder, stdio: "ignore" };
    execFileSync("openssl", ["req", "-x509", ...key, "-out", `${name}.pem`, "-subj", `/CN=${name}`, ...more], options);
  };
  make("authority");
  const leaf = ["-addext", `subjectAltName=${names}`, "-addext", "basicConstraints=CA:FALSE"];
  make("server", "-CA", "authority.pem", "-CAkey", "authority.key", ...leaf);
  const authority = join(folder, "authority.pem");
  return {
    tls: { key: readFileSync(join(folder, "server.key")), cert: readFileSync(join(folder, "server.pem")) },
    env: { NODE_EXTRA_CA_CERTS: authority, DENO_CERT: authority },
  };
}

/** Writes requests in one piece, without waiting between them. Returns the replies in the order of the requests. */
export async function pipelined({ child, nextLine }, ...requests) {
  const lines = requests.map(([method, params], id) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  child.stdin.write(lines.join(""));
  const replies = [];
  for (const _ of requests) replies.push(JSON.parse(await nextLine()));
  return replies.sort((a, b) => a.id - b.id);
}
