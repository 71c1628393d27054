import { posix, win32 } from "node:path";
import { malformed, type Objection, unlisted } from "./objection.ts";
import { findExcept } from "./path-except.ts";
import { readingsOf, spellingProblem } from "./path-spelling.ts";

/** What the path guard needs to know of the disk. A method throws when it cannot tell, and the path is refused. */
export interface Files {
  readonly isWindows?: boolean;
  /** Where a link points. Undefined for anything else, and for a missing file. */
  readLink(path: string): string | undefined;
  /** A path without links, in the case and long form in which the disk stores it. May be undefined if it is missing. */
  storedName(path: string): string | undefined;
}

/** As on Linux. A loop runs into this too. */
const MAX_LINKS = 40;
/** With the bound on a name's length, this bounds what a glob can cost. */
const MAX_DEPTH = 100;

/**
 * The file that the kernel would open for `value` in the absolute folder `base`, once any missing folders were made.
 * Undefined if that cannot be told.
 */
export function resolvePath(value: string, base: string, files: Files): string | undefined {
  if (spellingProblem(value, files.isWindows === true)) return undefined;
  return locate(anchor(value, base, syntaxOf(files)), files);
}

/** Passes a path that lies inside a root, and under no `except` glob, however a tool reads it. */
export function checkPath(
  value: string,
  lists: { roots: readonly string[]; except: readonly string[] },
  files: Files,
): Objection | undefined {
  const problem = spellingProblem(value, files.isWindows === true);
  if (problem) return malformed(problem);
  const [base] = lists.roots;
  if (base === undefined) return unlisted("is outside the allowed folders, of which this session has none");

  const syntax = syntaxOf(files);
  const outside = (): Objection => unlisted(`is outside the allowed folders (${lists.roots.join(", ")})`);
  const anchored = readingsOf(value).map((reading) => anchor(reading, base, syntax));
  // The kernel applies `..` after it has followed a link. Many tools apply it first.
  const tidied = anchored.map((path) => syntax.resolve(path));
  const realRoots = lists.roots.map((root) => locate(root, files)).filter((root) => root !== undefined);
  const roots = [...new Set([...lists.roots, ...realRoots])];
  if (files.isWindows && tidied.some((path) => isForeignShare(path, roots))) return outside();

  const places = new Set(tidied);
  for (const path of new Set([...anchored, ...tidied])) {
    const place = locate(path, files);
    if (place === undefined) {
      return malformed("cannot be followed: it leads through a link loop, a link in /proc or an unreadable folder");
    }
    if (!realRoots.some((root) => beneath(root, place, syntax) !== undefined)) return outside();
    places.add(place);
  }
  for (const place of places) {
    if (place.split(syntax.sep).length > MAX_DEPTH) return malformed(`is more than ${MAX_DEPTH} folders deep`);
    const glob = findExcept(lists.except, place, roots, syntax.sep);
    if (glob !== undefined) return unlisted(`is kept out of reach by the pattern \`${glob}\``);
  }
  return undefined;
}

/** A call's paths and their roots lead through the same folders. Never to be kept past the call: a link may change. */
export function askingOnce(files: Files): Files {
  const targets = new Map<string, string | undefined>();
  const readLink = (path: string): string | undefined => {
    if (!targets.has(path)) targets.set(path, files.readLink(path));
    return targets.get(path);
  };
  return { isWindows: files.isWindows, readLink, storedName: (path) => files.storedName(path) };
}

/** Windows sends the user's credentials to any server whose share it is asked to look at. */
function isForeignShare(path: string, roots: readonly string[]): boolean {
  const volume = (of: string): string => win32.parse(win32.resolve(of)).root.toLowerCase();
  return path.startsWith("\\\\") && !roots.some((root) => volume(root) === volume(path));
}

function syntaxOf(files: Files): typeof posix {
  return files.isWindows ? win32 : posix;
}

/** Not `join`, which would apply `..`. Windows does apply it before it looks at the disk. */
function anchor(value: string, base: string, syntax: typeof posix): string {
  if (syntax === win32) return win32.resolve(base, value);
  return value.startsWith("/") ? value : `${base}/${value}`;
}

/** The part of `path` below `root`. Not `relative`, which ignores case on Windows, where a folder may heed it. */
function beneath(root: string, path: string, { sep }: typeof posix): string | undefined {
  const prefix = root.endsWith(sep) ? root : root + sep;
  return (path + sep).startsWith(prefix) ? path.slice(prefix.length) : undefined;
}

function locate(path: string, files: Files): string | undefined {
  try {
    const followed = followLinks(path, files);
    return followed === undefined ? undefined : respell(followed, files);
  } catch {
    return undefined;
  }
}

function followLinks(path: string, files: Files): string | undefined {
  const syntax = syntaxOf(files);
  const pending: string[] = [];
  let current = "";
  let links = 0;
  const enter = (next: string): void => {
    const { root } = syntax.parse(next);
    current = root || current;
    pending.push(
      ...next
        .slice(root.length)
        .split(files.isWindows ? /[\\/]/ : "/")
        .reverse(),
    );
  };
  enter(path);
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      current = syntax.dirname(current);
      continue;
    }
    const folder = current.endsWith(syntax.sep) ? current : current + syntax.sep;
    const target = files.readLink(folder + name);
    if (target === undefined) {
      if (twinsOf(name).some((twin) => files.readLink(folder + twin) !== undefined)) return undefined;
      current = folder + name;
    } else {
      // A link such as /proc/self/cwd leads elsewhere for the tool than it does for this process.
      if (++links > MAX_LINKS || folder.startsWith("/proc/")) return undefined;
      enter(target);
    }
  }
  return current;
}

/** Some tools fall back on a name that differs only in its Unicode form. */
function twinsOf(name: string): string[] {
  return /[^ -~]/.test(name) ? [name.normalize("NFC"), name.normalize("NFD")].filter((twin) => twin !== name) : [];
}

/** Spells the part that exists as the disk does, so that a disk that ignores case compares equal and no other does. */
function respell(path: string, files: Files): string {
  const syntax = syntaxOf(files);
  const missing: string[] = [];
  for (let known = path; ; known = syntax.dirname(known)) {
    const stored = files.storedName(known);
    if (stored !== undefined) return missing.length > 0 ? syntax.join(stored, ...missing.reverse()) : stored;
    if (known === syntax.dirname(known)) return path;
    missing.push(syntax.basename(known));
  }
}
