import { spellingProblem } from "../guards/path-spelling.ts";
import { entryFor, isNamed } from "../guards/shell/tables.ts";
import { ANY_WORDS, mayHideOption } from "../guards/shell/word.ts";
import type { Recorder } from "./effects.ts";
import { scopeOfFind } from "./find.ts";
import * as programs from "./programs.ts";
import { recordRevisions, recordTrackedFiles } from "./revisions.ts";
import { ALL, parse, rootsOfGit, searchOf, TRACKED_FILES, valuesOf } from "./searches.ts";
import { type Operand, UNKNOWN } from "./steps.ts";
import { Words } from "./words.ts";

/** Stands for the environment, and for any read that cannot be told. It lies in no workspace. */
export const ENVIRONMENT = "/proc/self/environ";

const PLAIN_VARIABLE =
  /^(?:[\d?#$!@*-]+|[a-z]|file|line|HOME|PWD|OLDPWD|PATH|USER|SHELL|LANG|TERM|TMPDIR|RANDOM|PIPESTATUS|NODE_ENV|CI)$/;
const NAMES_ENVIRONMENT = /process\.env|os\.environ|getenv|\bENV(?:IRON)?\b|Deno\.env/;
const DEVICE = /^\/dev\/(?:null|std\w+|zero|u?random)$/;
/** The words with which a filter reads the environment, or a file that the command does not name. */
const JQ_LOADS = /(?<![.\w])(?:env|ENV|import|include|modulemeta)\b/;
/** As in `gh auth token` and `aws configure get`. */
const HANDS_OUT_CREDENTIALS = /^(?:auth|credential|secrets?|configure|find-\w+-password)$/;

export function inheritsSecret(variables: Iterable<string>): boolean {
  return [...variables].some((name) => !PLAIN_VARIABLE.test(name));
}

/** The files whose content one command may show, as its words spell them. It records the folders that are searched. */
export function readsOf(program: string, given: readonly Operand[], record: Recorder): string[] {
  const [name, args] = program === "git" ? subcommandOf(given) : [program, given];
  const words = new Words(args.flatMap(({ values }) => values));
  const is = (names: string): boolean => isNamed(names, name);
  if (showsEnvironment(program, new Words(given.flatMap(({ values }) => values)))) return [ENVIRONMENT];
  if (program === "git") recordGitOutput(name, given, record);
  const indirect = entryFor(programs.INDIRECT_OPTIONS, name);
  const unknown = args.filter(({ values }) => values.some((value) => value.includes(UNKNOWN)));
  const opensFiles = is(`${programs.READERS} git-grep git-blame`) && !is(programs.BLIND);
  if (indirect && words.has(indirect)) return [ENVIRONMENT];
  if ((indirect || opensFiles) && args.some((arg) => mayShift(arg, record))) return [ENVIRONMENT];
  // The command guard lets any word reach these, and so one of those options, even out of a file's name.
  if (is("wc du git-ls-files") && unknown.length > 0) {
    return unknown.filter(({ word }) => mayHideOption(word)).flatMap(({ printedBy }) => listedBy(printedBy, record));
  }
  if (name === "find" && words.has(/^-(?:exec|ok)/)) return foundBy(words, record, false);
  if (name === "sed" && words.has(/^-i|^--in-place/)) return [];
  if (is(programs.BLIND) || is(programs.WRAPPERS) || is(programs.SHELLS)) return [];
  if (is("git-add git-commit git-check-ignore git-status")) return [];

  const parsed = parse(name, args);
  const scripts = is("jq yq") ? (parsed?.pattern ?? expansions(words.all, record)) : [];
  if (scripts.some((script) => JQ_LOADS.test(script))) return [ENVIRONMENT];
  const files = parsed?.files ?? [...words.operands, ...words.all.slice([...words.all, "--"].indexOf("--") + 1)];
  const inOptions = [
    ...words.all.filter((word) => /^--(?!(?:exclude|exclude-dir|i?glob|regexp|grep)=)[\w-]+=/.test(word)),
    ...(parsed ? valuesOf(parsed.options, "-f") : words.all.flatMap((word) => /^-[^-f]*f(.+)/.exec(word)?.[1] ?? [])),
  ];
  const inCode = is(programs.INTERPRETERS) ? words.all.flatMap((word) => word.split(/['"]/).slice(1, -1)) : [];
  const named = [...files, ...inOptions, ...inCode].flatMap(spellings);
  const search = searchOf(words.has(/^--no-ind/) && name === "git-diff" ? "diff" : name, parsed, files, record);
  if (search) record.search(...search);
  // A list may name folders. An empty one leaves the program to search the folder that it is in.
  if (search && unknown.length > 0) return [ENVIRONMENT];
  if (!opensFiles) return named;
  const isLost = record.folders.some((folder) => folder.includes(UNKNOWN));
  if (isLost && (search || record.paths(named).some((path) => path.includes(UNKNOWN)))) return [ENVIRONMENT];
  // These programs open what looks like prose or a link too, as in `cat a://../.env`.
  const paths = files.filter((word) => /[/*[]/.test(word) && !DEVICE.test(word));
  return [...named, ...paths, ...unknown.flatMap(({ printedBy }) => listedBy(printedBy, record))];
}

/** `git grep KEY` as `git-grep KEY`. What comes before the subcommand is put last, where it counts as files. */
function subcommandOf(args: readonly Operand[]): [string, readonly Operand[]] {
  const at = subcommandAt(args);
  if (!args[at]?.word.literal) return ["git", args];
  const before = args.slice(0, at).filter(({ word }) => !isNamed("--no-pager -C", word.text));
  return [`git-${args[at].word.text}`, [...args.slice(at + 1), ...before]];
}

function subcommandAt(args: readonly Operand[]): number {
  const texts = args.map(({ word }) => word.text);
  const takesValue = /^(?:-[Cc]|--git-dir|--work-tree)$/;
  return texts.findIndex((text, at) => !text.startsWith("-") && !takesValue.test(texts[at - 1] ?? ""));
}

function recordGitOutput(name: string, given: readonly Operand[], outer: Recorder): void {
  const at = subcommandAt(given);
  const before = new Words(given.slice(0, at).flatMap(({ values }) => values));
  const args = given.slice(at + 1);
  const words = args.flatMap(({ word, values }) => (word.literal ? values : [...new Set(expansions(values, outer))]));
  const record = outer.movedTo(before.after(/^-C$/));
  recordRevisions(name, words, parse(name, args), record, before.has(/^--(?:git-dir|work-tree|bare)|submodule/));
}

/** Whether a variable or a pattern may turn into an option, into nothing, or into words that are split at a blank. */
function mayShift({ word, values }: Operand, record: Recorder): boolean {
  if (!mayHideOption(word)) return false;
  return expansions(values, record).some((text) => /^(?:-|$)/.test(text) || (word === ANY_WORDS && /\s/.test(text)));
}

/** The words, and those that their patterns may turn into. */
function expansions(words: readonly string[], record: Recorder): string[] {
  const relative = (path: string): string[] =>
    record.folders.filter((folder) => path.startsWith(`${folder}/`)).map((folder) => path.slice(folder.length + 1));
  return [...words, ...record.paths(words).flatMap(relative)];
}

function showsEnvironment(name: string, words: Words): boolean {
  const { operands } = words;
  const [first = ""] = operands;
  if (name === "printenv") return operands.length === 0 || inheritsSecret(operands);
  if (name === "env") return words.without(/^-u$/).operands.every((word) => word.includes("="));
  if (isNamed("export declare typeset", name)) return operands.length === 0;
  if (name === "set") return words.all.length === 0;
  if (isNamed(`${programs.INTERPRETERS} awk`, name)) return words.has(NAMES_ENVIRONMENT);
  return HANDS_OUT_CREDENTIALS.test(first) && !isNamed(`${programs.READERS} ${programs.BLIND}`, name);
}

function listsFiles([name, ...rest]: readonly string[] = []): boolean {
  const words = new Words(rest);
  if (name === "find") return !words.has(/^-(?:f?printf|exec|ok)/);
  return name === "git" && rest[0] === "ls-files" && !words.has(/^-(?![z-]$)/);
}

/** The files that a command may name in its output, as in `find … | xargs cat`. */
function listedBy(command: readonly string[] = [], record: Recorder): string[] {
  if (!listsFiles(command) || command.some((word) => word.includes(UNKNOWN))) return [ENVIRONMENT];
  if (command[0] === "find") return foundBy(new Words(command.slice(1)), record, true);
  const { operands } = new Words(command.slice(2));
  recordTrackedFiles(operands, record);
  record.search(rootsOfGit(operands, record), { ...TRACKED_FILES, followsLinks: true, isSplit: true });
  return [];
}

function foundBy(words: Words, record: Recorder, isSplit: boolean): string[] {
  const { starts, names } = scopeOfFind(words);
  const isKnown = !starts.some((start) => start.includes(UNKNOWN) || (isSplit && /\s/.test(start)));
  if (!isKnown) return [ENVIRONMENT];
  // Other patterns may mean something else to `find` than they do here.
  const plain = names?.every((pattern) => /^[\w.*-]+$/.test(pattern)) ? names : undefined;
  record.search(starts, { names: plain ?? ALL, hidden: ALL, followsLinks: true, isSplit });
  return [];
}

/** The word, and the file in `HEAD:.env`, `@.env` or `--file=.env`. Prose and links name no file. */
function spellings(word: string): string[] {
  if (word.includes("://") || DEVICE.test(word)) return [];
  const tail = word.slice(Math.max(word.lastIndexOf(":"), word.lastIndexOf("="), word.lastIndexOf("@")) + 1);
  return [...new Set([word, tail])].filter((path) => path !== "" && !spellingProblem(`/${path}`, false));
}
