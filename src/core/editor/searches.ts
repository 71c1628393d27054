import { isNamed } from "../guards/shell/tables.ts";
import type { Recorder } from "./effects.ts";
import { nameMatcher } from "./place.ts";
import type { Words } from "./words.ts";

const MOST_SUBFOLDERS = 100;
/** Shows names or counts alone. The letters before it are those that take no value, so the `c` of `-ecat` is none. */
const NAMES_ONLY = /^-[EFHIPRSUainrsuvwx]*[lcq]|^--(?:files(?:-with|$)|count)/;
const MAY_AWAIT_VALUE = /^-\w*[efg]$|^--(?!hidden$|recursive$|no-)[^=]+$/;

/** What a program that goes through whole folders reads, beside the files that it is given. */
export function searchedBy(name: string, words: Words, files: readonly string[], record: Recorder): string[] {
  // The first operand of git is its subcommand.
  const roots = files.length > 0 && name !== "git" ? files : [".", ...files];
  const patterns = dotFilePatterns(name, words);
  if (!patterns || showsNamesOnly(name, words)) return [];
  return [...roots, ...dotFilesNear(roots, patterns, record)];
}

/** Which dot files a search takes in. Undefined for a command that is no search. */
function dotFilePatterns(name: string, words: Words): string[] | undefined {
  if (isNamed("rg ag", name)) {
    if (words.has(/^-[a-zA-Z]*[u.]|^--(?:no-ignore|hidden|unrestricted)/)) return ["*"];
    // A glob outweighs the rule that hidden files are skipped.
    const attached = words.all.flatMap((word) => /^(?:-[a-z]*?g|--i?glob=)(.+)/.exec(word)?.[1] ?? []);
    return [...attached, ...words.after(/^(?:-[a-z]*g|--i?glob)$/)];
  }
  if (name === "git") return words.has(/^--(?:no-ind|unt)/) ? ["*"] : undefined;
  // Even without `-r`, it compares the files at the top of two folders.
  if (name === "diff") return ["*"];
  if (!isNamed("grep egrep fgrep", name) || !words.has(/^-\w*[rRd]|^--(?:der|rec|dir)/)) return undefined;
  // Files that match no filter are searched too, unless the first is an `--include`.
  const filters = words.all.filter((word) => /^--(?:inc|exclude(?!-dir))/.test(word));
  const included = filters.filter((word) => word.startsWith("--inc")).map((word) => word.split("=")[1] ?? "*");
  return filters[0]?.startsWith("--inc") ? included : ["*"];
}

function showsNamesOnly(name: string, words: Words): boolean {
  // To ripgrep, `-r` is followed by a replacement.
  if (isNamed("git diff", name) || (name === "rg" && words.has(/^-\w*r|^--json/))) return false;
  const { all } = words;
  const options = all.slice(0, [...all, "--"].indexOf("--"));
  return options.some((word, at) => NAMES_ONLY.test(word) && !MAY_AWAIT_VALUE.test(all[at - 1] ?? ""));
}

/** Credentials are dot files near the top of a project. A search of the whole folder reads them too. */
export function dotFilesNear(roots: readonly string[], patterns: readonly string[], record: Recorder): string[] {
  const matchers = patterns.map((pattern) => nameMatcher(pattern.split("/").at(-1) || "*", true));
  const inside = (folder: string): string[] =>
    (record.place.disk.list(folder) ?? []).map((name) => `${folder}/${name}`);
  const top = record.paths(roots).flatMap(inside);
  const folders = top.filter((path) => !path.endsWith("/node_modules")).slice(0, MOST_SUBFOLDERS);
  return [...top, ...folders.flatMap(inside)].filter((path) => {
    const name = path.slice(path.lastIndexOf("/") + 1);
    return name.startsWith(".") && matchers.some((matches) => matches(name));
  });
}
