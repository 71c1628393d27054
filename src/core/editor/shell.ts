import { programProblem } from "../guards/shell/programs.ts";
import { isNamed } from "../guards/shell/tables.ts";
import { ANY_WORDS } from "../guards/shell/word.ts";
import { recordCopy, recordGit, recordUnpacking } from "./changes.ts";
import { type Effects, Recorder } from "./effects.ts";
import { recordFind } from "./find.ts";
import type { Place } from "./place.ts";
import * as programs from "./programs.ts";
import { ENVIRONMENT, inheritsSecret, readsOf } from "./reads.ts";
import { type Operand, readSteps, type Step, UNKNOWN } from "./steps.ts";
import { Words } from "./words.ts";

const MOST_DEPTH = 6;
/** Tells the program from a project or an image of the same name. */
const CALLGATE_COMMANDS = "serve route mcp install hook approvals init check replay audit";

/** Adds what a Bash line may read, change and start. */
export function addShellLine(effects: Effects, line: string, place: Place, folders = [place.cwd], depth = 0): void {
  const read = readSteps(line, folders, place);
  if (!read?.isWhole) giveUp(new Recorder(effects, place, line, folders));
  if (!read) return;
  if (inheritsSecret(read.inherited)) effects.reads.add(ENVIRONMENT);
  for (const step of read.steps) {
    const record = new Recorder(effects, place, line, step.folders);
    record.read(step.inputs.map((input) => (input.includes(UNKNOWN) ? ENVIRONMENT : input)));
    record.write(step.outputs);
    addCommand(step.words, { record, step }, depth);
  }
}

/** What cannot be followed may read anything, and may change or start whatever the line names. */
function giveUp(record: Recorder): void {
  record.effects.reads.add(ENVIRONMENT);
  record.suspectLine(true);
}

interface Context {
  readonly record: Recorder;
  readonly step: Step;
}

function addCommand(command: readonly Operand[], context: Context, depth: number): void {
  const [first, ...args] = command;
  if (!first) return;
  const { record, step } = context;
  const name = programs.programName(first.values[0] ?? "");
  const words = new Words(args.flatMap((arg) => arg.values));
  const is = (names: string): boolean => isNamed(names, name);
  for (const program of first.values) record.effects.started.add(program);
  if (name.includes(UNKNOWN)) record.suspectLine(true);
  if (depth >= MOST_DEPTH) {
    giveUp(record);
    return;
  }

  record.read(readsOf(name, args, record));
  const spelt = command.map(({ word }) => word);
  if (is(programs.READERS) && !programProblem(spelt, [[first.word.text]])) return;
  if (name === "command" && /^-[vV]$/.test(words.all[0] ?? "")) return;

  for (const line of is(`${programs.LAUNCHERS} env`) ? words.after(/^(?:-[cS]|--call|--split-string)$/) : []) {
    addShellLine(record.effects, line, record.place, [...record.folders], depth + 1);
  }
  if (name === "git") recordGit(words, record);
  else if (name === "find") recordFind(words, record);
  else if (is(programs.COPIERS)) recordCopy(name, words, record);
  else {
    const moves = is("env sudo") ? words.after(/^(?:-[CD]|--chdir)$/) : [];
    const inner = { ...context, record: record.movedTo(moves) };
    const wrapped = is(programs.WRAPPERS) ? args.findIndex((arg) => !/^[-\d{]|=/.test(arg.values[0] ?? "")) : -1;
    // Any program may be a wrapper: `uv run python -c …`, `sudo -u ana rm …`.
    const known = args.findIndex(({ word }) => programs.isSpecial(word.text));
    if (wrapped < 0) addOther(name, words, context, depth);
    const added = name === "xargs" ? [{ word: ANY_WORDS, values: [UNKNOWN], printedBy: step.pipedFrom }] : [];
    for (const start of new Set([wrapped, known])) {
      if (start >= 0) addCommand([...args.slice(start), ...added], inner, depth + 1);
    }
  }
}

function addOther(name: string, words: Words, { record, step: { fed } }: Context, depth: number): void {
  const { effects, place, folders } = record;
  const is = (names: string): boolean => isNamed(names, name);
  const { operands } = words;
  const onlyPosts = name === "gh" && isNamed("pr issue", words.all[0] ?? "");
  if (!onlyPosts) record.write(words.paths);
  if (is(programs.TREE_CHANGERS)) record.changeTrees(operands);
  if (is("tar unzip")) recordUnpacking(name, words, record);
  operands.forEach((operand, at) => {
    if (is(programs.LAUNCHERS) || isNamed(CALLGATE_COMMANDS, operands[at + 1] ?? "?")) effects.started.add(operand);
  });

  const takesCode = is(programs.INTERPRETERS) || is(programs.SCRIPTED);
  if (is(programs.SHELLS)) {
    const lines = [...(is("eval watch") ? [words.all.join(" ")] : []), ...operands, ...fed];
    for (const line of new Set(lines)) addShellLine(effects, line, place, [...folders], depth + 1);
  }
  for (const text of takesCode ? [...words.all, ...fed] : []) {
    effects.code.push({ text, folders, runs: is(programs.INTERPRETERS) && /[\s(]/.test(text) });
  }
  const awaitsCode = operands.length + fed.length === 0 && !words.has(/^-(?:v|V|-version)$/);
  if (awaitsCode && (takesCode || is(programs.SHELLS))) record.suspectLine(true);
}
