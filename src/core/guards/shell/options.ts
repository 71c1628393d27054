import { mayHideOption, type ShellWord } from "./word.ts";

/** The options with which a program writes a file or runs another. Lists of names are separated by blanks. */
export interface RiskyOptions {
  /** Letters, which count anywhere in a cluster such as `-uo`. */
  readonly short?: string;
  /** Names after `--`. Each abbreviation counts too. */
  readonly long?: string;
  /** Names after one dash or two, such as `-exec`, which are never abbreviated. */
  readonly words?: string;
  /** Harmless letters that always take a value, so that the `o` of `-to` is no option. */
  readonly valued?: string;
  /** Harmless long names that look like an abbreviation of a risky one. */
  readonly harmless?: string;
  /** The first argument is a cluster even without a dash, as in `tar xf`. */
  readonly dashless?: boolean;
  /** The program takes nothing after `--` as an option. */
  readonly endsAtDashes?: boolean;
}

export const HIDDEN_OPTION =
  "has a pattern or variable that could expand to an option; start it with `./` or write it out";

export function riskyOption(name: string): string {
  return `uses ${name}, which can write a file or run another program; leave it out`;
}

/** Looks at `args` from `start` on. It need not know every option: a word that may be a risky one is taken for it. */
export function optionProblem(args: readonly ShellWord[], start: number, risky: RiskyOptions): string | undefined {
  // A word that follows an option may be its value, whatever it looks like.
  const standsAlone = (at: number): boolean => !/^-[^=]*$/.test(args[at - 1]?.text ?? "");
  for (let at = start; at < args.length; at++) {
    const word = args[at] as ShellWord;
    const isCluster = at === 0 && risky.dashless && !word.text.startsWith("-");
    if (mayHideOption(word) || (isCluster && !word.literal)) return HIDDEN_OPTION;
    if (word.text === "--" && risky.endsAtDashes && standsAlone(at)) return undefined;
    const name = isCluster ? riskyName(`-${word.text}`, { short: risky.short }) : riskyName(word.text, risky);
    if (name) return riskyOption(`\`${name}\``);
    if (awaitsValue(word.text, risky.valued) && standsAlone(at) && args[at + 1]?.many === false) at++;
  }
  return undefined;
}

/** Whether a cluster of short options ends in the first of its letters that takes a value. */
export function awaitsValue(text: string, valued = ""): boolean {
  return /^-[^-]/.test(text) && [...text].findIndex((letter) => valued.includes(letter)) === text.length - 1;
}

/** The table's name for the option, which unlike the caller's spelling is safe to quote. */
function riskyName(text: string, risky: RiskyOptions): string | undefined {
  const whole = risky.words?.split(" ").find((word) => word === text.replace(/^--/, "-").split("=", 1)[0]);
  if (whole) return whole;
  if (text.startsWith("--")) {
    const [name] = text.slice(2).split("=", 1);
    if (!name || risky.harmless?.split(" ").includes(name)) return undefined;
    const long = risky.long?.split(" ").find((candidate) => candidate.startsWith(name));
    return long && `--${long}`;
  }
  if (!text.startsWith("-")) return undefined;
  for (const letter of text.slice(1)) {
    if (risky.short?.includes(letter)) return `-${letter}`;
    if (risky.valued?.includes(letter)) break;
  }
  return undefined;
}
