import { existsSync } from "node:fs";
import { sep } from "node:path";
import type { Effects } from "../core/editor/effects.ts";
import { absolute, type Place } from "../core/editor/place.ts";
import { filesFound, searchesIn } from "../core/editor/walk.ts";
import { matcherUnderAnyRoot } from "../core/guards/path-except.ts";
import { filesInGit } from "./git-files.ts";

/** A heading, or the start of a line up to a colon, or all of a line, as in a list of the files that match. */
const QUOTED_FILE = /^(?:File: (.{1,500})$|--- (.{1,500}) ---$|((?:[a-z]:(?=[\\/]))?[^\s:][^\r\n:]{0,500})(?::|$))/gim;
const DOT_FILE = /(?:^|[\\/])\.\w[\w.-]*$/;
const MOST_QUOTED = 1000;

/** The files that a search's result quotes, which its arguments did not show. Too many count as the whole disk. */
export function filesQuoted(matches: string, searched: string | undefined, { cwd, home, disk }: Place): string[] {
  const names = new Set(Array.from(matches.matchAll(QUOTED_FILE), ([, ...forms]) => forms.join("")));
  const folders = searched === undefined ? [cwd] : [cwd, absolute(searched, cwd, home)];
  // A quoted line may itself start with a word and a colon.
  const isFile = (path: string): boolean => existsSync(path) && !disk.list(path);
  const files = [...names].flatMap((name) =>
    DOT_FILE.test(name) ? [name] : folders.map((folder) => absolute(name, folder, home)).filter(isFile),
  );
  return files.length > MOST_QUOTED ? ["/"] : files;
}

/**
 * The paths, and the files in the searched folders or in git that the tool's entry may object to. To give it every file would
 * take longer than the search.
 */
export function withFilesSearched(
  paths: readonly string[],
  { searches, gitViews }: Effects,
  entry: unknown,
  place: Place,
): string[] {
  const globs = exceptionsIn(entry);
  const all = [...searches, ...paths.flatMap(searchesIn)];
  if (globs.length === 0 || all.length + gitViews.length === 0) return [...paths];
  const matches = matcherUnderAnyRoot(globs);
  const matters = (path: string): boolean => matches(path.replaceAll(sep, "/"));
  return [...new Set([...paths, ...filesFound(all, matters, place.disk), ...filesInGit(gitViews, matters, place)])];
}

function exceptionsIn(part: unknown): string[] {
  if (typeof part !== "object" || part === null) return [];
  return Object.entries(part).flatMap(([key, member]) =>
    key === "except" && Array.isArray(member) ? member : exceptionsIn(member),
  );
}
