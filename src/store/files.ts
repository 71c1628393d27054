import {
  constants,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { nonce } from "./journal.ts";
import { StoreError } from "./store.ts";

export const PRIVATE_FOLDER = { mode: 0o700 } as const;
export const PRIVATE_FILE = { mode: 0o600 } as const;

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** Undefined if what it works on is missing, which another process can bring about at any moment. */
export function ifPresent<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

export function namesIn(folder: string): string[] {
  return ifPresent(() => readdirSync(folder)) ?? [];
}

/** Never creates the file. */
export function openToAppend(path: string): number | undefined {
  return ifPresent(() => openSync(path, constants.O_RDWR | constants.O_APPEND));
}

/** In one system call, so that no other writer's text lands inside it. */
export function appendWhole(file: number, text: string): void {
  if (writeSync(file, text) < Buffer.byteLength(text)) throw new StoreError("the state folder's disk is full");
}

export function readRange(file: number, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, end - start));
  return bytes.length === 0 ? bytes : bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start));
}

/** Makes the folder if need be. Whoever else could write there could clear a taint or grant an approval. */
export function claimFolder(folder: string): void {
  mkdirSync(folder, { ...PRIVATE_FOLDER, recursive: true });
  if (process.platform === "win32") return;
  const { mode, uid } = statSync(folder);
  if (mode & 0o022) throw new StoreError(`other users can write to ${folder}; run \`chmod 700\` on it, or use another`);
  if (uid !== 0 && uid !== ownUid(folder)) throw new StoreError(`${folder} belongs to another user; use your own`);
}

/** Not `process.getuid`, for which Deno wants one more permission. */
function ownUid(folder: string): number {
  const probe = `${folder}/tmp-${nonce()}`;
  writeFileSync(probe, "", PRIVATE_FILE);
  const { uid } = statSync(probe);
  rmSync(probe);
  return uid;
}

/** Turns the system's errors into `StoreError`s, without the paths that they quote. */
export function onDisk<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof StoreError) throw error;
    const code = codeOf(error) ?? (error as Error).name;
    const full = code === "ENOSPC" || code === "EDQUOT" || code === "EFBIG";
    throw new StoreError(full ? "the state folder's disk is full" : `the state folder cannot be used (${code})`);
  }
}
