import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf } from "../store/files.ts";
import { LONGEST_LINE } from "./chain.ts";
import type { AuditRecord } from "./record.ts";

export interface Line {
  readonly text: string;
  /** Counted from 1. */
  readonly number: number;
  /** Only a file's last line can lack its newline. */
  readonly finished: boolean;
}

const CAUSES = new Map([
  ["ENOENT", "no such file"],
  ["EISDIR", "is a folder, not a file"],
  ["EACCES", "permission denied"],
]);

/**
 * A log's lines, some at a time, in bounded memory: one that is too long to be a record is cut short. A byte order mark
 * and carriage returns, which a copy by way of Windows may gain, are set aside.
 */
export async function* linesOf(path: string): AsyncGenerator<Line[]> {
  const decoder = new TextDecoder();
  let rest = "";
  let number = 0;
  try {
    for await (const chunk of open(path)) {
      const texts = (rest + decoder.decode(chunk, { stream: true })).split("\n");
      rest = (texts.pop() as string).slice(0, LONGEST_LINE);
      yield texts.map((text) => ({
        text: text.endsWith("\r") ? text.slice(0, -1) : text,
        number: ++number,
        finished: true,
      }));
    }
  } catch (error) {
    throw new Error(`${path}: ${CAUSES.get(codeOf(error) ?? "") ?? (error as Error).message}`);
  }
  rest += decoder.decode();
  if (rest !== "") yield [{ text: rest, number: number + 1, finished: false }];
}

function open(path: string): Readable {
  const file = createReadStream(path);
  // An error reaches the reader through the last stream.
  return path.endsWith(".gz") ? pipeline(file, createGunzip(), () => {}) : file;
}

/** Undefined unless the line has a record's shape. Its fields may still hold anything. */
export function parseRecord(text: string): AuditRecord | undefined {
  try {
    const record = JSON.parse(text);
    return typeof record.time === "string" && typeof record.event === "string" ? record : undefined;
  } catch {
    return undefined;
  }
}
