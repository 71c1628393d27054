import { closeSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../store/files.ts";
import { StoreError } from "../store/store.ts";
import { appendRecords, openLogFile } from "./append.ts";
import { Baton } from "./baton.ts";
import { RECORDS_PER_WRITE } from "./chain.ts";
import type { AuditEntry, AuditLog } from "./entry.ts";
import { bodyOf } from "./record.ts";

const LONGEST_WAIT_MS = 4000;
const CAUSES = new Map([
  ["ENOENT", "its folder does not exist"],
  ["EISDIR", "it is a folder"],
  ["EACCES", "this user may not write to it, or to its folder"],
  ["ENOSPC", "its disk is full"],
]);

/** Touches nothing until the first record, and tries afresh at each write, so a log that is mended is used again. */
export function openAuditLog(file: string): AuditLog {
  return new FileLog(resolve(file));
}

class FileLog implements AuditLog {
  private baton: Baton | undefined;
  /** The records that the next write will hold, if any, and that write. */
  private gathering: string[] | undefined;
  private latest: Promise<void> = Promise.resolve();

  constructor(private readonly path: string) {}

  append(entry: AuditEntry): Promise<void> {
    const body = bodyOf(entry);
    if (this.gathering) this.gathering.push(body);
    else {
      const bodies = [body];
      const deadline = performance.now() + LONGEST_WAIT_MS;
      const write = (): Promise<void> => this.write(bodies, deadline);
      this.gathering = bodies;
      this.latest = this.latest.then(write, write);
    }
    return this.latest;
  }

  /** A write that fails is reported to those who wait for it. */
  close(): Promise<void> {
    return this.latest.catch(() => {});
  }

  private async write(bodies: readonly string[], deadline: number): Promise<void> {
    this.gathering = undefined;
    try {
      this.baton ??= this.findBaton();
      for (let done = 0; done < bodies.length;) {
        if (appendRecords(this.path, this.baton, bodies.slice(done, done + RECORDS_PER_WRITE)))
          done += RECORDS_PER_WRITE;
        else if (performance.now() < deadline) await sleep(1);
        else throw new Error("other processes keep it busy");
      }
    } catch (error) {
      this.baton = undefined;
      throw new StoreError(`the audit log cannot be written: ${causeOf(error)}`);
    }
  }

  /** Beside the real file, so that writers who reach it by different links share one. */
  private findBaton(): Baton {
    closeSync(openLogFile(this.path));
    return new Baton(realpathSync(this.path));
  }
}

/** Not the system's own message, which quotes a path. */
function causeOf(error: unknown): string {
  const code = codeOf(error);
  return code === undefined ? (error as Error).message : (CAUSES.get(code) ?? code);
}
