import { spellingProblem } from "../guards/path-spelling.ts";
import { isNamed } from "../guards/shell/tables.ts";
import type { Recorder } from "./effects.ts";
import { scopeOfFind } from "./find.ts";
import * as programs from "./programs.ts";
import { ALL, recordSearch, TRACKED_FILES } from "./searches.ts";
import { type Operand, UNKNOWN } from "./steps.ts";
import { Words } from "./words.ts";

/** Stands for the environment, and for any read that cannot be told. It lies in no workspace. */
export const ENVIRONMENT = "/proc/self/environ";

const PLAIN_VARIABLE =
  /^(?:[\d?#$!@*-]+|[a-z]|file|line|HOME|PWD|OLDPWD|PATH|USER|SHELL|LANG|TERM|TMPDIR|RANDOM|PIPESTATUS|NODE_ENV|CI)$/;
const NAMES_ENVIRONMENT = /process\.env|os\.environ|getenv|\bENV(?:IRON)?\b|Deno\.env/;
/** As in `gh auth token` and `aws configure get`. */
const HANDS_OUT_CREDENTIALS = /^(?:auth|credential|secrets?|configure|find-\w+-password)$/;

export function inheritsSecret(variables: Iterable<string>): boolean {
  return [...variables].some((name) => !PLAIN_VARIABLE.test(name));
}

/** The files whose content one command may show, as its words spell them. It records the folders that are searched. */
export function readsOf(name: string, args: readonly Operand[], record: Recorder): string[] {
  const words = new Words(args.flatMap(({ values }) => values));
  const is = (names: string): boolean => isNamed(names, name);
  // The programs that take `--files0-from` quote the file in their errors.
  if (showsEnvironment(name, words) || words.has(/^--?files0/)) return [ENVIRONMENT];
  if (name === "find" && words.has(/^-(?:exec|ok)/)) return foundBy(words, record);
  if (name === "sed" && words.has(/^-i|^--in-place/)) return [];
  if (is(programs.BLIND) || is(programs.WRAPPERS) || is(programs.SHELLS)) return [];
  if (name === "git" && isNamed("add commit check-ignore status", words.all[0] ?? "")) return [];

  const startsWithPattern = is(programs.PATTERN_FIRST) && !words.has(/^-\w*[ef]|^--(?:regexp|file)/);
  const counts = new Set(words.after(/^-[ABCm]$/).filter((word) => /^\d+$/.test(word)));
  const files = words.operands.filter((word) => !counts.has(word)).slice(startsWithPattern ? 1 : 0);
  const inOptions = [
    ...words.all.filter((word) => /^--(?!exclude)[\w-]+=/.test(word)),
    ...words.all.flatMap((word) => /^-[a-eg-zA-Z]*f(.+)/.exec(word)?.[1] ?? []),
    ...words.after(/^(?:-g|--i?glob)$/),
  ];
  const inCode = is(programs.INTERPRETERS) ? words.all.flatMap((word) => word.split(/['"]/).slice(1, -1)) : [];
  const named = [...files, ...inOptions, ...inCode].flatMap(spellings);
  recordSearch(name, words, files, record);
  if (!is(programs.READERS) || !record.paths(named).some((path) => path.includes(UNKNOWN))) return named;

  const unknown = args.filter(({ values }) => values.some((value) => value.includes(UNKNOWN)));
  const isLost = record.folders.some((folder) => folder.includes(UNKNOWN));
  return isLost ? [ENVIRONMENT] : [...named, ...unknown.flatMap(({ printedBy }) => listedBy(printedBy, record))];
}

function showsEnvironment(name: string, words: Words): boolean {
  const { operands } = words;
  const [first = ""] = operands;
  if (name === "printenv") return operands.length === 0 || inheritsSecret(operands);
  if (name === "env") return words.without(/^-u$/).operands.every((word) => word.includes("="));
  if (isNamed("export declare typeset", name)) return operands.length === 0;
  if (name === "set") return words.all.length === 0;
  if (isNamed("jq yq", name)) return operands.some((filter) => /(?<![.\w/])env\b(?![./])|\$ENV/.test(filter));
  if (isNamed(`${programs.INTERPRETERS} awk`, name)) return words.has(NAMES_ENVIRONMENT);
  return HANDS_OUT_CREDENTIALS.test(first) && !isNamed(`${programs.READERS} ${programs.BLIND}`, name);
}

/** The files that a command may name in its output, as in `find … | xargs cat`. */
function listedBy([name, ...rest]: readonly string[] = [], record: Recorder): string[] {
  const words = new Words(rest);
  if (name === "find" && !words.has(/^-(?:f?printf|exec|ok)/)) return foundBy(words, record);
  if (name !== "git" || rest[0] !== "ls-files" || words.has(/^-(?!z$)/)) return [ENVIRONMENT];
  record.search(["."], TRACKED_FILES);
  return [];
}

function foundBy(words: Words, record: Recorder): string[] {
  const { starts, names } = scopeOfFind(words);
  const isKnown = !starts.some((start) => start.includes(UNKNOWN));
  if (!isKnown || !names?.every((pattern) => /^\*?[\w.-]+$/.test(pattern))) return [ENVIRONMENT];
  record.search(starts, { names, hidden: ALL, followsLinks: true });
  return starts.flatMap((start) => names.map((name) => `${start}/${name}`));
}

/** The word, and the file in `HEAD:.env`, `@.env` or `--file=.env`. Prose and links name no file. */
function spellings(word: string): string[] {
  if (word.includes("://") || /^\/dev\/(?:null|std\w+|zero|u?random)$/.test(word)) return [];
  const tail = word.slice(Math.max(word.lastIndexOf(":"), word.lastIndexOf("="), word.lastIndexOf("@")) + 1);
  return [...new Set([word, tail])].filter((path) => path !== "" && !spellingProblem(`/${path}`, false));
}
