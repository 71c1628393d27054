import {
  closeSync,
  existsSync,
  fdatasyncSync,
  fstatSync,
  mkdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { isIdle, JOURNAL_FILE, markEveryMs, removeIfIdle, SESSION_KEY, Sweeper } from "./expiry.ts";
import {
  appendWhole,
  claimFolder,
  codeOf,
  ifPresent,
  namesIn,
  onDisk,
  openToAppend,
  PRIVATE_FILE,
  PRIVATE_FOLDER,
  readRange,
} from "./files.ts";
import { type Cursor, type Journal, nonce, type Streams, type Tail } from "./journal.ts";
import { findSeal, NEWLINE, UnreadableSession, writeSeal } from "./records.ts";
import { StoreError } from "./store.ts";

const EVENTS = ".events";
const NOTHING = Buffer.alloc(0);
const MOST_ATTEMPTS = 100;
const TIDY_EVERY_MS = 1000;

/** A tail, cut short at the seal if the journal has one. `next` is then the journal that took its place. */
type Visit = Tail & { readonly next?: string };

/**
 * Journals as files: `sessions/KEY/ID.events` and `ID.content`. There are no locks, so a killed process holds nobody up.
 * It rests on three things that a local file system does atomically: an append, a rename, and refusing to rename onto
 * a folder that is not empty.
 */
export class DirectoryJournal implements Journal {
  private readonly folder: string;
  private readonly sweeper: Sweeper;
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly root: string,
    idleMs: () => number,
  ) {
    this.folder = `${root}/sessions`;
    this.claim();
    this.sweeper = new Sweeper(this.folder, idleMs);
    this.timer = setInterval(() => this.tidy(), TIDY_EVERY_MS).unref();
  }

  create(key: string, id: string, start: Streams<string>): boolean {
    return onDisk(() => {
      this.checkFolder();
      const folder = `${this.folder}/${key}`;
      if (existsSync(folder) && !removeIfIdle(folder)) return false;
      this.sweeper.makeRoom();
      const draft = `${this.folder}/tmp-${nonce()}`;
      try {
        mkdirSync(draft, PRIVATE_FOLDER);
        writeFileSync(`${draft}/${id}.content`, start.content, PRIVATE_FILE);
        writeFileSync(`${draft}/${id}${EVENTS}`, start.events, PRIVATE_FILE);
        renameSync(draft, folder);
        return true;
      } catch (error) {
        rmSync(draft, { recursive: true, force: true });
        if (codeOf(error) === "ENOTEMPTY" || codeOf(error) === "EEXIST") return false;
        throw error;
      }
    });
  }

  read(key: string, from: Cursor | undefined, use: boolean): Tail | undefined {
    return onDisk(() => {
      for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const id = from && attempt === 0 ? from.id : this.find(key);
        if (id === undefined) return undefined;
        const path = `${this.folder}/${key}/${id}${EVENTS}`;
        const stats = statSync(path, { throwIfNoEntry: false });
        if (!stats) continue;
        if (isIdle(id, stats.mtimeMs) && removeIfIdle(`${this.folder}/${key}`)) return undefined;
        if (use && Date.now() - stats.mtimeMs > markEveryMs(id))
          ifPresent(() => utimesSync(path, new Date(), new Date()));
        const cursor = id === from?.id ? from : { id, events: 0, content: 0 };
        if (cursor === from && stats.size === from.events)
          return { id, whole: false, events: NOTHING, content: NOTHING };
        const tail = this.visit(key, cursor);
        if (tail && tail.next === undefined) return tail;
      }
      throw new UnreadableSession();
    });
  }

  append(key: string, from: Cursor, lines: Streams<string>, durable: boolean): Tail | undefined {
    const write = (files: Streams<number>): void => {
      if (lines.content !== "") appendWhole(files.content, lines.content);
      appendWhole(files.events, lines.events);
      if (durable) fdatasyncSync(files.events);
    };
    return onDisk(() => this.visit(key, from, write)) ?? this.read(key, undefined, false);
  }

  /** The new files are whole before the old one is sealed, so whoever finds the seal can finish the change. */
  replace(key: string, from: Cursor, id: string, start: Streams<string>): boolean {
    const path = `${this.folder}/${key}/${id}`;
    const discard = (): void => {
      for (const ending of [".next", ".content"]) rmSync(path + ending, { force: true });
    };
    return onDisk(() => {
      try {
        writeFileSync(`${path}.content`, start.content, PRIVATE_FILE);
        writeFileSync(`${path}.next`, start.events, PRIVATE_FILE);
      } catch (error) {
        discard();
        if (codeOf(error) === "ENOENT") return false;
        throw error;
      }
      const won = this.visit(key, from, ({ events }) => appendWhole(events, writeSeal(from.events, id)))?.next === id;
      if (!won) discard();
      return won;
    });
  }

  remove(key: string): void {
    onDisk(() => {
      this.checkFolder();
      const scrap = `${this.folder}/tmp-${nonce()}`;
      ifPresent(() => renameSync(`${this.folder}/${key}`, scrap));
      rmSync(scrap, { recursive: true, force: true });
    });
  }

  keys(): string[] {
    return onDisk(() => {
      this.checkFolder();
      return namesIn(this.folder).filter((name) => SESSION_KEY.test(name));
    });
  }

  close(): void {
    clearInterval(this.timer);
    this.tidy();
  }

  /** Lets `write` append, and reads on from the cursor in the same open files. Undefined if they are gone. */
  private visit(key: string, from: Cursor, write?: (files: Streams<number>) => void): Visit | undefined {
    const folder = `${this.folder}/${key}`;
    const events = openToAppend(`${folder}/${from.id}${EVENTS}`);
    let content: number | undefined;
    try {
      content = openToAppend(`${folder}/${from.id}.content`);
      if (events === undefined || content === undefined) return undefined;
      const files = { events, content };
      const shrunk = fstatSync(events).size < from.events;
      if (!shrunk) write?.(files);
      const tail = readOn(files, shrunk ? { id: from.id, events: 0, content: 0 } : from);
      if (tail.next !== undefined) {
        // Many may try, but the source is there only once, so a late process cannot bring back an old journal.
        ifPresent(() => renameSync(`${folder}/${tail.next}.next`, `${folder}/${tail.next}${EVENTS}`));
        for (const ending of [EVENTS, ".content"]) rmSync(`${folder}/${from.id}${ending}`, { force: true });
      }
      return tail;
    } finally {
      for (const file of [events, content]) if (file !== undefined) closeSync(file);
    }
  }

  /** The id of one of the session's journals. If there are two, the older is sealed and leads to the newer. */
  private find(key: string): string | undefined {
    const name = namesIn(`${this.folder}/${key}`).find((each) => each.endsWith(EVENTS) && JOURNAL_FILE.test(each));
    if (name === undefined) this.checkFolder();
    return name?.slice(0, -EVENTS.length);
  }

  /** A state folder that is moved away or unmounted is a store that is down, not one whose sessions have ended. */
  private checkFolder(): void {
    if (existsSync(this.folder)) return;
    if (!existsSync(this.root)) throw new StoreError("the state folder is gone; bring it back, or restart callgate");
    this.claim();
  }

  private claim(): void {
    claimFolder(this.root);
    claimFolder(this.folder);
  }

  private tidy(): void {
    try {
      this.sweeper.sweepIfDue();
    } catch {
      // No decision rests on a sweep, and the next use of the store reports what is wrong with it.
    }
  }
}

function readOn(files: Streams<number>, from: Cursor): Visit {
  let events = readRange(files.events, from.events, fstatSync(files.events).size);
  if (events.length > 0 && events.at(-1) !== NEWLINE) {
    // A write in flight, or one torn by a kill. Appends take turns, so after this one the line is as whole as it gets.
    appendWhole(files.events, "\n");
    events = readRange(files.events, from.events, fstatSync(files.events).size);
    events = events.subarray(0, events.lastIndexOf(NEWLINE) + 1);
  }
  const seal = findSeal(events, from.events);
  // Read second because it is written first: no event is then seen without its content.
  const content = readRange(files.content, from.content, fstatSync(files.content).size);
  return { id: from.id, whole: from.events === 0, events: events.subarray(0, seal?.at), content, next: seal?.next };
}
