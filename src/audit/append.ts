import { closeSync, fstatSync, ftruncateSync, openSync, writeFileSync } from "node:fs";
import { readRange } from "../store/files.ts";
import type { Baton, Head } from "./baton.ts";
import { chainLines, FORMAT, isTorn, LONGEST_LINE, splitLine } from "./chain.ts";

/** What a file ends in. */
interface End {
  /** Undefined if the file holds no record. */
  readonly hash: string | undefined;
  readonly tornBytes: number;
  readonly lacksNewline: boolean;
}

/** Opened anew for each write, which is all that it takes to follow a rotation. */
export function openLogFile(path: string): number {
  const file = openSync(path, "a+", 0o600);
  if (fstatSync(file).isFile()) return file;
  closeSync(file);
  throw new Error("it is not a regular file");
}

/** Chains records on to the log, all or none. False, with nothing written, if it is another writer's turn. */
export function appendRecords(path: string, baton: Baton, bodies: readonly string[]): boolean {
  let head = baton.take();
  if (!head) return false;
  let file: number | undefined;
  try {
    file = openLogFile(path);
    const { size } = fstatSync(file);
    const end = endOf(file, size);
    if (end.hash !== undefined) head = { hash: end.hash, afterKill: false };

    const start = end.hash === undefined ? startOfFile(head) : "";
    const torn = end.tornBytes > 0 ? `,"tornBytes":${end.tornBytes}` : "";
    const { lines, hash } = chainLines(head.hash, bodies.with(0, bodies[0] + start + torn));
    const bytes = Buffer.from(end.lacksNewline ? `\n${lines}` : lines);
    if (!baton.hold(head)) return false;
    writeAfter(file, size - end.tornBytes, end.tornBytes > 0, bytes);
    head = { hash, afterKill: false };
    return true;
  } finally {
    baton.release(head);
    if (file !== undefined) closeSync(file);
  }
}

function startOfFile({ hash, afterKill }: Head): string {
  return `,"format":${FORMAT},"prev":"${hash}"${afterKill ? ',"afterKill":true' : ""}`;
}

/** A torn line is cut off, as is a write that fails: no reply was sent for either. */
function writeAfter(file: number, size: number, cut: boolean, bytes: Buffer): void {
  if (cut) ftruncateSync(file, size);
  try {
    writeFileSync(file, bytes);
  } catch (error) {
    if (fstatSync(file).size > size) ftruncateSync(file, size);
    throw error;
  }
}

/** Passes over lines that are not records, and leaves them for `audit verify` to find. */
function endOf(file: number, size: number): End {
  const text = readRange(file, Math.max(0, size - 2 * LONGEST_LINE), size).toString("latin1");
  const unfinished = text.slice(text.lastIndexOf("\n") + 1);
  const tornBytes = isTorn(unfinished) ? unfinished.length : 0;
  const lacksNewline = unfinished.length > tornBytes;
  for (let end = text.length - tornBytes; end > 0; end = text.lastIndexOf("\n", end - 1)) {
    const hash = splitLine(text.slice(0, end).trimEnd())?.hash;
    if (hash !== undefined) return { hash, tornBytes, lacksNewline };
  }
  // Most likely the wrong file was named, and it must not be written to, let alone cut.
  const ours = '{"time":"';
  if (size > tornBytes || !ours.startsWith(text.slice(0, ours.length))) throw new Error("it is not an audit log");
  return { hash: undefined, tornBytes, lacksNewline };
}
