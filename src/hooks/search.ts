import { existsSync } from "node:fs";
import { absolute, type Place } from "../core/editor/place.ts";

const QUOTED_FILE = /^(?:File: (.{1,500})$|([^\s:]{1,500}):)/gm;
const DOT_FILE = /(?:^|[\\/])\.\w[\w.-]*$/;
const MOST_QUOTED = 1000;

/** The files that a search's result quotes, which its arguments did not show. Too many count as the whole disk. */
export function filesQuoted(matches: string, searched: string | undefined, { cwd, home }: Place): string[] {
  const names = new Set(Array.from(matches.matchAll(QUOTED_FILE), ([, heading, prefix]) => heading ?? prefix ?? ""));
  const folders = searched === undefined ? [cwd] : [cwd, absolute(searched, cwd, home)];
  // A quoted line may itself start with a word and a colon.
  const files = [...names].flatMap((name) =>
    DOT_FILE.test(name) ? [name] : folders.map((folder) => absolute(name, folder, home)).filter(existsSync),
  );
  return files.length > MOST_QUOTED ? ["/"] : files;
}
