import type { Eventual } from "../core/eventual.ts";
import { nodeCrypto } from "../core/hash.ts";
import { LIMITS } from "../core/limits.ts";

/** A session's two streams of lines: its events, and beside them the text that they refer to. */
export interface Streams<T> {
  readonly events: T;
  readonly content: T;
}

/** How many bytes of each stream have been read. */
export interface Cursor extends Streams<number> {
  readonly id: string;
}

/** What follows a cursor; or, if `whole`, all of a journal to which the cursor does not apply. */
export interface Tail extends Streams<Buffer> {
  readonly id: string;
  readonly whole: boolean;
}

/**
 * Keeps each session's bytes, and knows nothing of their meaning. A journal's id changes whenever its session is
 * reopened or compacted. Any method may fail with a `StoreError`.
 */
export interface Journal {
  /** False if the key is taken. */
  create(key: string, id: string, start: Streams<string>): Eventual<boolean>;
  /** Undefined if the session is gone. `use` puts off its expiry. */
  read(key: string, from: Cursor | undefined, use: boolean): Eventual<Tail | undefined>;
  /** Appends if the journal is still the cursor's, and then reads. `durable` lines should outlast a power cut. */
  append(key: string, from: Cursor, lines: Streams<string>, durable: boolean): Eventual<Tail | undefined>;
  /** Puts a new journal in the place of one that ends at the cursor. False if it no longer does. */
  replace(key: string, from: Cursor, id: string, start: Streams<string>): Eventual<boolean>;
  remove(key: string): Eventual<void>;
  keys(): Eventual<string[]>;
  close(): Eventual<void>;
}

/** The id ends in the session's idle time, so that a process with another policy does not end the session early. */
export function newJournalId(idleMs: number): string {
  return `${nonce()}-${Math.ceil(idleMs)}`;
}

export function idleMsOf(id: string): number {
  return Number.parseInt(id.slice(id.indexOf("-") + 1), 10);
}

export function nonce(): string {
  return nodeCrypto().randomUUID().replaceAll("-", "");
}

export const TOO_MANY_SESSIONS = `${LIMITS.openSessions} sessions are open, which is the limit; close some`;
