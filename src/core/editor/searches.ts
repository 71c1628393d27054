import { dirname, join } from "node:path";
import { entryFor, isNamed } from "../guards/shell/tables.ts";
import type { Recorder } from "./effects.ts";
import { PATTERN_FIRST } from "./programs.ts";
import type { Operand } from "./steps.ts";
import type { Reach } from "./walk.ts";

export const ALL = ["*"];
/** The files that git may list, tracked or not. Hidden ones count only if the repository says that it has them. */
export const TRACKED_FILES: Reach = { names: ALL, hidden: [] };
const EVERYTHING: Reach = { names: ALL, hidden: ALL, followsLinks: true };
/** To ripgrep, a type outweighs the rule that hidden files are skipped. These take in `.env.js`, and others `.env`. */
const CODE_TYPES = "c cpp csharp css go html java js kotlin md php py python ruby rust swift ts typescript";
const CODE_FILES =
  "*.{c,h,cc,hh,cpp,hpp,cxx,hxx,in,inl,cats,cs,css,scss,go,htm,html,ejs,java,jsp,jspx,properties,js,jsx,cjs,mjs,vue,kt," +
  "kts,md,mdx,mdown,mdwn,mkd,mkdn,markdown,php,php?,pht,phtml,py,pyi,rb,rbw,rake,gemspec,rs,swift,ts,tsx,cts,mts}";
export const LEAVES_FOLDER = /^[/~]|(?:^|\/)\.\.(?:\/|$)/;

/** The arguments of a program in `PATTERN_FIRST`, told apart. */
export interface Parsed {
  readonly options: readonly { name: string; value: string }[];
  /** The pattern or script, if it is an operand. */
  readonly pattern: readonly string[];
  readonly files: readonly string[];
}

/** Undefined if an option is not understood, since any later word may then be its value. */
export function parse(name: string, args: readonly Operand[]): Parsed | undefined {
  const [letters, ...longs] = entryFor(PATTERN_FIRST, name)?.split(" ") ?? [];
  if (letters === undefined) return undefined;
  const known = [...(letters.match(/.:?/g) ?? []).map((one) => `-${one}`), ...longs.map((one) => `--${one}`)];
  const options: { name: string; value: string }[] = [];
  const operands: Operand[] = [];
  const rest = args.toReversed();
  for (let arg = rest.pop(); arg; arg = rest.pop()) {
    const { text, literal } = arg.word;
    if (!/^-./s.test(text)) operands.push(arg);
    // To these, what follows the script is a file, whatever it looks like.
    else if (operands.length > 0 && isNamed("awk sed", name)) return undefined;
    else if (!literal && !/^--(?:include|exclude|exclude-dir)=/.test(text)) return undefined;
    else if (text === "--") operands.push(...rest.splice(0).reverse());
    else {
      for (const [option, attached] of arg.values.flatMap((word) => optionsIn(word, known))) {
        const next = attached === undefined && known.includes(`${option}:`) ? rest.pop() : undefined;
        if (next ? !next.word.literal : !known.includes(option) && !known.includes(`${option}:`)) return undefined;
        options.push({ name: option, value: attached ?? next?.word.text ?? "" });
      }
    }
  }
  // Some versions take these without a count.
  if (valuesOf(options, "-A -B -C -m --context").some((count) => !/^\d+$/.test(count))) return undefined;
  const givesPattern = valuesOf(options, `${isNamed("jq yq", name) ? "" : "-e"} -f --regexp --expression --files`);
  const pattern = givesPattern.length > 0 ? undefined : operands.shift();
  if (pattern?.word.many) return undefined;
  return { options, pattern: pattern?.values ?? [], files: operands.flatMap(({ values }) => values) };
}

/** Each option in one word, with the value that is attached to it. */
function optionsIn(word: string, known: readonly string[]): [string, string?][] {
  const [, long, value] = /^(--[^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  if (long) return [[long, value]];
  const letters = word.slice(1).split("");
  const end = letters.findIndex((letter) => known.includes(`-${letter}:`)) + 1 || letters.length;
  const attached = word.slice(end + 1) || undefined;
  return letters.slice(0, end).map((letter, at) => [`-${letter}`, at === end - 1 ? attached : undefined]);
}

export function valuesOf(options: Parsed["options"], names: string): string[] {
  return options.filter(({ name }) => isNamed(names, name)).map(({ value }) => value);
}

/**
 * The folders that a program goes through, if it does. Even `-l`, `-c` and `-q` tell what a file holds, a guess at a
 * time. `files` are all of its operands, if its arguments could not be parsed.
 */
export function searchOf(
  name: string,
  parsed: Parsed | undefined,
  files: readonly string[],
  record: Recorder,
): [roots: readonly string[], Reach] | undefined {
  // Even without `-r`, it compares the files at the top of two folders.
  if (name === "diff") return [files, EVERYTHING];
  if (name === "git-diff") {
    // Given a path outside a repository, it does as `diff -r` does.
    const isInRepository = record.folders.every((folder) => topOf(folder, record));
    return isInRepository && !files.some((file) => LEAVES_FOLDER.test(file)) ? undefined : [files, EVERYTHING];
  }
  if (name === "git-grep") return [rootsOfGit(files, record), parsed ? TRACKED_FILES : EVERYTHING];
  if (!isNamed("grep egrep fgrep rg ag", name)) return undefined;
  if (!parsed) return [[".", ...files], EVERYTHING];
  const reach = name === "rg" ? reachOfRipgrep(parsed, record) : reachOfGrep(parsed);
  return reach && [files.length > 0 ? files : ["."], reach];
}

function reachOfGrep({ options }: Parsed): Reach | undefined {
  if (valuesOf(options, "-r -R --recursive").length === 0) return undefined;
  // Files that match no filter are searched too, unless the first is an `--include`.
  const first = options.find(({ name }) => isNamed("--include --exclude", name));
  const names = first?.name === "--include" ? valuesOf(options, "--include") : ALL;
  return { names, hidden: ALL, followsLinks: valuesOf(options, "-R").length > 0 };
}

function reachOfRipgrep({ options }: Parsed, { place }: Recorder): Reach | undefined {
  const has = (names: string): boolean => valuesOf(options, names).length > 0;
  if (has("--files")) return undefined;
  if (place.env.RIPGREP_CONFIG_PATH) return EVERYTHING;
  // It takes `-g=a` for `-g a`.
  const globs = valuesOf(options, "-g --glob --iglob").filter((glob) => !/^=?!/.test(glob));
  const types = valuesOf(options, "-t --type");
  const showsHidden = has("-u -. --hidden") || types.some((type) => !isNamed(CODE_TYPES, type));
  return {
    names: globs.length > 0 ? globs : ALL,
    hidden: showsHidden ? ALL : [...globs, ...(types.length > 0 ? [CODE_FILES] : [])],
    heedsIgnoreFiles: true,
    followsLinks: has("-L --follow"),
  };
}

/** The folders that git takes in, given these paths or patterns. */
export function rootsOfGit(paths: readonly string[], record: Recorder): string[] {
  // `:/a` and `:(top)a` start at the top.
  const leaves = paths.some((path) => path.startsWith(":") || LEAVES_FOLDER.test(path));
  return [".", ...paths, ...(leaves ? record.folders.flatMap((folder) => topOf(folder, record) ?? []) : [])];
}

/** The top of the working tree that a folder is in. */
function topOf(path: string, record: Recorder): string | undefined {
  const folder = join(path, ".");
  if (record.place.disk.list(folder)?.includes(".git")) return folder;
  return dirname(folder) === folder || folder.endsWith(".git") ? undefined : topOf(dirname(folder), record);
}
