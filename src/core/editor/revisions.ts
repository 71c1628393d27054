import { basename, dirname } from "node:path";
import { isNamed } from "../guards/shell/tables.ts";
import type { Recorder } from "./effects.ts";
import { LEAVES_FOLDER, type Parsed } from "./searches.ts";
import { UNKNOWN } from "./steps.ts";

interface Scope {
  /** All that was ever committed or stashed, and not only the index and the last commit. */
  readonly withHistory?: boolean;
  /** The names that its revisions start from. One that is no commit may be any file, under no name. */
  readonly starts?: readonly string[];
  /** The only paths that it prints, from its folder. */
  readonly within?: readonly string[];
  /** It may reach into another repository, or files that cannot be told. */
  readonly isUnbounded?: boolean;
}

/** Which of a repository's files a git command may print. Only the repository can say what those are. */
export interface GitView extends Scope {
  readonly folder: string;
  /** An earlier command of the line may add files. */
  readonly withUntracked: boolean;
}

/** These print no file unless an option makes them. */
const LOGS = "git-log git-whatchanged git-reflog git-stash";
/** These print files unless an option stops them. */
const DIFFS = "git-diff git-show";
const OTHER_PRINTERS =
  "git-cat-file git-diff-files git-diff-index git-diff-tree git-format-patch git-range-diff git-archive git-fast-export";

const TAKES_NEXT_WORD = /^(?:-n|--(?:max-count|skip|since|until|after|before|author|committer|grep|date))$/;
const SUMMARY = /^(?:-s|--(?:stat(?:=[\d,]+)?|numstat|shortstat|name-only|name-status|no-patch|quiet))$/;
/** Options that choose commits or a layout. `-S` and `-G` are not among them: they tell what a file holds. */
const QUIET = new RegExp(
  "^(?:-(?:n=?)?\\d+|-[iMz]|--(?:oneline|graph|reverse|merges|no-merges|first-parent|abbrev-commit|cached|staged|" +
    "left-right|exit-code|no-color|no-decorate|no-ext-diff|(?:decorate|color|pretty)(?:=.*)?|" +
    "(?:format|max-count|skip|since|until|after|before|author|committer|grep|date|diff-filter)=.*))$",
  "s",
);
/** Options that print nothing by themselves, but bring in more revisions or paths. */
const WIDENING = /^--(?:all|branches|tags|remotes|follow)$/;
/** Options that print the given paths and no others. */
const PATCH = /^(?:-[pubw]|-U\d+|--(?:patch|check|word-diff|ignore-all-space|unified=\d+))$/;

