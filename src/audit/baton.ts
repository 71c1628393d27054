import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { nodeCrypto } from "../core/hash.ts";
import { codeOf } from "../store/files.ts";
import { NO_RECORD } from "./chain.ts";

/** How long one holder is waited for. One that seems dead gets a moment too: it may be alive in another container. */
const LIVE_HOLDER_MS = 1500;
const DEAD_HOLDER_MS = 50;
const NAME = /^([0-9a-f]{64})(\+?)(?:\.(\d+)\.[\w-]+)?$/;

/** The hash of the last record written. If `afterKill`, a writer that was killed may have added a few more. */
export interface Head {
  readonly hash: string;
  readonly afterKill: boolean;
}

/**
 * The right to write to a log: one empty file, in a hidden folder beside it, that writers pass on by renaming it.
 * Only one rename of a name can succeed, which also makes it safe to take the baton from a killed holder. The name
 * holds the chain's head, so the chain goes on when the log has been rotated away.
 */
export class Baton {
  private readonly folder: string;
  private readonly self = `${process.pid}.${nodeCrypto().randomUUID()}`;
  private turns = 0;
  /** Its name when this process last had it or looked, and since when it has had that name. */
  private name = NO_RECORD;
  private since = 0;

  constructor(log: string) {
    this.folder = `${dirname(log)}/.${basename(log)}.head`;
  }

  /** Undefined if another writer has it. */
  take(): Head | undefined {
    return this.takeAsLastSeen() ?? (this.look() ? this.takeAsLastSeen() : undefined);
  }

  /** False if the baton was taken away, because this process stood still for too long. */
  hold(head: Head): boolean {
    this.since = performance.now();
    return this.rename(`${nameOf(head)}.${this.self}-${this.turns++}`);
  }

  release(head: Head): void {
    this.rename(nameOf(head));
  }

  private takeAsLastSeen(): Head | undefined {
    const [, hash = NO_RECORD, killed, holder] = NAME.exec(this.name) ?? [];
    if (holder !== undefined && !this.hasWaitedFor(Number(holder))) return undefined;
    const head = { hash, afterKill: killed === "+" || holder !== undefined };
    return this.hold(head) ? head : undefined;
  }

  private hasWaitedFor(holder: number): boolean {
    const waited = performance.now() - this.since;
    return waited > LIVE_HOLDER_MS || (waited > DEAD_HOLDER_MS && isDead(holder));
  }

  /** Returns whether it has a new name. */
  private look(): boolean {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const name = readdirSync(this.folder).find((each) => NAME.test(each));
    if (name === this.name) return false;
    if (name === undefined) this.make();
    this.name = name ?? NO_RECORD;
    this.since = performance.now();
    return true;
  }

  /** A folder can be renamed only onto an empty one, so there is never a second baton. */
  private make(): void {
    const draft = `${this.folder}.${this.self}`;
    try {
      mkdirSync(draft, { mode: 0o700 });
      writeFileSync(`${draft}/${NO_RECORD}`, "", { mode: 0o600 });
      renameSync(draft, this.folder);
    } catch (error) {
      rmSync(draft, { recursive: true, force: true });
      if (codeOf(error) !== "ENOTEMPTY") throw error;
    }
  }

  private rename(name: string): boolean {
    try {
      renameSync(`${this.folder}/${this.name}`, `${this.folder}/${name}`);
    } catch (error) {
      if (codeOf(error) === "ENOENT") return false;
      throw error;
    }
    this.name = name;
    return true;
  }
}

function nameOf({ hash, afterKill }: Head): string {
  return afterKill ? `${hash}+` : hash;
}

function isDead(pid: number): boolean {
  try {
    // Signal 0 is never delivered. It only asks whether the process exists.
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
