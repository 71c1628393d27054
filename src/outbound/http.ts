import { once } from "node:events";
import { Agent, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { pipeline, type Readable, type Transform } from "node:stream";
import { connect as secure } from "node:tls";
import { createBrotliDecompress, createGunzip, createInflate } from "node:zlib";
import { ignore } from "../core/eventual.ts";
import { OutboundError } from "./errors.ts";

export interface Outgoing {
  readonly url: URL;
  /** The only places that are connected to, tried in order. The URL's host is for the certificate and `Host`. */
  readonly addresses: readonly string[];
  readonly headers: Readonly<Record<string, string>>;
  /** Makes it a POST. */
  readonly body?: string;
  /** Counted after decompression. */
  readonly maxBytes: number;
  readonly signal: AbortSignal;
}

export interface Incoming {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Empty for a redirect, which is never followed here. */
  readonly body: Buffer;
  readonly location?: string;
  readonly truncated: boolean;
}

/** Deno would otherwise heed the proxy variables even on an open socket, and send the proxy's password down it. */
const NO_PROXY = { keepAlive: false, proxyEnv: {} };
const NEXT_ADDRESS_MS = 2000;
const REDIRECTS = [301, 302, 303, 307, 308];
const DECOMPRESSORS = new Map<string, () => Transform>([
  ["gzip", createGunzip],
  ["x-gzip", createGunzip],
  ["deflate", createInflate],
  ["br", createBrotliDecompress],
]);

/** A host as sockets take it: an IPv6 address without its brackets, a name without its last dot. */
export function bareHost(url: URL): string {
  return url.hostname.replace(/^\[|[\].]$/g, "");
}

/**
 * One request over a socket of its own. No proxy, cookie or second look-up is involved.
 * The runtime's errors can quote the server, a certificate's names for one, so only the step that failed is told.
 */
export async function send({ url, addresses, headers, body, maxBytes, signal }: Outgoing): Promise<Incoming> {
  const isSecure = url.protocol === "https:";
  const port = Number(url.port || (isSecure ? 443 : 80));
  let problem = "no connection could be made";
  let socket: Socket | undefined;
  let response: IncomingMessage | undefined;
  const hangUp = (): void => {
    response?.destroy();
    socket?.destroy();
  };
  signal.addEventListener("abort", hangUp);
  try {
    socket = await connectToOne(addresses, port, signal);
    if (isSecure) {
      problem = "the TLS handshake failed, or the certificate is not valid for the host";
      const host = bareHost(url);
      // Spelt out, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn it off.
      socket = secure({ socket, host, servername: isIP(host) ? undefined : host, rejectUnauthorized: true });
      await once(socket.on("error", ignore), "secureConnect", { signal });
    }

    problem = "the reply broke off, or is not valid HTTP in a known encoding";
    const outgoing = request({
      agent: Object.assign(new Agent(NO_PROXY), { createConnection: () => socket }),
      method: body === undefined ? "GET" : "POST",
      path: url.pathname + url.search,
      headers: { host: url.host, "user-agent": "callgate", "accept-encoding": "gzip, br", ...headers },
    });
    outgoing.on("error", ignore).on("upgrade", () => outgoing.emit("error", new Error(problem)));
    [response] = (await once(outgoing.end(body), "response", { signal })) as [IncomingMessage];
    const incoming = await read(response.on("error", ignore), maxBytes);
    // A body without a length ends when the socket closes, which is also what a time-out does.
    signal.throwIfAborted();
    return incoming;
  } catch (error) {
    if (signal.aborted) throw new OutboundError("the time ran out");
    throw error instanceof OutboundError ? error : new OutboundError(problem);
  } finally {
    signal.removeEventListener("abort", hangUp);
    hangUp();
  }
}

async function connectToOne(addresses: readonly string[], port: number, signal: AbortSignal): Promise<Socket> {
  for (const [index, host] of addresses.entries()) {
    signal.throwIfAborted();
    const socket = connect({ host, port }).on("error", ignore);
    const giveUp = (): unknown => socket.destroy(new Error("too slow"));
    const timer = index < addresses.length - 1 ? setTimeout(giveUp, NEXT_ADDRESS_MS) : undefined;
    try {
      await once(socket, "connect", { signal });
      return socket;
    } catch (error) {
      socket.destroy();
      if (/NotCapable/.test(String(error))) throw new OutboundError("Deno must be run with --allow-net");
    } finally {
      clearTimeout(timer);
    }
  }
  throw new Error("no address answered");
}

async function read(response: IncomingMessage, maxBytes: number): Promise<Incoming> {
  const { statusCode: status = 0, headers } = response;
  const { location } = headers;
  if (location !== undefined && REDIRECTS.includes(status)) {
    // Headers arrive as Latin-1, and servers write UTF-8 into this one.
    return {
      status,
      headers,
      body: Buffer.alloc(0),
      location: Buffer.from(location, "latin1").toString(),
      truncated: false,
    };
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of decompressed(response)) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBytes) break;
  }
  return { status, headers, body: Buffer.concat(chunks, Math.min(bytes, maxBytes)), truncated: bytes > maxBytes };
}

function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers["content-encoding"]?.toLowerCase() || "identity";
  const isEmpty = response.statusCode === 204 || response.headers["content-length"] === "0";
  if (encoding === "identity" || isEmpty) return response;
  const decompressor = DECOMPRESSORS.get(encoding);
  if (!decompressor) throw new Error("unknown encoding");
  return pipeline(response, decompressor(), ignore);
}

/** The step under way reports a stream's error. Without a listener, a later one would end the process. */
