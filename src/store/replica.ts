import { LIMITS } from "../core/limits.ts";
import type { MessageEvent, SessionEvent } from "../core/session/events.ts";
import { assumeTheWorst, Session } from "../core/session/session.ts";
import { type Cursor, nonce, type Streams, type Tail } from "./journal.ts";
import {
  type Commit,
  type Content,
  checkHeading,
  eachLine,
  isSeal,
  joinContent,
  NEWLINE,
  readLine,
  type Snapshot,
  UnreadableSession,
  writeStart,
} from "./records.ts";
import { eventsOf, liveMessages } from "./snapshot.ts";

/** A journal is compacted once it has grown by this much, and by the size of its snapshot. */
const LEAST_GROWTH_BYTES = 64 * 1024;
/** Or by this much, when it had to be read from its start: an editor hook reads it so for every call. */
const COLD_GROWTH_BYTES = 16 * 1024;

/** One process's copy of a session: the fold of its journal up to a cursor. */
export class Replica {
  readonly session = new Session();
  cursor: Cursor;
  /** The journal holds something that belongs in a snapshot, where damage cannot pass for less than it is. */
  needsSnapshot = false;
  private damagedAt: number | undefined;
  private messages: MessageEvent[] = [];
  /** Content is written first, and waits here for its commit. */
  private readonly waiting = new Map<string, Content["parts"]>();
  /** Where the last commit that took effect ends, and the size of the snapshot. Zero until that is read. */
  private settled = 0;
  private snapshotBytes = 0;
  private wasSlowToRead: boolean;

  /** Throws `UnreadableSession` unless the journal begins with a sound snapshot. */
  constructor(whole: Tail) {
    this.cursor = { id: whole.id, events: 0, content: 0 };
    const heading = Math.max(0, whole.events.indexOf(NEWLINE));
    checkHeading(whole.events.toString("utf8", 0, heading));
    this.cursor = { ...this.cursor, events: heading };
    this.advance({ ...whole, events: whole.events.subarray(heading) });
    if (this.settled === 0) throw new UnreadableSession();
    this.wasSlowToRead = this.bytes - this.snapshotBytes > Math.max(COLD_GROWTH_BYTES, this.snapshotBytes / 16);
  }

  /** About what it takes in memory: the indexed session, and its approvals and messages at two bytes a character. */
  get memoryBytes(): number {
    return this.session.bytes + 2 * this.bytes;
  }

  private get bytes(): number {
    return this.cursor.events + this.cursor.content;
  }

  get isOvergrown(): boolean {
    return this.wasSlowToRead || this.bytes - this.snapshotBytes > Math.max(LEAST_GROWTH_BYTES, this.snapshotBytes);
  }

  /** Folds in what follows the cursor. Returns whether the commit with the nonce `mine` took effect there. */
  advance(tail: Tail, mine?: string): boolean {
    const { id, events: offset } = this.cursor;
    // The rest is still being written, and so is its commit.
    const content = tail.content.subarray(0, tail.content.lastIndexOf(NEWLINE) + 1);
    eachLine(content, (line, end) => {
      const record = readLine<Content>(line);
      if (!record) return;
      if (this.settled === 0 && this.waiting.size === 0) this.snapshotBytes = end;
      this.waiting.set(record.nonce, record.parts);
    });
    let won = false;
    eachLine(tail.events, (line, end) => {
      const commit = readLine<Commit>(line);
      if (this.settled === 0) this.restore(commit as Snapshot | undefined, offset + end);
      else if (commit) won = (this.apply(commit, offset + end) && commit.nonce === mine) || won;
      else if (!isSeal(line)) this.assumeLoss();
    });
    this.cursor = { id, events: offset + tail.events.length, content: this.cursor.content + content.length };
    return won;
  }

  /** A record is lost, and may have been anything: a taint, the model's words, an approval's use, a counted call. */
  assumeLoss(): void {
    const open = this.session.approvals.all().filter(({ state }) => state === "pending" || state === "approved");
    this.session.apply([
      ...assumeTheWorst("a damaged record in its stored state"),
      { type: "distrust" },
      ...open.map(({ id }): SessionEvent => ({ type: "settle", id, state: "rejected" })),
    ]);
    this.damagedAt = Date.now();
    this.needsSnapshot = true;
  }

  /**
   * The calls that a lost record may have counted against the limits that `events` draw on: as many as a turn holds.
   * They are charged this late because only a spend tells the store which limits there are.
   */
  lostSpends(events: readonly SessionEvent[]): SessionEvent[] {
    const at = this.damagedAt;
    if (at === undefined) return [];
    const limits = new Map(events.flatMap((event) => (event.type === "spend" ? [[event.counter, event.keep]] : [])));
    return [...limits].flatMap(([counter, keep]) => {
      const calls = Math.min(keep, LIMITS.batch);
      const charged = (this.session.spent.get(counter)?.at(-calls) ?? 0) >= at;
      return charged ? [] : new Array<SessionEvent>(calls).fill({ type: "spend", counter, at, keep });
    });
  }

  /** The start of a journal that says in one record what this one says. */
  snapshot(): Streams<string> {
    const { session, damagedAt } = this;
    const { version, messages } = session;
    this.messages = liveMessages(this.messages);
    const events = eventsOf(session, this.messages);
    return writeStart({ nonce: nonce(), version, messages, spent: [...session.spent], damagedAt, events });
  }

  /** Carries on in the journal that begins with this replica's own snapshot, so that nothing is indexed again. */
  moveTo(cursor: Cursor): void {
    this.cursor = cursor;
    this.settled = cursor.events;
    this.snapshotBytes = this.bytes;
    this.needsSnapshot = false;
    this.wasSlowToRead = false;
    this.waiting.clear();
  }

  private restore(snapshot: Snapshot | undefined, end: number): void {
    if (snapshot?.version === undefined) throw new UnreadableSession();
    const { session } = this;
    if (!this.waiting.has(snapshot.nonce)) this.snapshotBytes = 0;
    this.snapshotBytes += end;
    this.apply(snapshot, end);
    session.version = snapshot.version;
    session.messages = snapshot.messages;
    for (const [counter, times] of snapshot.spent) session.setSpent(counter, times);
    this.damagedAt = snapshot.damagedAt;
    this.needsSnapshot = false;
  }

  private apply(commit: Commit, end: number): boolean {
    const events = joinContent(commit, this.waiting.get(commit.nonce));
    this.waiting.delete(commit.nonce);
    if (commit.after !== undefined && commit.after < this.settled) return false;
    const tools = this.session.allowlist?.size;
    try {
      this.session.apply(events);
    } catch {
      throw new UnreadableSession("the session holds an event that this callgate does not know; upgrade it");
    }
    for (const event of events) if (event.type === "message") this.messages.push(event);
    // Nothing that could be assumed of a lost record would stand in for an allowlist.
    if (this.session.allowlist?.size !== tools) this.needsSnapshot = true;
    this.settled = end;
    return true;
  }
}
