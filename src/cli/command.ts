import { type ParseArgsConfig, parseArgs } from "node:util";
import { didYouMean } from "../core/spelling.ts";

/** What each module in commands/ exports. */
export interface Command {
  /** Printed by `callgate NAME --help`. */
  readonly help: string;
  /** Returns the exit status. An error that it throws is printed, and the status is then 1. */
  run(args: string[]): Promise<number>;
}

type Flags = NonNullable<ParseArgsConfig["options"]>;
type Parsed<Options extends Flags> = ReturnType<typeof parseArgs<{ options: Options; allowPositionals: true }>>;

/** Parses a command's flags strictly. `words` is how many other words it takes at most. */
export function parseFlags<const Options extends Flags>(args: string[], options: Options, words = 0): Parsed<Options> {
  const given = parseArgs({ args, options, strict: false, tokens: true }).tokens.filter(
    (token) => token.kind === "option",
  );
  for (const [index, { name, rawName }] of given.entries()) {
    const known = Object.keys(options).map((flag) => `--${flag}`);
    if (!Object.hasOwn(options, name)) throw new Error(`unknown flag ${rawName}${didYouMean(rawName, known)}`);
    // The last one would win in silence, and `--allow a --allow b` means two different things to two people.
    if (!options[name]?.multiple && given.findIndex((token) => token.name === name) < index) {
      throw new Error(`${rawName} is given twice`);
    }
  }
  const parsed = parseArgs({ args, options, allowPositionals: true });
  if (parsed.positionals.length > words) throw new Error(`unexpected \`${parsed.positionals[words]}\`; see --help`);
  return parsed;
}

/** Resolves once the text is out, so that the process may exit. A reader that has gone away is no error. */
export function print(text: string): Promise<void> {
  if (process.stdout.listenerCount("error") === 0) process.stdout.on("error", () => {});
  return new Promise((resolve) => process.stdout.write(text, () => resolve()));
}
