import { andThen, type Eventual, orElse } from "../core/eventual.ts";
import { nodeCrypto } from "../core/hash.ts";
import { LIMITS, MIB } from "../core/limits.ts";
import type { SessionEvent } from "../core/session/events.ts";
import type { Session } from "../core/session/session.ts";
import { idleMsOf, type Journal, newJournalId, nonce, type Streams, type Tail } from "./journal.ts";
import { UnreadableSession, writeCommit, writeStart } from "./records.ts";
import { Replica } from "./replica.ts";
import { type Store, StoreError } from "./store.ts";

/** Half of a snapshot, so that no one call can leave a session too large to compact. */
const LARGEST_COMMIT_BYTES = 32 * MIB;
const LARGEST_SNAPSHOT_BYTES = 64 * MIB;
const CACHED_SESSIONS = 10_000;
const CACHED_BYTES = LIMITS.sessionBytesInMemory;
const MOST_ATTEMPTS = 100;
const READ_AT_ONCE = 200;
/** Versions start at random, so those of two sessions of the same name, one after the other, lie far apart. */
const FIRST_VERSIONS = 2 ** 47;
const SAME_SESSION_WITHIN = 2 ** 24;

/** One operation's hold on a session. `replica` is undefined while the session is unread or gone. */
interface Hold {
  readonly key: string;
  replica: Replica | undefined;
}

/** Sessions that outlive a process. Each is the fold of a journal, kept in memory and caught up at each use. */
export class JournalStore implements Store {
  /** Least recently used first. */
  private readonly cache = new Map<string, Replica>();
  private cachedBytes = 0;

  constructor(
    private readonly journal: Journal,
    private readonly idleMs: () => number,
  ) {}

  create(key: string, events: readonly SessionEvent[]): Eventual<boolean> {
    const version = nodeCrypto().randomInt(FIRST_VERSIONS);
    const messages = events.filter(({ type }) => type === "message").length;
    const start = storable(writeStart({ nonce: nonce(), version, messages, spent: [], events }));
    return this.journal.create(key, newJournalId(this.idleMs()), start);
  }

  load(key: string): Eventual<Session | undefined> {
    return this.holding(key, (hold) =>
      andThen(this.catchUp(hold, true), () => andThen(this.secure(hold), () => hold.replica?.session)),
    );
  }

  commit(key: string, events: readonly SessionEvent[], expectedVersion?: number): Eventual<boolean> {
    return this.holding(key, (hold) => {
      const isCurrent =
        hold.replica && (expectedVersion ?? hold.replica.session.version) === hold.replica.session.version;
      return andThen(isCurrent ? undefined : this.catchUp(hold, false), () =>
        andThen(this.compactIfDue(hold, events), () => this.write(hold, events, expectedVersion, 1)),
      );
    });
  }

  remove(key: string): Eventual<void> {
    this.take(key);
    return this.journal.remove(key);
  }

  all(): Eventual<Session[]> {
    return andThen(this.journal.keys(), (keys) => this.peekAll(keys, []));
  }

  close(): Eventual<void> {
    return this.journal.close();
  }

  private write(
    hold: Hold,
    events: readonly SessionEvent[],
    expectedVersion: number | undefined,
    attempt: number,
  ): Eventual<boolean> {
    const { key, replica } = hold;
    if (!replica || (expectedVersion !== undefined && expectedVersion !== replica.session.version)) return false;
    if (attempt > MOST_ATTEMPTS) throw new StoreError("other processes keep replacing the session; try again");
    // If any calls were lost, they go in instead, and the caller decides again with them counted.
    const lost = expectedVersion === undefined ? [] : replica.lostSpends(events);
    const after = expectedVersion === undefined ? undefined : replica.cursor.events;
    const commit = { nonce: nonce(), after, events: lost.length > 0 ? lost : events };
    const durable = events.some((event) => mustLast(event, replica.session));
    return andThen(this.journal.append(key, replica.cursor, storable(writeCommit(commit)), durable), (tail) => {
      if (this.absorb(hold, tail, commit.nonce)) return andThen(this.secure(hold), () => lost.length === 0);
      return andThen(this.catchUp(hold, false), () => this.write(hold, events, expectedVersion, attempt + 1));
    });
  }

  private catchUp(hold: Hold, use: boolean): Eventual<unknown> {
    return andThen(this.journal.read(hold.key, hold.replica?.cursor, use), (tail) => this.absorb(hold, tail));
  }

