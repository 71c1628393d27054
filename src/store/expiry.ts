import { readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { LIMITS } from "../core/limits.ts";
import { codeOf, ifPresent, namesIn, PRIVATE_FILE } from "./files.ts";
import { idleMsOf, TOO_MANY_SESSIONS } from "./journal.ts";
import { StoreError } from "./store.ts";

export const SESSION_KEY = /^[0-9a-f]{24}$/;
export const JOURNAL_FILE = /^[0-9a-f]+-\d+\.(?:events|content|next)$/;
const SWEEP_EVERY_MS = 60_000;
const SWEEP_BUDGET_MS = 10;
const SCRAP_LASTS_MS = 60_000;

/** A use is marked on disk only if the last mark is this old, and a session lasts that much longer to make up. */
export function markEveryMs(id: string): number {
  return Math.min(1000, idleMsOf(id) / 20);
}

export function isIdle(id: string, markedAt: number): boolean {
  return Date.now() - markedAt > idleMsOf(id) + markEveryMs(id);
}

/**
 * Deletes a session that has expired, or what is left of one, and says whether it did. It deletes only the files that
 * it has looked at, so a session that another process opens meanwhile under the same key is safe.
 */
export function removeIfIdle(folder: string): boolean {
  const names = namesIn(folder).filter((name) => JOURNAL_FILE.test(name));
  const inUse = (name: string): boolean =>
    !isIdle(name, statSync(`${folder}/${name}`, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  if (names.some(inUse)) return false;
  for (const name of names) rmSync(`${folder}/${name}`, { force: true });
  try {
    ifPresent(() => rmdirSync(folder));
    return true;
  } catch (error) {
    if (codeOf(error) === "ENOTEMPTY") return false;
    throw error;
  }
}

/** Clears away idle sessions and counts the rest. Processes take turns by way of a file that holds the count. */
export class Sweeper {
  private readonly marker: string;
  private sweptAt = 0;
  private openedSinceSweep = 0;

  constructor(
    private readonly folder: string,
    private readonly idleMs: () => number,
  ) {
    this.marker = `${folder}/swept`;
  }

  /** Before a session is opened. Throws a `StoreError` at the bound. */
  makeRoom(): void {
    const isFull = (): boolean =>
      Number(ifPresent(() => readFileSync(this.marker, "utf8")) ?? 0) + this.openedSinceSweep >= LIMITS.openSessions;
    this.sweepIfDue(isFull() ? 1000 : undefined);
    if (isFull()) throw new StoreError(TOO_MANY_SESSIONS);
    this.openedSinceSweep++;
  }

  /** Stops after a few milliseconds. It starts at a random place, so that every session has its turn. */
  sweepIfDue(everyMs = Math.min(SWEEP_EVERY_MS, this.idleMs())): void {
    const sweptAt = statSync(this.marker, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (sweptAt !== this.sweptAt) this.openedSinceSweep = 0;
    this.sweptAt = sweptAt;
    if (Math.abs(Date.now() - sweptAt) < everyMs) return;
    const names = namesIn(this.folder);
    let open = names.filter((name) => SESSION_KEY.test(name)).length;
    const first = Math.floor(Math.random() * names.length);
    let deadline = Date.now() + SWEEP_BUDGET_MS;
    const latest = deadline + 20 * SWEEP_BUDGET_MS;
    for (let step = 0; step < names.length && Date.now() < deadline; step++) {
      const name = names[(first + step) % names.length] as string;
      const path = `${this.folder}/${name}`;
      if (name.startsWith("tmp-")) removeScrap(path);
      else if (SESSION_KEY.test(name) && removeIfIdle(path)) {
        open--;
        // It goes on for longer while it finds work, to keep up with a busy store.
        deadline = Math.min(latest, Date.now() + SWEEP_BUDGET_MS);
      }
    }
    writeFileSync(this.marker, String(open), PRIVATE_FILE);
    this.openedSinceSweep = 0;
  }
}

/** What a process left that was killed while it opened or closed a session. */
function removeScrap(path: string): void {
  const changedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
  if (Date.now() - changedAt > SCRAP_LASTS_MS) rmSync(path, { recursive: true, force: true });
}
