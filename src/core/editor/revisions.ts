import { basename, dirname } from "node:path";
import { isNamed } from "../guards/shell/tables.ts";
import type { Recorder } from "./effects.ts";
import { LEAVES_FOLDER, type Parsed } from "./searches.ts";
import { UNKNOWN } from "./steps.ts";

/** Which of a repository's files a git command may print. Only the repository can say what those are. */
export interface GitView {
  /** Where the command runs. */
  readonly folder: string;
  /** All that was ever committed or stashed, and not only the index and the last commit. */
  readonly withHistory: boolean;
  /** The files that an earlier command of the line may add. */
  readonly withUntracked: boolean;
  /** The objects that it names by number. One that no commit leads to may be any file. */
  readonly hashes: readonly string[];
  /** Paths that it keeps to, from its folder. */
  readonly within?: readonly string[];
  /** It may reach into another repository, or files that cannot be told. */
  readonly isUnbounded: boolean;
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
  "^(?:-(?:n=?)?\\d+|-i|--(?:oneline|graph|all|reverse|merges|no-merges|first-parent|abbrev-commit|cached|staged|" +
    "exit-code|no-color|no-ext-diff|(?:decorate|color|pretty)(?:=.*)?|" +
    "(?:format|max-count|skip|since|until|after|before|author|committer|grep|date|diff-filter)=.*))$",
  "s",
);
/** Options that print the given paths and no others, which `--follow` and `--full-diff` do not. */
const PATCH = /^(?:-[pubw]|-U\d+|--(?:patch|check|word-diff|unified=\d+))$/;

/** A branch or a tag, with steps back or as a range. Unlike `HEAD:dir`, it gives files their true names. */
const COMMIT_NAME = /^[\w./~^@-]+$/;
/** A hash that stands alone, or ends a name from `git describe`. */
const HASH = /(?<=^\^?|\.\.|-g)[\da-f]{4,}(?![\w/-])/g;
const PLAIN_PATH = /^[\p{L}\d_./@+ -]+$/u;
const OTHER_REPOSITORY = /^--(?:submodule|recurse|batch|alternate|stdin|remote=)/;
const BEYOND_INDEX = /\bGIT_(?:DIR|WORK_TREE|INDEX_FILE|\w*OBJECT_\w+)\b|\b(?:add|stage)\b[^;&|]{0,500}\s(?:-\w*f|--f)/;

type Scope = Partial<Pick<GitView, "withHistory" | "hashes" | "within" | "isUnbounded">>;

/** Records what `git-NAME` may print. `words` are its arguments, each with what the shell may expand it to. */
export function recordRevisions(
  name: string,
  words: readonly string[],
  parsed: Parsed | undefined,
  record: Recorder,
  movesRepository = false,
): void {
  const isKnown = !words.some((word) => word.includes(UNKNOWN));
  const scope = printedBy(name, words, parsed, isKnown, record);
  if (!scope) return;
  const isUnbounded = movesRepository || !isKnown || words.some((word) => OTHER_REPOSITORY.test(word));
  recordView({ ...scope, isUnbounded }, record);
}

/** For `git ls-files` with these paths, when another command opens the files that it lists. */
export function recordTrackedFiles(paths: readonly string[], record: Recorder): void {
  recordView({ within: plainPaths(paths.length > 0 ? paths : ["."]) }, record);
}

function recordView({ withHistory = false, hashes = [], within, isUnbounded }: Scope, record: Recorder): void {
  const withUntracked = /\b(?:add|stage|stash)\b/.test(record.line);
  for (const folder of record.folders) {
    record.effects.gitViews.push({
      ...{ folder, withHistory, withUntracked, hashes, within },
      isUnbounded: isUnbounded || folder.includes(UNKNOWN) || BEYOND_INDEX.test(record.line),
    });
  }
}

/** Undefined if it prints no file. */
function printedBy(
  name: string,
  words: readonly string[],
  parsed: Parsed | undefined,
  isKnown: boolean,
  record: Recorder,
): Scope | undefined {
  const anything = { withHistory: true, hashes: hashesIn(words) };
  if (isNamed("git-show git-cat-file", name) && namesFilesOnly(words)) return undefined;
  if (isNamed(OTHER_PRINTERS, name)) return anything;
  if (isNamed("git-status git-commit", name)) return words.some((word) => /^-[a-z]*v|^--v/.test(word)) ? {} : undefined;
  if (name === "git-grep") {
    const operands = parsed && operandsOfGrep(words, parsed);
    return operands ? scopeOf(operands, ["."], record) : anything;
  }
  const changesStash = name === "git-stash" && !isNamed("list show", words[0] ?? "");
  if (changesStash || !isNamed(`${LOGS} ${DIFFS}`, name)) return undefined;

  const args = withValuesJoined(words);
  const end = [...args, "--"].indexOf("--");
  const options = args.slice(0, end).filter((word) => word.startsWith("-"));
  const operands = args.filter((word, at) => at >= end || !word.startsWith("-"));
  const allAre = (...kinds: RegExp[]): boolean => options.every((option) => kinds.some((kind) => kind.test(option)));
  // Given a file as an object, git prints it or compares it with a guess, whatever the options.
  const onlySums = isNamed(LOGS, name) || (operands.every(isCommitName) && options.some((one) => SUMMARY.test(one)));
  if (onlySums && isKnown && allAre(QUIET, SUMMARY)) return undefined;
  // An option that is not known may take the next word as its value, or name commits. And `list` is no path.
  if (!allAre(QUIET, SUMMARY, PATCH) || isNamed("git-stash git-reflog", name)) {
    return { withHistory: true, hashes: hashesIn(args) };
  }
  const scope = scopeOf(operands, undefined, record);
  return name === "git-diff" && !options.includes("--all") ? scope : { ...scope, withHistory: true };
}

/** Git takes what comes before `--` for revisions. Without one, it refuses a word that could be either. */
function scopeOf(operands: readonly string[], byDefault: readonly string[] | undefined, record: Recorder): Scope {
  const end = operands.indexOf("--");
  const isPath = (word: string, at: number): boolean =>
    end >= 0 ? at > end : /^[^:^@]*\*[^:^@]*$/.test(word) || existsInEach(word, record);
  const paths = operands.filter(isPath);
  const revisions = operands.filter((word, at) => at !== end && !isPath(word, at));
  const withHistory = revisions.some((revision) => revision !== "HEAD");
  const hashes = hashesIn(revisions);
  if (revisions.every(isCommitName)) return { withHistory, within: paths.length > 0 ? plainPaths(paths) : byDefault };
  return { withHistory, hashes };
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
  return objects.length > 0 && objects.every((word) => isCommitName(/^(\w[^:]*):[\w./-]+$/.exec(word)?.[1] ?? ""));
}

function isCommitName(word: string): boolean {
  return COMMIT_NAME.test(word) && hashesIn([word]).length === 0;
}

function hashesIn(words: readonly string[]): string[] {
  return words.flatMap((word) => word.toLowerCase().match(HASH) ?? []);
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
