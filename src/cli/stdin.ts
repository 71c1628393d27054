import { fstatSync } from "node:fs";
import type { Readable } from "node:stream";
import { LIMITS } from "../core/limits.ts";

const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/** All of stdin, as one message. Stops reading at the size limit. */
export async function readStdin(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LIMITS.messageBytes)
      throw new Error(`the input is larger than ${LIMITS.messageBytes / 1024 / 1024} MiB`);
  }
  const bytes = Buffer.concat(chunks);
  return bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? bytes.subarray(3) : bytes;
}

const CHUNK_BYTES = 256 * 1024;

/** Hands on stdin as it arrives. A chunk is valid only until `onChunk` returns. */
export function streamStdin(onChunk: (chunk: Buffer) => void): Readable {
  const stats = fstatSync(0);
  // Reading a pipe into one buffer saves a tenth of a round trip and some megabytes. Only Node has always offered it.
  const isNode = !process.versions.deno && !process.versions.bun;
  if (!isNode || !(stats.isFIFO() || stats.isSocket())) return process.stdin.on("data", onChunk);
  const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);
  const callback = (length: number): boolean => {
    onChunk(buffer.subarray(0, length));
    return true;
  };
  const options = { fd: 0, readable: true, writable: false, onread: { buffer, callback } };
  return new (process.getBuiltinModule("node:net").Socket)(options).resume();
}
