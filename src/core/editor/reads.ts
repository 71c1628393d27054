import { spellingProblem } from "../guards/path-spelling.ts";
import { isNamed } from "../guards/shell/tables.ts";
import { scopeOfFind } from "./changes.ts";
import type { Recorder } from "./effects.ts";
import * as programs from "./programs.ts";
import { type Step, UNKNOWN } from "./steps.ts";
import { Words } from "./words.ts";

/** Stands for the environment, and for any read that cannot be told. It lies in no workspace. */
export const ENVIRONMENT = "/proc/self/environ";

const PLAIN_VARIABLE =
  /^(?:[\d?#$!@*-]+|[a-z]|file|line|HOME|PWD|OLDPWD|PATH|USER|SHELL|LANG|TERM|TMPDIR|RANDOM|PIPESTATUS|NODE_ENV|CI)$/;
const NAMES_ENVIRONMENT = /process\.env|os\.environ|getenv|\bENV(?:IRON)?\b|Deno\.env/;
/** As in `gh auth token` and `aws configure get`. */
const HANDS_OUT_CREDENTIALS = /^(?:auth|credential|secrets?|configure|find-\w+-password)$/;
const MOST_SUBFOLDERS = 100;

export function inheritsSecret(variables: Iterable<string>): boolean {
  return [...variables].some((name) => !PLAIN_VARIABLE.test(name));
}

/** The files whose content one command may show, as its words spell them. */
export function readsOf(name: string, words: Words, record: Recorder, previous: Step | undefined): string[] {
  const is = (names: string): boolean => isNamed(names, name);
  if (showsEnvironment(name, words)) return [ENVIRONMENT];
  if (name === "find" && words.has(/^-(?:exec|ok)/)) return foundBy(words, record);
  if (name === "sed" && words.has(/^-i|^--in-place/)) return [];
  if (is(programs.BLIND) || is(programs.WRAPPERS) || is(programs.SHELLS)) return [];
  if (name === "git" && isNamed("add commit check-ignore status", words.all[0] ?? "")) return [];

  const startsWithPattern = is(programs.PATTERN_FIRST) && !words.has(/^-\w*[ef]|^--(?:regexp|file)/);
  const counts = new Set(words.after(/^-[ABCm]$/).filter((word) => /^\d+$/.test(word)));
  const files = words.operands.filter((word) => !counts.has(word)).slice(startsWithPattern ? 1 : 0);
  const inOptions = [
    ...words.all.filter((word) => /^--(?!exclude)[\w-]+=/.test(word)),
    ...words.after(/^(?:-g|--i?glob)$/),
  ];
  const inCode = is(programs.INTERPRETERS) ? words.all.flatMap((word) => word.split(/['"]/).slice(1, -1)) : [];
  const named = [...files, ...inOptions, ...inCode].flatMap(spellings);
  if (is(programs.READERS) && named.some((word) => word.includes(UNKNOWN))) named.push(...listedBy(previous, record));
  if (!searchesDotFiles(name, words)) return named;

  const roots = files.length > 0 ? files : ["."];
  return [...named, ...roots, ...dotFilesNear(roots, record)];
}

function showsEnvironment(name: string, words: Words): boolean {
  const { operands } = words;
  const [first = ""] = operands;
  if (name === "printenv") return operands.length === 0 || inheritsSecret(operands);
  if (name === "env") return operands.every((word) => word.includes("=") || words.after(/^-u$/).includes(word));
  if (isNamed("export declare typeset", name)) return operands.length === 0;
  if (name === "set") return words.all.length === 0;
  if (isNamed("jq yq", name)) return operands.some((filter) => /(?<![.\w/])env\b(?![./])|\$ENV/.test(filter));
  if (isNamed(`${programs.INTERPRETERS} awk`, name)) return words.has(NAMES_ENVIRONMENT);
  return HANDS_OUT_CREDENTIALS.test(first) && !isNamed(`${programs.READERS} ${programs.BLIND}`, name);
}

function searchesDotFiles(name: string, words: Words): boolean {
  const greps = isNamed("grep egrep fgrep", name) && words.has(/^-\w*[rR]|^--(?:deref|recursive|directories)|^-d/);
  const ripgreps = isNamed("rg ag", name) && words.has(/^-u|^-\.|^--(?:no-ignore|hidden)/);
  const isNarrow = words.has(/^-[a-zA-Z]*[lLcq]|^--files|^--include=\*\.\w{1,4}$/);
  return (greps || ripgreps) && !isNarrow;
}

/** What a reader may be handed by the command before it, as in `find … | xargs cat`. */
function listedBy(step: Step | undefined, record: Recorder): string[] {
  const [name, ...rest] = step?.words.flatMap(({ values }) => values) ?? [];
  if (name === "find") return foundBy(new Words(rest), record);
  return name === "git" && rest[0] === "ls-files" && !new Words(rest).has(/^-(?!z$)/) ? [] : [ENVIRONMENT];
}

function foundBy(words: Words, record: Recorder): string[] {
  const { starts, names } = scopeOfFind(words);
  if (!names?.every((pattern) => /^\*?[\w.-]+$/.test(pattern))) return [ENVIRONMENT];
  const near = dotFilesNear(starts, record).filter((path) => names.some((name) => path.endsWith(name.slice(1))));
  return [...starts.flatMap((start) => names.map((name) => `${start}/${name}`)), ...near];
}

/** The word, and the file in `HEAD:.env`, `@.env` or `--file=.env`. Prose and links name no file. */
function spellings(word: string): string[] {
  if (word.includes("://") || /^\/dev\/(?:null|std\w+|zero|u?random)$/.test(word)) return [];
  const tail = word.slice(Math.max(word.lastIndexOf(":"), word.lastIndexOf("="), word.lastIndexOf("@")) + 1);
  return [...new Set([word, tail])].filter((path) => path !== "" && !spellingProblem(`/${path}`, false));
}

/** Credentials are dot files near the top of a project. A search of the whole folder reads them too. */
function dotFilesNear(roots: readonly string[], record: Recorder): string[] {
  const inside = (folder: string): string[] =>
    (record.place.disk.list(folder) ?? []).map((name) => `${folder}/${name}`);
  const top = record.paths(roots).flatMap(inside);
  const folders = top.filter((path) => !path.endsWith("/node_modules")).slice(0, MOST_SUBFOLDERS);
  return [...top, ...folders.flatMap(inside)].filter((path) => path[path.lastIndexOf("/") + 1] === ".");
}
