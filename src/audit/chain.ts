import { sha256 } from "../core/hash.ts";

// A line is a body, which is a JSON object without its closing brace, and then the hash that ends it.
const HASH_KEY = ',"hash":"';
const ENDING = /^,"hash":"([0-9a-f]{64})"}$/;
const ENDING_LENGTH = HASH_KEY.length + 64 + 2;

export const FORMAT = 1;
/** What the very first record follows. */
export const NO_RECORD = "0".repeat(64);
/** The most that one write holds, and so the most that a writer which is killed can add without passing on the head. */
export const RECORDS_PER_WRITE = 1000;
/** Well over what the bounded fields of a record add up to. */
export const LONGEST_LINE = 8192;

export function hashAfter(head: string, body: string): string {
  return sha256(head + body);
}

/** The lines for these bodies, and the hash of the last. */
export function chainLines(head: string, bodies: readonly string[]): { lines: string; hash: string } {
  let lines = "";
  let hash = head;
  for (const body of bodies) {
    // As `hashAfter`. Hashing joins the body's pieces into one, and the slice spares the write from doing so again.
    const hashed = hash + body;
    hash = sha256(hashed);
    lines += `${hashed.slice(hash.length)}${HASH_KEY}${hash}"}\n`;
  }
  return { lines, hash };
}

export function splitLine(line: string): { body: string; hash: string } | undefined {
  const hash = ENDING.exec(line.slice(-ENDING_LENGTH))?.[1];
  return hash === undefined ? undefined : { body: line.slice(0, -ENDING_LENGTH), hash };
}

/** Whether a file's last line, which has no newline, is the beginning of a record that was never finished. */
export function isTorn(line: string): boolean {
  const hashAt = line.indexOf(HASH_KEY);
  return line.startsWith("{") && line.length < (hashAt < 0 ? LONGEST_LINE : hashAt + ENDING_LENGTH);
}
