import { GIT_HARMLESS_START, gitProblem } from "./git.ts";
import { HIDDEN_OPTION, optionProblem, RUNS_ANYTHING, riskyOption, undoingProblem } from "./options.ts";
import { awkProblem, sedProblem } from "./scripts.ts";
import * as tables from "./tables.ts";
import { ANY_WORDS, countLeading, mayHideOption, type ShellWord } from "./word.ts";

type Words = readonly ShellWord[];
/** An entry of `allow`, split into its words. */
type Entry = readonly string[];
/** `listed` counts the arguments that the policy spells out, and so has agreed to. */
type Rule = (args: Words, listed: number) => string | undefined;

const MAX_WRAPPERS = 8;
const NOT_HARMLESS =
  "gives a setting, a pattern or an uncommon option to a program that takes orders in them; write plain arguments";

const RULES: Readonly<Record<string, Rule>> = {
  [tables.PLAIN_PROGRAMS]: () => undefined,
  [tables.RUNNERS]: () => RUNS_ANYTHING,
  [tables.SHELLS]: shellProblem,
  git: gitProblem,
  npm: npmProblem,
  "sed gsed": sedProblem,
  "awk gawk mawk nawk": awkProblem,
  printf: printfProblem,
  "test [": testProblem,
  "tar gtar bsdtar": tarProblem,
  tee: (args, listed) => (args.slice(listed).every(isOption) ? undefined : riskyOption("an operand of tee")),
};

/** Why a simple command does not pass, given the entries of `allow`. */
export function programProblem(words: Words, entries: readonly Entry[], depth = 0): string | undefined {
  const entry = longestEntry(words, entries);
  if (!entry) {
    const quiet = words[0]?.text === "git" ? countLeading(words.slice(1), GIT_HARMLESS_START) : 0;
    if (quiet) return programProblem(words.toSpliced(1, quiet), entries, depth);
    return `runs a command that is not listed (${entries.map((listed) => listed.join(" ")).join(", ")})`;
  }
  const launcher = countLeading(words.slice(0, entry.length - 1), tables.LAUNCHER);
  if (launcher) return programProblem(words.slice(launcher), [entry.slice(launcher)], depth);
  const program = entry[0]?.replace(/^.*\//, "") ?? "";
  const args = words.slice(1);
  const listed = entry.length - 1;

  const lead = tables.entryFor(tables.WRAPPERS, program);
  if (lead && (listed < args.length || program === "xargs")) {
    if (program === "command" && args[0]?.literal && /^-[vV]$/.test(args[0].text)) return undefined;
    const skipped = countLeading(args, lead);
    if (skipped === undefined || depth === MAX_WRAPPERS) return RUNS_ANYTHING;
    const inner = [...args.slice(skipped), ...(program === "xargs" ? [ANY_WORDS] : [])];
    if (/^-|=/.test(inner[0]?.text ?? "")) return RUNS_ANYTHING;
    // The entry `timeout 60 npm test` lists `npm test` for this command.
    const innerEntries = listed > skipped ? [entry.slice(1 + skipped)] : entries;
    return programProblem(inner, innerEntries, depth + 1);
  }
  if (listed > 0 && listed === args.length) return undefined;
  return undoingProblem(args, listed) ?? argumentProblem(program, args, listed);
}

function argumentProblem(program: string, args: Words, listed: number): string | undefined {
  const risky = tables.entryFor(tables.PROGRAM_OPTIONS, program);
  if (risky) return optionProblem(args, listed, risky);
  const harmless = tables.entryFor(tables.HARMLESS_ARGUMENTS, program);
  if (harmless) return countLeading(args.slice(listed), harmless) === args.length - listed ? undefined : NOT_HARMLESS;
  const options = tables.entryFor(tables.FILTERS, program);
  if (options) return secondOperandProblem(args, options);
  return (tables.entryFor(RULES, program) ?? commonOptionProblem)(args, listed);
}

function longestEntry(words: Words, entries: readonly Entry[]): Entry | undefined {
  return entries
    .filter((entry) => entry.every((text, at) => words[at]?.literal && words[at].text === text))
    .sort((a, b) => b.length - a.length)[0];
}

function isOption({ text, literal }: ShellWord): boolean {
  return literal && /^-(?!-$)./.test(text);
}

/** `bash scripts/test.sh` names its script, and may be given more. `bash`, even alone, runs what it is sent. */
function shellProblem(args: Words, listed: number): string | undefined {
  return args.slice(0, listed).some((word) => !isOption(word) && /[./]/.test(word.text)) ? undefined : RUNS_ANYTHING;
}

function npmProblem(args: Words, listed: number): string | undefined {
  if (
    listed === 0 &&
    args.some(({ text, literal }) => !literal || /^(?:x|exec?|explo\w*|ed(?:it?)?|c|con(?:f\w*)?|set)$/.test(text))
  )
    return RUNS_ANYTHING;
  for (const [at, word] of args.entries()) {
    // What follows goes to the package's own script.
    if (word.literal && word.text === "--") return commonOptionProblem(args, Math.max(at, listed));
    if (at < listed) continue;
    if (mayHideOption(word)) return HIDDEN_OPTION;
    if (word.text.startsWith("-") && !tables.NPM_HARMLESS.test(word.text)) {
      return "gives npm a setting, which can change what it runs; put a script's own options after `--`";
    }
  }
  return undefined;
}

/** Both `-v` and `%n` assign to a variable. */
function printfProblem([first, second]: Words): string | undefined {
  const format = first?.literal && first.text === "--" ? second : first;
  const isPlain =
    format?.literal && !format.text.startsWith("-v") && !/%[^a-z%]*[hjltz]*n/.test(format.text.replaceAll("%%", ""));
  return isPlain ? undefined : "gives printf a format that may assign to a variable; use a literal one without `%n`";
}

/** `-v 'a[$(…)]'` evaluates the subscript. */
function testProblem(args: Words): string | undefined {
  const evaluates = args.some((word, at) => {
    const next = args[at + 1];
    const maySubscript = next !== undefined && (!next.literal || next.text.includes("["));
    return word.many || (maySubscript && (word.text === "-v" || mayHideOption(word)));
  });
  return evaluates ? "gives test a word that may be evaluated as code; put variables in double quotes" : undefined;
}

/** BSD takes every word after the first operand for one. */
function secondOperandProblem(args: Words, options: RegExp): string | undefined {
  const operands = args.slice(countLeading(args, options));
  const mayBeTwo = operands.length > 1 || operands.some((word) => word.many);
  return mayBeTwo ? riskyOption("a second operand or an uncommon option") : undefined;
}

/** GNU tar opens an archive named `host:file` by running ssh. */
function tarProblem(args: Words, listed: number): string | undefined {
  const mayBeRemote = ({ text, literal }: ShellWord): boolean => (literal ? /^[^/]*:/ : /^[^/]*(?::|$)/).test(text);
  if (args.slice(listed).some(mayBeRemote))
    return "has a name that tar may look for on another host; start it with `./`";
  return optionProblem(args, listed, tables.TAR_OPTIONS);
}

function commonOptionProblem(args: Words, listed: number): string | undefined {
  const isRisky = ({ text }: ShellWord, at: number): boolean => {
    if (at < listed || !tables.COMMON_RISKY_OPTION.test(text)) return false;
    const value = text.includes("=") ? { ...args[at], text: text.slice(text.indexOf("=") + 1) } : args[at + 1];
    return !(/^--output(?:=|$)/.test(text) && value?.literal && tables.OUTPUT_FORMAT.test(value.text));
  };
  return args.some(isRisky) ? riskyOption("an option such as `--output`") : undefined;
}