  /** Returns whether the commit with the nonce `mine` took effect. A replica whose fold fails is dropped. */
  private absorb(hold: Hold, tail: Tail | undefined, mine?: string): boolean {
    const { replica } = hold;
    if (tail && !tail.whole && tail.events.length === 0) return false;
    hold.replica = undefined;
    if (!tail) return false;
    if (replica && !tail.whole) {
      const won = replica.advance(tail, mine);
      hold.replica = replica;
      return won;
    }
    hold.replica = new Replica(tail);
    // The same session, but with less in it than before: cut off, or brought back from a backup.
    const behind = (replica?.session.version ?? 0) - hold.replica.session.version;
    if (replica?.cursor.id === tail.id || (behind > 0 && behind < SAME_SESSION_WITHIN)) hold.replica.assumeLoss();
    return false;
  }

  /** May fail without harm: the replica is right as it is, and its next use tries again. */
  private secure(hold: Hold): Eventual<void> {
    const { key, replica } = hold;
    if (replica?.needsSnapshot) return orElse(() => this.compact(key, replica), unlessStoreError);
  }

  /** A session that cannot be compacted takes nothing more, except taint. */
  private compactIfDue({ key, replica }: Hold, events: readonly SessionEvent[]): Eventual<void> {
    if (!replica?.isOvergrown) return;
    const compact = (): Eventual<void> => this.compact(key, replica);
    return events.some((event) => mustLast(event, replica.session)) ? orElse(compact, unlessStoreError) : compact();
  }

  private compact(key: string, replica: Replica): Eventual<void> {
    const start = replica.snapshot();
    const id = newJournalId(idleMsOf(replica.cursor.id));
    const end = { id, events: Buffer.byteLength(start.events), content: Buffer.byteLength(start.content) };
    if (end.events + end.content > LARGEST_SNAPSHOT_BYTES) {
      throw new StoreError(
        `the session holds more than the limit of ${LARGEST_SNAPSHOT_BYTES / MIB} MiB; start a new one`,
      );
    }
    return andThen(this.journal.replace(key, replica.cursor, id, start), (won) => {
      if (won) replica.moveTo(end);
    });
  }

  private peekAll(keys: string[], found: Session[]): Eventual<Session[]> {
    while (keys.length > 0) {
      const peeks = keys.splice(-READ_AT_ONCE).map((key) => this.peek(key, found));
      if (peeks.some((peek) => peek instanceof Promise))
        return Promise.all(peeks).then(() => this.peekAll(keys, found));
    }
    return found;
  }

  /** A session that is corrupt can allow nothing, and must not hide the others. */
  private peek(key: string, found: Session[]): Eventual<void> {
    const read = (hold: Hold): Eventual<void> =>
      andThen(this.catchUp(hold, false), () => {
        if (hold.replica) found.push(hold.replica.session);
      });
    return orElse(
      () => this.holding(key, read),
      (error) => {
        if (!(error instanceof UnreadableSession)) throw error;
      },
    );
  }

  /** The replica is out of the cache meanwhile, so no two operations advance the same one: the second reads its own. */
  private holding<T>(key: string, work: (hold: Hold) => Eventual<T>): Eventual<T> {
    const hold = { key, replica: this.take(key) };
    let result: Eventual<T> | undefined;
    try {
      result = work(hold);
      return result instanceof Promise ? result.finally(() => this.release(hold)) : result;
    } finally {
      if (!(result instanceof Promise)) this.release(hold);
    }
  }

  private take(key: string): Replica | undefined {
    const replica = this.cache.get(key);
    this.cache.delete(key);
    this.cachedBytes -= replica?.memoryBytes ?? 0;
    return replica;
  }

  private release({ key, replica }: Hold): void {
    if (!replica) return;
    this.take(key);
    this.cachedBytes += replica.memoryBytes;
    if (this.cache.size >= CACHED_SESSIONS || this.cachedBytes > CACHED_BYTES) {
      for (const oldest of this.cache.keys()) {
        if (this.cache.size < 0.9 * CACHED_SESSIONS && this.cachedBytes < 0.9 * CACHED_BYTES) break;
        this.take(oldest);
      }
    }
    this.cache.set(key, replica);
  }
}

function storable(lines: Streams<string>): Streams<string> {
  if (Buffer.byteLength(lines.events) + Buffer.byteLength(lines.content) <= LARGEST_COMMIT_BYTES) return lines;
  throw new StoreError(`this would add more than the limit of ${LARGEST_COMMIT_BYTES / MIB} MiB to it at once`);
}

/** The few events whose loss would loosen a session at once. */
function mustLast(event: SessionEvent, { taintedBy, privateBy }: Session): boolean {
  if (event.type === "taint") return taintedBy === undefined;
  return event.type === "private" ? privateBy === undefined : event.type === "settle";
}

function unlessStoreError(error: unknown): void {
  if (!(error instanceof StoreError)) throw error;
}
