import { LIMITS } from "../core/limits.ts";
import type { SessionEvent } from "../core/session/events.ts";
import { Session } from "../core/session/session.ts";
import { type Store, StoreError } from "./store.ts";

interface Entry {
  readonly session: Session;
  usedAt: number;
}

const SWEEP_EVERY_MS = 60_000;
const FULL = "the open sessions fill the memory that is set aside for them";
const CLOSE_SOME = `${FULL}; close some, or use --state`;

/** Asked only once the fixed bound is passed, because the module takes time to load. */
function quarterOfHeap(): number {
  return process.getBuiltinModule("node:v8").getHeapStatistics().heap_size_limit / 4;
}

/** What stands in for an event when nothing more can be kept. As at a session's own bounds, it can only tighten. */
function withoutGrowth(event: SessionEvent): SessionEvent[] {
  if (event.type === "seen") return [];
  if (event.type === "written") return [{ type: "distrust" }];
  return [
    event.type === "message" && event.content ? { ...event, content: undefined, vouches: false, note: FULL } : event,
  ];
}

/** Sessions that live and end with the process. */
export class MemoryStore implements Store {
  private readonly entries = new Map<string, Entry>();
  /** Sessions that hold approvals, by when they first did, and what those approvals add up to. */
  private readonly holders = new Set<Session>();
  private approvals = 0;
  private approvalCharacters = 0;
  private bytes = 0;
  private room: number | undefined;
  private sweptAt = Date.now();

  /** `idleMs` is asked each time, so that it follows a reloaded policy. */
  constructor(private readonly idleMs: () => number) {}

  create(key: string, events: readonly SessionEvent[]): boolean {
    const full = (): boolean => this.entries.size >= LIMITS.openSessions;
    if (Date.now() - this.sweptAt > (full() || this.isFull() ? 1000 : SWEEP_EVERY_MS)) this.sweep();
    if (this.live(key, Date.now())) return false;
    if (full()) throw new StoreError(`${LIMITS.openSessions} sessions are open, which is the limit; close some`);
    if (this.isFull()) throw new StoreError(CLOSE_SOME);
    this.entries.set(key, { session: new Session({ keepsPreviews: false }), usedAt: Date.now() });
    return this.commit(key, events);
  }

  load(key: string, now = Date.now()): Session | undefined {
    const entry = this.live(key, now);
    if (entry) entry.usedAt = now;
    return entry?.session;
  }

  commit(key: string, events: readonly SessionEvent[], expectedVersion?: number): boolean {
    const session = this.entries.get(key)?.session;
    if (!session || (expectedVersion !== undefined && expectedVersion !== session.version)) return false;
    const isFull = this.isFull();
    if (isFull && !session.allowlist && events.some(({ type }) => type === "narrow")) throw new StoreError(CLOSE_SOME);
    const shown = session.history.length;
    this.count(session, -1);
    session.apply(isFull ? events.flatMap(withoutGrowth) : events);
    if (isFull) session.history = session.history.slice(-Math.max(1, shown));
    this.count(session, 1);
    if (session.approvals.size > 0) this.holders.add(session);
    if (this.isOverBound()) this.lapseApprovals();
    return true;
  }

  remove(key: string): void {
    const session = this.entries.get(key)?.session;
    if (!session) return;
    this.count(session, -1);
    this.holders.delete(session);
    this.entries.delete(key);
  }

  all(): Session[] {
    this.sweep();
    return Array.from(this.entries.values(), (entry) => entry.session);
  }

  close(): void {}

  private live(key: string, now: number): Entry | undefined {
    const entry = this.entries.get(key);
    if (!entry || now - entry.usedAt < this.idleMs()) return entry;
    this.remove(key);
    return undefined;
  }

  private sweep(): void {
    this.sweptAt = Date.now();
    for (const key of this.entries.keys()) this.live(key, this.sweptAt);
  }

  private isFull(): boolean {
    if (this.bytes < LIMITS.sessionBytesInMemory) return false;
    this.room ??= quarterOfHeap();
    return this.bytes >= this.room;
  }

  private count({ approvals, bytes }: Session, sign: 1 | -1): void {
    this.bytes += sign * bytes;
    this.approvals += sign * approvals.size;
    this.approvalCharacters += sign * approvals.characters;
  }

  private isOverBound(share = 1): boolean {
    return (
      this.approvals > share * LIMITS.approvalsInMemory ||
      (this.approvals > 1 && this.approvalCharacters > share * LIMITS.approvalCharactersInMemory)
    );
  }

  /** Each session in turn gives up its oldest, until there is room for a while. */
  private lapseApprovals(): void {
    for (const session of this.holders) {
      if (!this.isOverBound(0.95)) return;
      this.count(session, -1);
      session.approvals.lapseOldest();
      this.count(session, 1);
      this.holders.delete(session);
      if (session.approvals.size > 0) this.holders.add(session);
    }
  }
}
