import { BARRIER, eachRun, standsWholeAt } from "./borders.ts";

/** Text is searched as it is until this much has gathered; then it is indexed. Small sessions never pay for an index. */
const BLOCK_CHARACTERS = 8192;
/** A look-up gives up, and so does not vouch, after this many places. It takes a value made of very common phrases. */
const MOST_PROBES = 10_000;
const MOST_RUNS_FOLLOWED = 16;

// One entry for each run and each three in a row, as four numbers in a row.
const HASH = 0;
const BLOCK = 1;
const OFFSET = 2;
const PREVIOUS = 3;
const WIDTH = 4;
const NO_INDEX = new Int32Array(0);

/** Trusted prose. Says whether a value stands whole in it, in a time that does not grow with its length. */
export class Corpus {
  private recent = "";
  private readonly blocks: string[] = [];
  private entries = NO_INDEX;
  /** The newest entry for each bucket of hashes. Entries chain to older ones, and 0 ends a chain. */
  private buckets = NO_INDEX;
  private used = WIDTH;
  private longestText = 0;

  get indexBytes(): number {
    return this.entries.byteLength + this.buckets.byteLength;
  }

  add(text: string): void {
    this.longestText = Math.max(this.longestText, text.length);
    this.recent += `${text}\n${BARRIER}\n`;
    if (this.recent.length < BLOCK_CHARACTERS) return;
    const block = this.blocks.push(this.recent) - 1;
    eachRun(this.recent, (hash, triple, offset) => {
      this.index(hash, block, offset);
      if (triple !== undefined) this.index(triple, block, offset);
    });
    this.recent = "";
  }

  has(value: string): boolean {
    if (value.length > this.longestText || value.includes(BARRIER)) return false;
    const runs: { hash: number; offset: number; entry: number }[] = [];
    eachRun(value, (single, triple, offset) => {
      const hash = triple ?? single;
      if (runs.length < MOST_RUNS_FOLLOWED) runs.push({ hash, offset, entry: this.buckets[this.bucketOf(hash)] ?? 0 });
    });
    if (runs.length === 0) return false;
    for (let at = this.recent.indexOf(value); at >= 0; at = this.recent.indexOf(value, at + 1)) {
      if (standsWholeAt(this.recent, value, at)) return true;
    }
    // A match lies on the chain of every run, so walk them in step: the rarest run ends the search.
    for (let probes = 0; probes < MOST_PROBES; probes += runs.length) {
      for (const run of runs) {
        if (run.entry === 0) return false;
        if (this.field(run.entry, HASH) === run.hash) {
          const block = this.blocks[this.field(run.entry, BLOCK)] as string;
          if (standsWholeAt(block, value, this.field(run.entry, OFFSET) - run.offset)) return true;
        }
        run.entry = this.field(run.entry, PREVIOUS);
      }
    }
    return false;
  }

  private field(entry: number, field: number): number {
    return this.entries[entry + field] as number;
  }

  private bucketOf(hash: number): number {
    return hash & (this.buckets.length - 1);
  }

  private index(hash: number, block: number, offset: number): void {
    if (this.used + WIDTH > this.entries.length) this.grow();
    this.entries[this.used + HASH] = hash;
    this.entries[this.used + BLOCK] = block;
    this.entries[this.used + OFFSET] = offset;
    this.chain(this.used);
    this.used += WIDTH;
  }

  private chain(entry: number): void {
    const bucket = this.bucketOf(this.field(entry, HASH));
    this.entries[entry + PREVIOUS] = this.buckets[bucket] as number;
    this.buckets[bucket] = entry;
  }

  private grow(): void {
    const larger = new Int32Array(Math.max(1024, this.entries.length * 2));
    larger.set(this.entries);
    this.entries = larger;
    this.buckets = new Int32Array(larger.length / WIDTH);
    for (let entry = WIDTH; entry < this.used; entry += WIDTH) this.chain(entry);
  }
}
