import { andThen, type Eventual, ignore, orElse } from "../core/eventual.ts";
import { LIMITS } from "../core/limits.ts";
import type { SessionEvent } from "../core/session/events.ts";
import { assumeTheWorst, type Session } from "../core/session/session.ts";
import { detached } from "../core/text.ts";
import { type Store, StoreError } from "../store/store.ts";
import { UnknownSession } from "./errors.ts";
import { keyOfSession, randomId } from "./ids.ts";
import { Lanes } from "./lanes.ts";

const RETRY_MS = 250;
export const LOST_REPORT = { type: "taint", source: "a report that could not be read or stored" } as const;

/** One connection's view of a store. It has a session of its own, and it never forgets a taint that it was told of. */
export class Sessions {
  readonly lanes = new Lanes();
  readonly ownKey = randomId();
  readonly ownName = `connection-${this.ownKey}`;
  private own: "unused" | "open" | "closed" = "unused";
  /** The key of each named session that this connection has used. */
  private readonly keys = new Map<string, string>();
  /** Taint that has not reached the store yet. It goes in before anything else happens to its session. */
  private readonly owed = new Map<string, SessionEvent[]>();
  /** Set once a report was lost whose session could not be told: it may have been one that is first used later. */
  private lostOne = false;
  private retry: NodeJS.Timeout | undefined;

  constructor(readonly store: Store) {}

  keyOf(name: string | undefined): string {
    if (name === undefined) return this.ownKey;
    return this.keys.get(name) ?? this.firstUse(name);
  }

  /** The session, with all that it is owed. Fails with `UnknownSession` or a `StoreError`. */
  load(key: string, now?: number): Eventual<Session> {
    const loaded = this.store.load(key, now);
    return loaded instanceof Promise ? loaded.then((late) => this.settle(key, late)) : this.settle(key, loaded);
  }

  /** Starts a session. False if it is open already. */
  create(key: string, events: readonly SessionEvent[]): Eventual<boolean> {
    return andThen(this.store.create(key, events), (created) => {
      if (created) this.owed.delete(key);
      return created;
    });
  }

  /** Commits events that cannot conflict. */
  add(key: string, events: readonly SessionEvent[]): Eventual<void> {
    if (events.length === 0) return;
    return andThen(this.store.commit(key, events), (committed) => {
      if (!committed) throw new UnknownSession();
    });
  }

  remove(key: string, name: string | undefined): Eventual<void> {
    if (name === undefined) this.own = "closed";
    else this.keys.delete(name);
    return this.store.remove(key);
  }

  /** Notes taint for a session, to be committed before its next use, and soon even if there is none. */
  owe(key: string, events: readonly SessionEvent[]): void {
    const owed = this.owed.get(key) ?? [];
    this.owed.set(key, [...owed, ...events.filter((event) => !owed.some(({ type }) => type === event.type))]);
    this.retry ??= setTimeout(() => this.payAll(), RETRY_MS).unref();
  }

  /** Returns the names and keys of the sessions that a lost report may have been for. */
  suspectAll(): [name: string | undefined, key: string][] {
    this.lostOne = true;
    return [[undefined, this.ownKey], ...this.keys];
  }

  /** Throws a `StoreError` if some taint could not be stored. */
  async close(): Promise<void> {
    await this.lanes.idle();
    this.owed.delete(this.ownKey);
    this.payAll();
    await this.lanes.idle();
    clearTimeout(this.retry);
    // Nobody else can use it, and if the store is down it expires by itself.
    if (this.own === "open") await orElse(() => this.store.remove(this.ownKey), ignore);
    await this.store.close();
    if (this.owed.size > 0) throw new StoreError(`the taint of ${this.owed.size} sessions could not be stored`);
  }

  private firstUse(name: string): string {
    const key = keyOfSession(name);
    if (this.keys.size >= 2 * LIMITS.openSessions) this.keys.clear();
    this.keys.set(detached(name), key);
    if (this.lostOne) this.owe(key, [LOST_REPORT]);
    return key;
  }

  private settle(key: string, session: Session | undefined): Eventual<Session> {
    if (!session) return this.startOwn(key);
    const owed = this.owed.size > 0 ? this.owed.get(key) : undefined;
    if (!owed) return session;
    return andThen(this.add(key, owed), () => {
      if (this.owed.get(key) === owed) this.owed.delete(key);
      return this.load(key);
    });
  }

  /** The connection's own session is stored at first use. If it is then lost, it comes back as unknown, not as clean. */
  private startOwn(key: string): Eventual<Session> {
    if (key !== this.ownKey || this.own === "closed") {
      this.owed.delete(key);
      throw new UnknownSession();
    }
    const past = this.own === "open" ? assumeTheWorst("the loss of its earlier state") : [];
    return andThen(this.store.create(key, [{ type: "open", name: this.ownName, vars: "{}" }, ...past]), () => {
      this.own = "open";
      return andThen(this.store.load(key), (session) => {
        if (!session) throw new StoreError("the store does not keep sessions");
        return this.settle(key, session);
      });
    });
  }

  private payAll(): void {
    this.retry = undefined;
    for (const key of [...this.owed.keys()]) {
      const pay = (): Eventual<unknown> => this.owed.has(key) && this.load(key);
      this.lanes.run(key, () => orElse(pay, () => this.owed.has(key) && this.owe(key, [])));
    }
  }
}
