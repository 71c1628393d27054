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
