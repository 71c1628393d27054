import { HIDDEN_OPTION, optionProblem, type RiskyOptions, RUNS_ANYTHING, riskyOption } from "./options.ts";
import { entryFor, isNamed } from "./tables.ts";
import { countLeading, type ShellWord } from "./word.ts";

/** The options that may come between `git` and its subcommand, should an entry spell them out. */
const GIT_START = /^(?:(?:-[cC] \S+|--(?:git-dir|work-tree|namespace) \S+|-\S+) )*/;

/** Those that need no entry. `-c` names programs to run, and so can the configuration that `-C` leads to. */
export const GIT_HARMLESS_START = /^(?:(?:--no-pager|-P|--no-optional-locks|--literal-pathspecs|--version) )*/;

/** Subcommands that run the rest of their arguments, or set what later commands run. */
const GIT_RUNNERS =
  "bisect bisect--helper config credential credential-cache credential-store daemon difftool difftool--helper " +
  "filter-branch for-each-repo help hook instaweb maintenance merge-index mergetool remote-ext send-email shell " +
  "submodule submodule--helper web--browse";

/** The forms of those that only read. */
const GIT_QUERY = /^(?:config (?:--get(?:-all|-regexp)?|--list|-l|get|list)|submodule status|bisect log) /;

/** The `no-` forms turn a query such as `git branch -l` or `git clean -n` into a change. */
const GIT_LONG =
  "output-directory ext-diff open-files-in-pager exec upload-pack receive-pack no-list no-get-all no-get-regexp no-dry-run";
/** For a subcommand that GIT_OPTIONS does not name. */
const GIT_DEFAULT: RiskyOptions = { long: GIT_LONG };
const GIT_OPTIONS: Readonly<Record<string, RiskyOptions>> = {
  "diff log show whatchanged": { long: GIT_LONG, valued: "SGLI", flags: "p", endsAtDashes: true },
  grep: { long: GIT_LONG, short: "O", valued: "efABC", flags: "iln", endsAtDashes: true },
  commit: { long: GIT_LONG, valued: "m", flags: "aqs", endsAtDashes: true },
  "archive format-patch diagnose bugreport index-pack mailsplit": { long: GIT_LONG, short: "o" },
  rebase: { long: GIT_LONG, short: "x" },
  "clone init init-db": { long: `${GIT_LONG} config template separate-git-dir`, short: "uc", valued: "bo" },
  "ls-remote": { long: GIT_LONG, short: "u" },
  "fast-export fast-import": { long: `${GIT_LONG} export-marks export-pack-edges` },
  "checkout-index read-tree interpret-trailers": { long: "prefix index-output in-place", harmless: "index" },
  apply: { long: "unsafe-paths build-fake-ancestor apply" },
};
const GIT_PLAIN = "add status ls-files rev-parse check-ignore";

export function gitProblem(args: readonly ShellWord[], listed: number): string | undefined {
  const start = countLeading(args, GIT_START) ?? 0;
  const added = args.slice(listed, start);
  if (countLeading(added, GIT_HARMLESS_START) !== added.length) {
    return riskyOption("an option before git's subcommand");
  }
  const subcommand = args[start];
  if (!subcommand) return undefined;
  if (!subcommand.literal) return HIDDEN_OPTION;
  if (isNamed(GIT_PLAIN, subcommand.text)) return undefined;
  const isRunner = isNamed(GIT_RUNNERS, subcommand.text) && listed <= start + 1;
  if (isRunner && !countLeading(args.slice(start), GIT_QUERY)) return RUNS_ANYTHING;
  return optionProblem(args, listed, entryFor(GIT_OPTIONS, subcommand.text) ?? GIT_DEFAULT);
}
