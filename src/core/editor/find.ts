import { programProblem } from "../guards/shell/programs.ts";
import { isNamed } from "../guards/shell/tables.ts";
import { ANY_WORDS, type ShellWord } from "../guards/shell/word.ts";
import type { Recorder } from "./effects.ts";
import { programName, READERS } from "./programs.ts";
import { UNKNOWN } from "./steps.ts";
import { Words } from "./words.ts";

/** The options that come before the folders, in GNU's and BSD's `find`. */
const LEADING_OPTION = /^-(?:[DEHLPXdsx]+|O\d+|-)$/;
const NAME = /^-i?name$/;
const ACTION = /^-(?:delete|exec|ok|f?ls|f?print)/;
/** A word of the expression, as opposed to a value. */
const TERM = /^-|^[()!]$/;
/** A word that may take the next one for its value. */
const MAY_TAKE_VALUE = /^-(?!\d|(?:a|and|depth|mount|xdev|readable|writable)$)/;
const RUNS = /^-(?:exec|ok)/;
/** What `{}` becomes. A path that was found never starts with a dash. */
const FOUND: ShellWord = { text: "./", literal: false, many: true };

/** Where `find` starts, and the names that it keeps to, if it does. */
export function scopeOfFind({ all }: Words): { starts: readonly string[]; names: string[] | undefined } {
  const rest = all.filter((word, at) => !LEADING_OPTION.test(word) && all[at - 1] !== "-D");
  const end = [...rest, "-"].findIndex((word) => /^[-(!]/.test(word));
  const names = new Words(all).after(NAME);
  return {
    starts: end > 0 ? rest.slice(0, end) : ["."],
    names: names.length > 0 && all.every(keepsToNames(all)) ? names : undefined,
  };
}

/** A test for each word: whether it leaves a file no way past the names. */
function keepsToNames(all: readonly string[]): (word: string, at: number) => boolean {
  const firstAction = all.findIndex((word) => ACTION.test(word));
  const isName = (at: number): boolean => NAME.test(all[at] ?? "");
  return (word, at) => {
    // One that is followed by an option or a bracket may itself be the value of another test.
    if (isName(at)) return !TERM.test(all[at + 1] ?? "") && (firstAction < 0 || at < firstAction);
    if (word === "!" || word === "-not") return !isName(at + 1) && all[at + 1] !== "(";
    // Without an action of its own, `find` prints what it prunes.
    if (/^-or?$/.test(word))
      return isName(at + 1) && (isName(at - 2) || (all[at - 1] === "-prune" && firstAction > at));
    // What the shell supplies may be `-o`.
    return word !== "," && !word.includes(UNKNOWN);
  };
}

export function recordFind(words: Words, record: Recorder): void {
  const changers = commandsIn(words.all).filter((command) => !onlyReads(command));
  for (const [program = ""] of changers) record.effects.started.add(programName(program));
  record.write(words.after(/^-f(?:print|ls)/));
  if (changers.length > 0) record.suspectLine(true);
  const deletes = words.has(/^-delete$/) && !keepsToEmpty(words);
  if (changers.length === 0 && !deletes) return;
  const { starts, names } = scopeOfFind(words);
  record.changeTrees(starts, names);
}

/** Whether `-empty` is a test that every file must pass before any action, and not the value of another word. */
function keepsToEmpty(words: Words): boolean {
  const firstAction = words.all.findIndex((word) => ACTION.test(word));
  const tests = new Words(words.all.slice(0, firstAction)).without(MAY_TAKE_VALUE);
  return tests.has(/^-empty$/) && !words.has(new RegExp(`^(?:-or?|!|-not|,)$|${UNKNOWN}`));
}

/** The words of each `-exec` and its kin. */
function commandsIn(all: readonly string[]): string[][] {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const word of all) {
    if (word === ";" || (word === "+" && open?.at(-1) === "{}")) open = undefined;
    else if (open) open.push(word);
    else if (RUNS.test(word)) {
      open = [];
      commands.push(open);
    }
  }
  return commands;
}

function onlyReads([program = "", ...args]: readonly string[]): boolean {
  const name = programName(program);
  const described = (text: string): ShellWord =>
    text.includes(UNKNOWN) ? ANY_WORDS : text === "{}" ? FOUND : { text, literal: true, many: false };
  return isNamed(READERS, name) && !programProblem([name, ...args].map(described), [[name]]);
}
