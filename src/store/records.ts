import { sha256 } from "../core/hash.ts";
import type { SessionEvent } from "../core/session/events.ts";
import type { Streams } from "./journal.ts";
import { StoreError } from "./store.ts";

const FORMAT = 1;
const HEADING = `callgate state ${FORMAT}`;
const SUM_DIGITS = 12;
const SEAL = /^> (\d+) ([0-9a-f]+-\d+)$/;
export const NEWLINE = 0x0a;

/** One session cannot be used, while the store and its other sessions can. */
export class UnreadableSession extends StoreError {
  constructor(message = "the session's stored state is corrupt; start a new session") {
    super(message);
  }
}

/** One commit. */
export interface Commit {
  readonly nonce: string;
  /** How much of the journal its writer had read. It is void if another commit took effect past that point. */
  readonly after?: number;
  readonly events: readonly SessionEvent[];
}

/** A journal's first record: the session as it stood when the journal began. */
export interface Snapshot extends Commit {
  readonly version: number;
  readonly messages: number;
  readonly spent: readonly [counter: string, times: number[]][];
  readonly damagedAt?: number;
}

/** The content of a commit's events, by position. */
export interface Content {
  readonly nonce: string;
  readonly parts: readonly unknown[];
}

export function writeCommit(commit: Commit): Streams<string> {
  const parts = commit.events.map((event) => ("content" in event ? event.content : undefined));
  if (parts.every((part) => part === undefined)) return { events: writeLine(commit), content: "" };
  const events = commit.events.map((event) => ({ ...event, content: undefined }));
  return { events: writeLine({ ...commit, events }), content: writeLine({ nonce: commit.nonce, parts }) };
}

export function writeStart(snapshot: Snapshot): Streams<string> {
  const { events, content } = writeCommit(snapshot);
  return { events: HEADING + events, content: `${HEADING}\n${content}` };
}

export function joinContent({ events }: Commit, parts: Content["parts"] | undefined): readonly SessionEvent[] {
  if (!parts) return events;
  return events.map((event, index) => (parts[index] ? ({ ...event, content: parts[index] } as SessionEvent) : event));
}

export function checkHeading(line: string): void {
  if (line === HEADING) return;
  const format = /^callgate state (\d{1,9})$/.exec(line)?.[1];
  if (format === undefined) throw new UnreadableSession();
  throw new UnreadableSession(
    `the session is stored in format ${format}, and this callgate reads ${FORMAT}; upgrade it`,
  );
}

/** The newline in front keeps the line apart from one that a killed writer left unfinished. */
function writeLine(value: object): string {
  const json = JSON.stringify(value);
  return `\n${sumOf(json)} ${json}\n`;
}

/** Undefined for a line that is not as it was written. */
export function readLine<T>(line: string): T | undefined {
  const json = line.slice(SUM_DIGITS + 1);
  return line.startsWith(sumOf(json)) ? JSON.parse(json) : undefined;
}

function sumOf(json: string): string {
  return sha256(json).slice(0, SUM_DIGITS);
}

/** Calls back with each line that is not empty, and the offset at which it ends. */
export function eachLine(bytes: Buffer, visit: (line: string, end: number) => void): void {
  for (let start = 0; start < bytes.length;) {
    const newline = bytes[start] === NEWLINE ? start : bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    if (end > start) visit(bytes.toString("utf8", start, end), end);
    start = end + 1;
  }
}

/** Ends a journal file and names its successor, but only if it lands at `offset`: if nothing came in between. */
export function writeSeal(offset: number, next: string): string {
  return `\n> ${offset} ${next}\n`;
}

export function isSeal(line: string): boolean {
  return SEAL.test(line);
}

/** The seal that holds among `bytes`, which begin at `offset` of their file. */
export function findSeal(bytes: Buffer, offset: number): { at: number; next: string } | undefined {
  for (let at = bytes.indexOf("\n>"); at >= 0; at = bytes.indexOf("\n>", at + 1)) {
    const [, claimed, next] = SEAL.exec(bytes.toString("utf8", at + 1, bytes.indexOf(NEWLINE, at + 1))) ?? [];
    if (next !== undefined && Number(claimed) === offset + at) return { at, next };
  }
  return undefined;
}
