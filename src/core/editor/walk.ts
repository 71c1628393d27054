import { dirname } from "node:path";
import { resolvePath } from "../guards/path.ts";
import { type Disk, type Entry, nameMatcher } from "./place.ts";

/** Which of the files under a folder a search opens. Where in doubt, it takes in more. */
export interface Reach {
  /** Patterns, one of which a file's name matches. */
  readonly names: readonly string[];
  /** Patterns for the files and folders that it takes in although their names start with a dot. */
  readonly hidden: readonly string[];
  /** A line such as `!.env` in one of those files, which the agent may have written, adds to `hidden`. */
  readonly heedsIgnoreFiles?: boolean;
  readonly followsLinks?: boolean;
  /** The paths become a command's words, so that `a .env b.ts` names other files and `-r` is an option. */
  readonly isSplit?: boolean;
}

export interface Search extends Reach {
  readonly root: string;
}

/** Lies in no workspace. It stands for more files than can be told apart in time. */
export const WHOLE_DISK = "/";
const MOST_ENTRIES = 50_000;
export const MOST_FOUND = 1000;
const IGNORE_FILES = [".gitignore", ".ignore", ".rgignore"];
/** Published packages, which are large and full of sample keys, and git's compressed objects. */
const NOT_ENTERED = new Set(["node_modules", "site-packages", ".git"]);
/** What every program reads alike in a pattern. They differ on `\a`, `{a}`, a blank at the end and a `#` in front. */
const PLAIN_PIECE = /[\p{L}\d_.*?@-]+|\[\w+\]|\{[\w.*?-]+(?:,[\w.*?-]+)+\}/gu;

/** The search that a path with `**` in it amounts to. */
export function searchesIn(path: string): Search[] {
  const [, root, rest] = /^([^*?[{]*)\/(.*\*\*.*)$/s.exec(path) ?? [];
  if (root === undefined || rest === undefined) return [];
  return [{ root: `${root}/`, names: [rest], hidden: rest.split("/").filter((name) => name.startsWith(".")) }];
}

type NameTest = (name: string) => boolean;

/** The files that the searches open, of those that matter, and the links that they follow. */
export function filesFound(searches: readonly Search[], matters: (path: string) => boolean, disk: Disk): string[] {
  const found = new Set<string>();
  let seen = 0;
  for (const search of searches) {
    const isTaken = matcherOf(search.names);
    const root = search.isSplit ? resolvePath(search.root, "/", disk) : undefined;
    for (const [path, entry] of entriesUnder(search, disk)) {
      if (root && /\s|^\/-/.test(path.replace(root, "")) && isTaken(entry.name)) return [WHOLE_DISK];
      if (entry.isSymbolicLink()) {
        if (search.followsLinks && (isTaken(entry.name) || disk.entries(path))) found.add(path);
      } else if (!entry.isDirectory() && isTaken(entry.name) && matters(path)) found.add(path);
      if (++seen > MOST_ENTRIES || found.size > MOST_FOUND) return [WHOLE_DISK];
    }
  }
  return [...found];
}

function* entriesUnder(search: Search, disk: Disk): Generator<[string, Entry]> {
  /** Each folder, by its real path so that a loop of links ends, with the hidden names that are shown in it. */
  const folders = new Map<string, NameTest>();
  const withRulesOf = (folder: string, isShown: NameTest): NameTest => {
    const isUnhidden = matcherOf(search.heedsIgnoreFiles ? unhiddenIn(folder, disk) : []);
    return (name) => isShown(name) || isUnhidden(name);
  };
  const inheritedBy = (folder: string, isShown: NameTest): NameTest =>
    dirname(folder) === folder ? isShown : withRulesOf(dirname(folder), inheritedBy(dirname(folder), isShown));
  const enter = (path: string, isShown: NameTest): void => {
    const folder = disk.entries(path) && resolvePath(path, "/", disk);
    if (folder && !folders.has(folder)) folders.set(folder, inheritedBy(folder, isShown));
  };

  enter(search.root, matcherOf(search.hidden));
  for (const [folder, inherited] of folders) {
    const entries = disk.entries(folder) ?? [];
    const hasRules = entries.some(({ name }) => IGNORE_FILES.includes(name));
    const isShown = hasRules ? withRulesOf(folder, inherited) : inherited;
    for (const entry of entries) {
      if (NOT_ENTERED.has(entry.name) || (entry.name.startsWith(".") && !isShown(entry.name))) continue;
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) folders.set(path, isShown);
      else if (entry.isSymbolicLink() && search.followsLinks) enter(path, isShown);
      yield [path, entry];
    }
  }
}

/** Only the last name of a pattern counts, which takes in more. One that is not plain takes in everything. */
function matcherOf(patterns: readonly string[]): NameTest {
  const names = patterns.map((pattern) => (pattern.startsWith("#") ? "" : (pattern.split("/").at(-1) ?? "")));
  if (names.some((name) => /^\**$/.test(name) || name.replace(PLAIN_PIECE, "") !== "")) return () => true;
  let matchers: NameTest[] | undefined;
  return (name) => {
    matchers ??= names.map((pattern) => nameMatcher(pattern, true));
    return matchers.some((matches) => matches(name));
  };
}

function unhiddenIn(folder: string, disk: Disk): string[] {
  const lines = IGNORE_FILES.flatMap((name) => disk.text(`${folder}/${name}`)?.match(/^\uFEFF?!.+/gm) ?? []);
  return lines.map((line) => line.trim().slice(1).replace(/\/$/, ""));
}
