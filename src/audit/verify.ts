import { FORMAT, hashAfter, isTorn, NO_RECORD, RECORDS_PER_WRITE, splitLine } from "./chain.ts";
import { type Line, linesOf, parseRecord } from "./read.ts";

export interface Verification {
  /** How many records are sound, and the hash of the last of them. */
  readonly records: number;
  readonly head: string | undefined;
  /** What a reader should know of a chain that is whole. */
  readonly notes: readonly string[];
  /** The first fault, with its file and line. */
  readonly fault?: string;
}

/** Checks files, oldest first, as one chain. With `knownHead`, the chain must reach or pass that hash. */
export async function verify(paths: readonly string[], knownHead?: string): Promise<Verification> {
  const chain = new Chain(knownHead);
  const result = (fault?: string): Verification => ({
    records: chain.records,
    head: chain.head,
    notes: chain.notes,
    fault,
  });
  for (const path of paths) {
    for await (const lines of linesOf(path)) {
      for (const line of lines) {
        const fault = chain.add(line, path);
        if (fault !== undefined) return result(`${path}: line ${line.number}: ${fault}`);
      }
    }
  }
  if (knownHead === undefined) return result();
  if (chain.knownAt === undefined) return result("no record has the given head: the log was cut short, or rewritten");
  if (chain.knownAt < chain.records) chain.notes.push(`the given head is that of record ${chain.knownAt}`);
  return result();
}

class Chain {
  records = 0;
  head: string | undefined;
  readonly notes: string[] = [];
  /** How many records there were when the known head went by. */
  knownAt: number | undefined;
  /** A ring of the latest heads, as far back as a killed writer's last write can reach. */
  private readonly recent: string[] = [];

  constructor(private readonly knownHead: string | undefined) {}

  /** Returns what is wrong with the line, if anything. */
  add({ text, number, finished }: Line, path: string): string | undefined {
    if (!finished && isTorn(text)) {
      this.notes.push(`${path}: line ${number} is unfinished: its writer was killed, or is still writing`);
      return undefined;
    }
    const parts = splitLine(text);
    if (!parts) return "is not an audit record";
    const start = parts.body.includes('"format":') ? parseRecord(text) : undefined;
    if (start && Number(start.format) > FORMAT) {
      return `is in format ${Number(start.format)}, and this callgate reads ${FORMAT}; upgrade it`;
    }
    const prev = typeof start?.prev === "string" ? start.prev : this.head;
    if (prev === undefined) return "is not the first record of a file: the lines before it are missing";
    if (hashAfter(prev, parts.body) !== parts.hash) {
      return "does not follow from the record before it: it was changed, inserted or moved, or lines before it are missing";
    }
    if (this.head === undefined) {
      if (prev !== NO_RECORD) this.notes.push(`${path} continues an earlier file, whose head was ${prev}`);
      this.pass(prev);
    } else if (prev !== this.head) {
      if (!start?.afterKill || !this.recent.includes(prev)) {
        return "does not continue from the record before it: records or files are missing, or are not given oldest first";
      }
      this.notes.push(
        `${path} was begun just after a writer was killed, and does not cover that writer's last records`,
      );
    }
    this.records++;
    this.pass(parts.hash);
    return undefined;
  }

  private pass(hash: string): void {
    this.head = hash;
    this.recent[this.records % (RECORDS_PER_WRITE + 1)] = hash;
    if (hash === this.knownHead) this.knownAt = this.records;
  }
}
