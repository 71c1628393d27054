import { isNamed } from "../guards/shell/tables.ts";
import type { Recorder } from "./effects.ts";
import type { Reach } from "./walk.ts";
import { Words } from "./words.ts";

/** Letters that take no value. After any other, the rest of a cluster may be one, as the `e` of `-mexact` is. */
const FLAGS = "[EFHILPRSUachilnoqrsuvwx]*";
const GIVES_PATTERN = new RegExp(`^-${FLAGS}[ef]|^--(?:regexp|file)(?:=|$)`);
const MAY_AWAIT_VALUE = /^-[a-zA-Z]*[ABCDGMTWdefgjmpt]$|^--(?!hidden$|recursive$|no-)[^=]+$/;
const SHOWS_HIDDEN = /^-[a-zA-Z]*[u.]|^--(?:no-ignore|hidden|unrestricted|ignore-file|type-add)/;
/** A type outweighs the rule that hidden files are skipped, and some take in `.env`. These do not. */
const CODE_TYPES = "c cpp csharp css go html java js kotlin md php py python ruby rust swift ts typescript";
export const ALL = ["*"];
/** Git's index is not read. A hidden file that holds credentials is taken to be out of it, and any other to be in. */
export const TRACKED_FILES: Reach = { names: ALL, hidden: [] };

/** Records the folders that a program goes through, if it is one that does. */
export function recordSearch(name: string, words: Words, files: readonly string[], record: Recorder): void {
  const { all } = words;
  const options = new Words(all.slice(0, [...all, "--"].indexOf("--"))).without(MAY_AWAIT_VALUE);
  // These two spell their options otherwise: to ripgrep, `-r` and `-E` take a value.
  const isPlain = name !== "git" && !(name === "rg" && words.has(/^-\w*[rE]/));
  // Even `-l`, `-c` and `-q` tell what a file holds, a guess at a time. This alone opens none.
  if (name === "rg" && isPlain && options.has(/^--files$/)) return;
  const reach = reachOf(name, words, record);
  if (!reach) return;
  // A word that looks like a filter may be another option's value, and then narrows nothing.
  const narrows = isPlain && all.filter(isFilter).length === options.all.filter(isFilter).length;
  const { operands } = words.without(MAY_AWAIT_VALUE);
  const namesFolder = name === "diff" || (isPlain && operands.length > (options.has(GIVES_PATTERN) ? 0 : 1));
  record.search(namesFolder ? files : [".", ...files], { ...reach, names: narrows ? reach.names : ALL });
}

function isFilter(word: string): boolean {
  return /^-g|^--(?:i?glob|inc|exclude)/.test(word);
}

function reachOf(name: string, words: Words, record: Recorder): Reach | undefined {
  if (isNamed("rg ag", name)) return reachOfRipgrep(name, words, record);
  // Even without `-r`, it compares the files at the top of two folders.
  if (name === "diff") return { names: ALL, hidden: ALL, followsLinks: true };
  if (name === "git" && words.has(/^--(?:no-ind|unt)/)) return { names: ALL, hidden: ALL };
  if (name === "git") return words.has(/^grep$/) ? TRACKED_FILES : undefined;
  if (!isNamed("grep egrep fgrep", name) || !words.has(/^-\w*[rRd]|^--(?:der|rec|dir)/)) return undefined;
  // Files that match no filter are searched too, unless the first is an `--include`.
  const filters = words.all.filter((word) => /^--(?:inc|exclude(?!-dir))/.test(word));
  const included = filters.filter((word) => word.startsWith("--inc")).map((word) => /=(.*)/s.exec(word)?.[1] ?? "*");
  const names = filters[0]?.startsWith("--inc") ? included : ALL;
  return { names, hidden: ALL, followsLinks: words.has(/^-\w*[RS]|^--der/) };
}

function reachOfRipgrep(name: string, words: Words, { place }: Recorder): Reach {
  const globs = valuesOf(words, "g", "i?glob").filter((glob) => !glob.startsWith("!"));
  const hasOtherType = valuesOf(words, "t", "type").some((type) => !isNamed(CODE_TYPES, type));
  const showsHidden = words.has(SHOWS_HIDDEN) || hasOtherType || Boolean(place.env.RIPGREP_CONFIG_PATH);
  // The `g` of `-Tgo` is no option.
  const narrows = name === "rg" && globs.length > 0 && !words.has(/^-(?!g)[a-zA-Z]+g/);
  return {
    names: narrows ? globs : ALL,
    hidden: showsHidden ? ALL : globs,
    heedsIgnoreFiles: true,
    followsLinks: words.has(/^-[a-zA-Z]*[Lf]|^--follow/),
  };
}

function valuesOf(words: Words, letter: string, long: string): string[] {
  const attached = new RegExp(`^(?:-[a-zA-Z]*?${letter}=?|--${long}=)(.+)`);
  const values = words.all.flatMap((word) => attached.exec(word)?.[1] ?? []);
  return [...values, ...words.after(new RegExp(`^(?:-[a-zA-Z]*${letter}|--${long})$`))];
}
