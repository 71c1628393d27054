import { isAbsolute } from "node:path";
import type { Files } from "../guards/path.ts";
import { picomatch } from "../libraries.ts";

export interface Entry {
  readonly name: string;
  isDirectory(): boolean;
  isSymbolicLink(): boolean;
}

export interface Disk extends Files {
  /** The names in a folder. Undefined for anything else. */
  list(folder: string): string[] | undefined;
  /** The same, with what each one is. */
  entries(folder: string): readonly Entry[] | undefined;
  /** What a plain file holds. Undefined for anything else. */
  text(file: string): string | undefined;
}

/** Where an editor agent's call is made. */
export interface Place {
  readonly cwd: string;
  readonly home: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly disk: Disk;
}

const MOST_FOLDERS = 2000;
const MAGIC = /[*?[{]/;

/** The absolute form of a path. Not `resolve`, which would apply `..` before links are followed. */
export function absolute(path: string, cwd: string, home: string): string {
  if (/^~(?:[\\/]|$)/.test(path)) return home + path.slice(1);
  return isAbsolute(path) ? path : `${cwd}/${path}`;
}

/** A test for one name against a pattern of the shell or of `find`. */
export function nameMatcher(pattern: string, dot: boolean): (name: string) => boolean {
  // Each star multiplies what the library's regex can cost. Fewer stars match more, which is the safe side.
  const parts = pattern.split(/\*+/);
  // Nor does it know `[[=a=]]` and `[[.a.]]`.
  const isWild = parts.length > 4 || /\[([=.])[\w-]+\1\]/.test(pattern);
  const tame = isWild ? `${pattern.split(/[*[{]/, 1)[0]}*${pattern.split(/[*\]}]/).at(-1)}` : parts.join("*");
  const options = { dot, nonegate: true, posix: true, windows: false };
  const inAnyCase = picomatch()(tame, { ...options, nocase: true });
  if (!/[!^()|"]/.test(tame)) return inAnyCase;
  // To the shell, `[!A]` matches `a`, and quoted parentheses are no group.
  const asWritten = picomatch()(tame.replace(/[()|"]/g, "?"), options);
  return (name) => inAnyCase(name) || asWritten(name);
}

/** What the shell would make of an absolute path with patterns in it, and the path as written. */
export function expandGlob(path: string, disk: Disk): string[] {
  if (!MAGIC.test(path)) return [path];
  const [root = "", ...names] = path.split("/");
  let found = [root];
  for (const name of names) {
    const matches = MAGIC.test(name) ? nameMatcher(name, false) : undefined;
    found = found.slice(0, MOST_FOLDERS).flatMap((folder) => {
      const inside = matches ? (disk.list(`${folder}/`) ?? []).filter((entry) => matches(entry)) : [name];
      return [...(name === "**" ? [folder] : []), ...inside.map((entry) => `${folder}/${entry}`)];
    });
  }
  return [path, ...found];
}
