import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { loadPolicy, PolicyError, type PolicySource } from "../core/policy/load.ts";
import type { Policy } from "../core/policy/policy.ts";

const LARGEST_FILE = 32 * 1024 * 1024;
const POLL_MS = 200;

/** Reads a text file that a person saved. Throws an error that names the file and the cause. */
export function readText(path: string, mostBytes = LARGEST_FILE): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`${path}: no such file`);
  if (stats.isDirectory()) throw new Error(`${path}: is a folder, not a file`);
  if (stats.size > mostBytes) throw new Error(`${path}: is larger than ${mostBytes / 1024 / 1024} MiB`);
  const bytes = readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${path}: is not UTF-8 text; save it as UTF-8`);
  }
}

/** A policy on disk, with the files that it imports. */
export class PolicyFile {
  /** What each file looked like just before it was read. */
  private stamps = new Map<string, string>();

  constructor(readonly path: string) {}

  /** Throws a `PolicyError`. */
  load(served?: PolicySource["served"]): Policy {
    this.stamps = new Map();
    const read = (path: string): string => {
      this.stamps.set(resolve(path), stampOf(path));
      return readText(path);
    };
    let text: string;
    try {
      text = read(this.path);
    } catch (error) {
      throw new PolicyError(
        `${(error as Error).message} (name a policy with --policy, or write one with \`callgate init\`)`,
      );
    }
    return loadPolicy({ file: this.path, text, readText: read, served });
  }

  /**
   * Calls back when a file of the last load has changed and then stood still, so that half a save is never taken for
   * a policy. Polls, because that also follows editors and deployments that swap files and links.
   */
  watch(onChange: () => void): void {
    let previous = "";
    setInterval(() => {
      const current = Array.from(this.stamps.keys(), stampOf).join();
      if (current === previous && current !== [...this.stamps.values()].join()) onChange();
      previous = current;
    }, POLL_MS).unref();
  }
}

function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch {
    return "unreadable";
  }
}
