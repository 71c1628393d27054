import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import type { Disk, Entry, Place } from "../core/editor/place.ts";
import { loadPolicy } from "../core/policy/load.ts";
import type { Policy } from "../core/policy/policy.ts";
import { readText } from "../gate/policy-file.ts";
import { realFiles } from "../outbound/files.ts";
import { type HookEvent, textAt } from "./payload.ts";

export const POLICY_NAME = "callgate.yaml";

/** The folders that the host says it has open. Unlike `cwd`, the agent cannot change them. */
export function declaredRoots({ host, payload }: HookEvent): string[] {
  const given = payload.workspace_roots ?? (host.projectVariable && process.env[host.projectVariable]);
  return [given].flat().filter((root): root is string => typeof root === "string" && root !== "");
}

export function placeOf(event: HookEvent): Place {
  const cwd = resolve(declaredRoots(event)[0] ?? ".", textAt(event.payload, "cwd") ?? ".");
  return { cwd, home: homedir(), env: process.env, disk: rememberingDisk() };
}

/** One event asks about the same few folders many times. */
function rememberingDisk(): Disk {
  const remember = <T>(ask: (path: string) => T): ((path: string) => T) => {
    const answers = new Map<string, T>();
    return (path) => (answers.has(path) ? answers : answers.set(path, ask(path))).get(path) as T;
  };
  const { isWindows, readLink, storedName } = realFiles;
  const entries = remember(entriesOf);
  const list = remember((folder) => entries(folder)?.map(({ name }) => name));
  return { isWindows, readLink: remember(readLink), storedName: remember(storedName), list, entries, text: textOf };
}

function entriesOf(folder: string): Entry[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

function textOf(file: string): string | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

export function isWithin(path: string, folder: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

/** The root first. */
export function withParents(folder: string): string[] {
  return [...(dirname(folder) === folder ? [] : withParents(dirname(folder))), folder];
}

/** For a hook that was registered by hand. Going up, the outermost wins: one in a subfolder may have been planted. */
export function findPolicy(event: HookEvent, { cwd }: Place): string {
  const roots = declaredRoots(event);
  const starts = roots.length > 0 ? roots : [process.cwd(), cwd];
  const found = [...roots, ...starts.flatMap((start) => withParents(resolve(start)))].find((folder) =>
    existsSync(join(folder, POLICY_NAME)),
  );
  return resolve(found ?? starts[0] ?? ".", POLICY_NAME);
}

/** The policy, and every file that it was read from. */
export function readPolicy(file: string): { policy: Policy; files: string[] } {
  const files: string[] = [];
  const read = (path: string): string => {
    files.push(path);
    // Reading a pipe could block for ever, and nothing interrupts that.
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error(`${path}: is not a plain file`);
    return readText(path);
  };
  if (!existsSync(file)) throw new Error(`${file}: no such file; run \`callgate install\` in the project again`);
  return { policy: loadPolicy({ file, text: read(file), readText: read }), files };
}

/** For recording a loss when the real policy may be what failed. It assumes that any tool may be private. */
export function standInPolicy(): Policy {
  return loadPolicy({ file: POLICY_NAME, text: '{version: 1, tools: {"*": {effect: read, private: true}}}', readText });
}
