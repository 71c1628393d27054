import { countLeading, mayHideOption, type ShellWord } from "./word.ts";

/** The options with which a program writes a file or runs another. Lists of names are separated by blanks. */
export interface RiskyOptions {
  /** Letters, which count anywhere in a cluster such as `-uo`. */
  readonly short?: string;
  /** Names after `--`, in any case. Each abbreviation counts too. One that ends in a dash stands for a family. */
  readonly long?: string;
  /** Names after one dash or two that are never abbreviated. `-output-file` is also `--outputFile.json`. */
  readonly words?: string;
  /** Harmless letters that always take a value, so that the `o` of `-to` is no option. */
  readonly valued?: string;
  /** Letters that never take one. After any other, a valued letter may itself be a value, as in `date -Id`. */
  readonly flags?: string;
  /** Harmless long names that look like an abbreviation of a risky one. */
  readonly harmless?: string;
  /** A risky option with a value that makes it harmless, each word followed by a blank. */
  readonly unless?: RegExp;
  /** The first argument is a cluster even without a dash, as in `tar xf`. */
  readonly dashless?: boolean;
  /** The program reads more options from `@file`. */
  readonly optionFiles?: boolean;
  /** The program takes nothing after `--` as an option. */
  readonly endsAtDashes?: boolean;
}

export const HIDDEN_OPTION =
  "has a pattern or variable that could expand to an option; start it with `./` or write it out";
export const RUNS_ANYTHING =
  "gives arguments to a program that runs them or changes later commands; run the command itself";

export function riskyOption(name: string): string {
  return `uses ${name}, which can write a file or run another program; leave it out`;
}

/** Looks at `args` from `start` on. It need not know every option: a word that may be a risky one is taken for it. */
export function optionProblem(args: readonly ShellWord[], start: number, risky: RiskyOptions): string | undefined {
  // A word that follows an option may be its value, whatever it looks like. So may any word after `tar cf`.
  const hasCluster = risky.dashless && !args[0]?.text.startsWith("-");
  const standsAlone = (at: number): boolean => !hasCluster && !/^-[^=]*$/.test(args[at - 1]?.text ?? "");
  for (let at = start; at < args.length; at++) {
    const word = args[at] as ShellWord;
    const isCluster = at === 0 && hasCluster;
    if (mayHideOption(word) || (isCluster && !word.literal)) return HIDDEN_OPTION;
    if (word.text === "--" && risky.endsAtDashes && standsAlone(at)) return undefined;
    if (risky.unless && countLeading(args.slice(at, at + 2), risky.unless)) continue;
    const name = isCluster ? riskyLetter(word.text, { short: risky.short }) : riskyName(word.text, risky);
    if (name) return riskyOption(`\`${name}\``);
    // `@file` is read even in the place of a value.
    if (!risky.optionFiles && awaitsValue(word.text, risky) && standsAlone(at) && args[at + 1]?.many === false) at++;
  }
  return undefined;
}

/** `git branch --list --no-list -D main` deletes, and `tsc --noEmit false` writes. */
export function undoingProblem(args: readonly ShellWord[], listed: number): string | undefined {
  const longName = ({ text }: ShellWord): string => (text.startsWith("--") ? folded(text.split("=", 1)[0] ?? "") : "");
  const names = args.slice(0, listed).map(longName).filter(Boolean);
  if (names.length === 0) return undefined;
  const undoes = (name: string): boolean =>
    names.some((own) => own === name || (/^no./.test(name) && own.startsWith(name.slice(2))));
  const isSwitchedOff = /^--[^=]+ (?:false|null)$/.test(`${args[listed - 1]?.text} ${args[listed]?.text}`);
  if (!isSwitchedOff && !args.slice(listed).map(longName).some(undoes)) return undefined;
  return "repeats or negates an option of the listed command; leave the second one out";
}

function awaitsValue(text: string, { valued = "", flags = "" }: RiskyOptions): boolean {
  const letters = /^-[^-]/.test(text) ? [...text.slice(1)] : [];
  const last = letters.pop();
  return last !== undefined && valued.includes(last) && letters.every((letter) => flags.includes(letter));
}

function folded(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, "");
}

/** The table's name for the option, which unlike the caller's spelling is safe to quote. */
function riskyName(text: string, risky: RiskyOptions): string | undefined {
  if (risky.optionFiles && text.startsWith("@")) return "@file";
  if (!text.startsWith("-")) return undefined;
  const [spelt = ""] = text.split("=", 1);
  const parts = risky.words ? folded(spelt).split(".") : [];
  const whole = risky.words?.split(" ").find((word) => parts.includes(folded(word)));
  if (whole) return whole;
  if (!text.startsWith("--")) return riskyLetter(text.slice(1), risky);
  const name = spelt.slice(2).toLowerCase();
  if (!name || risky.harmless?.split(" ").includes(name)) return undefined;
  const long = risky.long
    ?.split(" ")
    .find((one) => one.startsWith(name) || (one.endsWith("-") && name.startsWith(one)));
  return long && `--${long}`;
}

function riskyLetter(cluster: string, { short, valued }: RiskyOptions): string | undefined {
  for (const letter of cluster) {
    if (short?.includes(letter)) return `-${letter}`;
    if (valued?.includes(letter)) break;
  }
  return undefined;
}
