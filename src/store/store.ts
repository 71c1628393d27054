import type { Eventual } from "../core/eventual.ts";
import type { SessionEvent } from "../core/session/events.ts";
import type { Session } from "../core/session/session.ts";

/** The store is down, full or corrupt. The message says which, and is safe to show to the model. */
export class StoreError extends Error {}

/**
 * Keeps sessions under keys of 24 hex digits. Any method may fail with a `StoreError`, and must do so within seconds.
 * A session that nobody loads for the store's idle time is gone, with all that it kept.
 */
export interface Store {
  /** Starts a session. False, with nothing changed, if the key is taken. */
  create(key: string, events: readonly SessionEvent[]): Eventual<boolean>;
  /**
   * The session with every commit so far, or undefined. Counts as use. The caller must not change it. `now` is the
   * time, if the caller has just looked.
   */
  load(key: string, now?: number): Eventual<Session | undefined>;
  /**
   * Adds events, all or none. False, with nothing changed, if the session is gone, or if `expectedVersion` is given and
   * is not the session's version any more.
   */
  commit(key: string, events: readonly SessionEvent[], expectedVersion?: number): Eventual<boolean>;
  remove(key: string): Eventual<void>;
  /** Every open session. Does not count as use. */
  all(): Eventual<Session[]>;
  close(): Eventual<void>;
}