/** A name or a hash, with steps back or as a range. Unlike `HEAD:dir`, it gives files their true names. */
const PLAIN_REVISION = /^[\w./~^@-]+$/;
const PLAIN_PATH = /^[\p{L}\d_./@+ -]+$/u;
const ANY_OBJECT = /^--(?:submodule|recurse|batch|alternate|stdin|remote=)/;
/** In the format of a list of tags, it prints what each one points at. */
const RAW_FIELD = /%\(\*?raw/;
const BEYOND_INDEX = /\bGIT_(?:DIR|WORK_TREE|INDEX_FILE|\w*OBJECT_\w+)\b|\b(?:add|stage)\b[^;&|]{0,500}\s(?:-\w*f|--f)/;

/** Records what `git-NAME` may print. `words` are its arguments, each with what the shell may expand it to. */
export function recordRevisions(
  name: string,
  words: readonly string[],
  parsed: Parsed | undefined,
  record: Recorder,
  movesRepository: boolean,
): void {
  const isRaw = words.some((word) => RAW_FIELD.test(word));
  const scope = isRaw ? {} : printedBy(name, words, parsed, record);
  if (!scope) return;
  const isUnbounded = isRaw || movesRepository || words.some((word) => word.includes(UNKNOWN) || ANY_OBJECT.test(word));
  recordView({ ...scope, isUnbounded }, record);
}

/** For `git ls-files` with these paths, when another command opens the files that it lists. */
export function recordTrackedFiles(paths: readonly string[], record: Recorder): void {
  recordView({ within: plainPaths(paths.length > 0 ? paths : ["."]) }, record);
}

function recordView(scope: Scope, { effects, folders, line }: Recorder): void {
  const withUntracked = /\b(?:add|stage|stash)\b/.test(line);
  for (const folder of folders) {
    const isUnbounded = scope.isUnbounded || folder.includes(UNKNOWN) || BEYOND_INDEX.test(line);
    effects.gitViews.push({ ...scope, folder, withUntracked, isUnbounded });
  }
}

/** Undefined if it prints no file, whatever the repository holds. */
function printedBy(
  name: string,
  words: readonly string[],
  parsed: Parsed | undefined,
  record: Recorder,
): Scope | undefined {
  if (isNamed("git-show git-cat-file", name) && namesFilesOnly(words)) return { starts: startsOf(words), within: [] };
  if (isNamed(OTHER_PRINTERS, name)) return allHistory(words);
  if (isNamed("git-status git-commit", name)) return words.some((word) => /^-[a-z]*v|^--v/.test(word)) ? {} : undefined;
  if (name === "git-grep") {
    const operands = parsed && operandsOfGrep(words, parsed);
    return operands ? scopeOf(operands, ["."], record) : allHistory(words);
  }
  const changesStash = name === "git-stash" && !isNamed("list show", words[0] ?? "");
  return isNamed(`${LOGS} ${DIFFS}`, name) && !changesStash ? printedByDiff(name, words, record) : undefined;
}

function printedByDiff(name: string, words: readonly string[], record: Recorder): Scope | undefined {
  // These have subcommands, and pass on what follows `--` as options.
  const takesPaths = !isNamed("git-stash git-reflog", name);
  const args = withValuesJoined(takesPaths ? words : words.filter((word) => word !== "--"));
  const end = [...args, "--"].indexOf("--");
  const options = args.slice(0, end).filter((word) => word.startsWith("-"));
  const operands = args.filter((word, at) => at >= end || !word.startsWith("-"));
  const allAre = (...kinds: RegExp[]): boolean => options.every((option) => kinds.some((kind) => kind.test(option)));
  const isKnown = !words.some((word) => word.includes(UNKNOWN));
  if (isNamed(LOGS, name) && isKnown && allAre(QUIET, SUMMARY, WIDENING)) return undefined;
  // Any other option may take the next word as its value, or bring in more.
  if (!takesPaths || !allAre(QUIET, SUMMARY, PATCH)) return allHistory(args);

  const scope = scopeOf(operands, undefined, record);
  // Given a file as an object, git prints it or compares it with a guess, whatever the options.
  const takesCommits = args.slice(0, end).every((word) => word.startsWith("-") || PLAIN_REVISION.test(word));
  const onlySums = takesCommits && allAre(QUIET, SUMMARY) && options.some((option) => SUMMARY.test(option));
  if (onlySums) return { starts: scope.starts, within: [] };
  return name === "git-diff" ? scope : { ...scope, withHistory: true };
}

function allHistory(words: readonly string[]): Scope {
  return { withHistory: true, starts: startsOf(words) };
}

/** Git takes what comes before `--` for revisions. Without one, in a working tree it refuses a word that is both. */
function scopeOf(operands: readonly string[], byDefault: readonly string[] | undefined, record: Recorder): Scope {
  const end = operands.indexOf("--");
  const isPath = (word: string, at: number): boolean =>
    end >= 0 ? at > end : (word.includes("*") && !/[:^@]/.test(word)) || existsInEach(word, record);
  const paths = operands.filter(isPath);
  const revisions = operands.filter((word, at) => at !== end && !isPath(word, at));
  const within = paths.length > 0 ? plainPaths(paths) : byDefault;
  return {
    withHistory: revisions.some((revision) => revision !== "HEAD"),
    starts: startsOf(revisions),
    within: revisions.every((revision) => PLAIN_REVISION.test(revision)) ? within : undefined,
  };
}

/** `main` and `v1` for `main~2..v1`. The rest of a revision leads only to what those, or the reflog, lead to. */
function startsOf(words: readonly string[]): string[] {
  const ends = words.filter((word) => !word.startsWith("-")).flatMap((word) => word.split(/\.{2,3}/));
  const starts = ends.map((end) => end.replace(/^\^/, "").split(/[~^:\s]|@\{/, 1)[0] ?? "");
  return starts.filter((start) => start !== "" && start !== "HEAD");
}

function existsInEach(path: string, { folders, place: { disk } }: Recorder): boolean {
  return folders.every((folder) => {
    const whole = `${folder}/${path}`;
    return disk.list(whole) !== undefined || disk.list(dirname(whole))?.includes(basename(whole));
  });
}

/** As in `git show main:src/a.ts`, which counts as a read of that file already. */
function namesFilesOnly(words: readonly string[]): boolean {
  const objects = words.filter((word) => word !== "-p");
  return objects.length > 0 && objects.every((word) => /^\w[\w./~^-]*:[\w./-]+$/.test(word));
}

/** Undefined if git may read one as a pattern. */
function plainPaths(paths: readonly string[]): readonly string[] | undefined {
  return paths.every((path) => PLAIN_PATH.test(path) && !LEAVES_FOLDER.test(path)) ? paths : undefined;
}

/** `--author Ana` as `--author=Ana`. */
function withValuesJoined(words: readonly string[]): string[] {
  const rest = words.toReversed();
  const joined: string[] = [];
  for (let word = rest.pop(); word !== undefined; word = rest.pop()) {
    joined.push(TAKES_NEXT_WORD.test(word) && rest.at(-1) !== "--" ? `${word}=${rest.pop()}` : word);
  }
  return joined;
}

/** The revisions and paths, with the `--` between them. Undefined if that stands anywhere else. */
function operandsOfGrep(words: readonly string[], { options, files }: Parsed): readonly string[] | undefined {
  if (!words.includes("--")) return files;
  const at = files.length - (words.length - 1 - words.indexOf("--"));
  return at < 0 || options.some(({ value }) => value === "--") ? undefined : files.toSpliced(at, 0, "--");
}
