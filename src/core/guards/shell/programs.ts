import { awaitsValue, HIDDEN_OPTION, optionProblem, riskyOption } from "./options.ts";
import { awkProblem, sedProblem } from "./scripts.ts";
import * as tables from "./tables.ts";
import { ANY_WORDS, mayHideOption, type ShellWord } from "./word.ts";

type Words = readonly ShellWord[];
/** An entry of `allow`, split into its words. */
type Entry = readonly string[];
/** `listed` counts the arguments that the policy spells out, and so has agreed to. */
type Rule = (args: Words, listed: number) => string | undefined;

const MAX_WRAPPERS = 8;
const RUNS_ANYTHING = "gives arguments to a program that runs them or changes later commands; run the command itself";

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
  uniq: (args) => secondOperandProblem(args, "fsw"),
  xxd: (args) => secondOperandProblem(args, "cglos"),
  tee: (args, listed) => (args.slice(listed).every(isOption) ? undefined : riskyOption("an operand of tee")),
};

/** Why a simple command does not pass, given the entries of `allow`. */
export function programProblem(words: Words, entries: readonly Entry[], depth = 0): string | undefined {
  const entry = longestEntry(words, entries);
  if (!entry) return `runs a command that is not listed (${entries.map((listed) => listed.join(" ")).join(", ")})`;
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
  const risky = tables.entryFor(tables.PROGRAM_OPTIONS, program);
  if (risky) return optionProblem(args, listed, risky);
  return (tables.entryFor(RULES, program) ?? commonOptionProblem)(args, listed);
}

function longestEntry(words: Words, entries: readonly Entry[]): Entry | undefined {
  return entries
    .filter((entry) => entry.every((text, at) => words[at]?.literal && words[at].text === text))
    .sort((a, b) => b.length - a.length)[0];
}

/** How many of the first words a pattern covers, when each is followed by a blank. */
function countLeading(args: Words, pattern: RegExp): number | undefined {
  const line = args.map(({ text, literal }) => (literal && text ? `${text.replace(/\s/g, "?")} ` : " ")).join("");
  const match = pattern.exec(line);
  return match ? match[0].split(" ").length - 1 : undefined;
}

function isOption({ text, literal }: ShellWord): boolean {
  return literal && /^-(?!-$)./.test(text);
}

/** `bash scripts/test.sh` names its script, and may be given more. `bash`, even alone, runs what it is sent. */
function shellProblem(args: Words, listed: number): string | undefined {
  return args.slice(0, listed).some((word) => !isOption(word) && /[./]/.test(word.text)) ? undefined : RUNS_ANYTHING;
}

function gitProblem(args: Words, listed: number): string | undefined {
  const start = countLeading(args, tables.GIT_START) ?? 0;
  const subcommand = args[start];
  if (!subcommand) return undefined;
  if (!subcommand.literal) return HIDDEN_OPTION;
  if (start >= listed && subcommand.text.startsWith("-")) return riskyOption("an option before git's subcommand");
  if (tables.isNamed(tables.GIT_PLAIN, subcommand.text)) return undefined;
  const isRunner = tables.isNamed(tables.GIT_RUNNERS, subcommand.text) && listed <= start + 1;
  if (isRunner && !countLeading(args.slice(start), tables.GIT_QUERY)) return RUNS_ANYTHING;
  return optionProblem(args, listed, tables.entryFor(tables.GIT_OPTIONS, subcommand.text) ?? tables.GIT_DEFAULT);
}

function npmProblem(args: Words, listed: number): string | undefined {
  if (
    listed === 0 &&
    args.some(({ text, literal }) => !literal || /^(?:x|exec?|explo\w*|edit|c|conf\w*|set)$/.test(text))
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

/** For programs that write to their second operand. BSD takes every word after the first operand for one. */
function secondOperandProblem(args: Words, valued: string): string | undefined {
  let at = 0;
  for (let word = args[0]; word && isOption(word); word = args[++at]) {
    if (awaitsValue(word.text, valued) && /^\d+$/.test(args[at + 1]?.text ?? "")) at++;
  }
  return args.length > at + 1 || args.some((word) => word.many) ? riskyOption("a second operand") : undefined;
}

function commonOptionProblem(args: Words, listed: number): string | undefined {
  const isRisky = ({ text }: ShellWord, at: number): boolean => {
    if (at < listed || !tables.COMMON_RISKY_OPTION.test(text)) return false;
    const value = text.includes("=") ? { ...args[at], text: text.slice(text.indexOf("=") + 1) } : args[at + 1];
    return !(/^--output(?:=|$)/.test(text) && value?.literal && tables.OUTPUT_FORMAT.test(value.text));
  };
  return args.some(isRisky) ? riskyOption("an option such as `--output`") : undefined;
}
