import { isNamed } from "../guards/shell/tables.ts";
import type { Recorder } from "./effects.ts";
import { nameMatcher } from "./place.ts";
import { Words } from "./words.ts";

const MOST_SUBFOLDERS = 100;
/** Letters that take no value. After any other, the rest of a cluster may be one, as the `c` of `-ecat` is. */
const FLAGS = "[EFHIPRSUainrsuvwx]*";
const NAMES_ONLY = new RegExp(`^-${FLAGS}[lcq]|^--(?:files(?:-with|$)|count)`);
const GIVES_PATTERN = new RegExp(`^-${FLAGS}[ef]|^--(?:regexp|file)(?:=|$)`);
const MAY_AWAIT_VALUE = /^-[a-zA-Z]*[ABCDGMTWdefgjmpt]$|^--(?!hidden$|recursive$|no-)[^=]+$/;

/** What a program that goes through whole folders reads, beside the files that it is given. */
export function searchedBy(name: string, words: Words, files: readonly string[], record: Recorder): string[] {
  const patterns = dotFilePatterns(name, words);
  if (!patterns) return [];
  if (name === "diff") return dotFilesNear(files, patterns, record);
  const { all } = words;
  const { operands } = words.without(MAY_AWAIT_VALUE);
  const options = new Words(all.slice(0, [...all, "--"].indexOf("--"))).without(MAY_AWAIT_VALUE);
  // These two spell their options otherwise: to ripgrep, `-r` and `-E` take a value.
  const isPlain = name !== "git" && !(name === "rg" && words.has(/^-\w*[rE]|^--json/));
  if (isPlain && options.has(NAMES_ONLY)) return [];
  const namesFolder = isPlain && operands.length > (options.has(GIVES_PATTERN) ? 0 : 1);
  const roots = namesFolder ? files : [".", ...files];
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
