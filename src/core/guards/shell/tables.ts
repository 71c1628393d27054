import type { RiskyOptions } from "./options.ts";

// What callgate knows of particular programs, in their GNU and BSD forms. A key may name several.

/** Programs that only read and print, whatever they are given. */
export const PLAIN_PROGRAMS = "basename cat cd cut df dirname du echo egrep fgrep grep head ls pwd stat tail tr wc";

/** Programs that run a script, or whatever they are sent. */
export const SHELLS = "sh bash dash zsh ksh fish csh tcsh source .";

/** Programs whose arguments are code, or change what later commands mean. They pass only exactly as listed. */
export const RUNNERS =
  "busybox eval trap sudo doas su watch parallel script strace ltrace " +
  "chroot unshare nsenter flock setsid ionice taskset chrt coproc fc compgen complete bind enable alias hash set " +
  "shopt export declare typeset local readonly unset let read mapfile readarray getopts";

/** Programs that run the rest of their arguments, with the words that may come first. Any other option is refused. */
export const WRAPPERS: Readonly<Record<string, RegExp>> = {
  env: /^(?:-- )?/,
  "builtin command exec nohup": /^(?:-- )?/,
  time: /^(?:-p )?/,
  nice: /^(?:-n ?-?\d+ )?/,
  stdbuf: /^(?:-[ioe] ?\w+ )*/,
  timeout: /^(?:(?:-[ks] ?\w+|--(?:kill-after|signal)=\w+|--foreground|--preserve-status) )*\d[\d.]*[smhd]? /,
  xargs: /^(?:(?:-[0rtx]+|-[nLP] ?\d+|--null|--no-run-if-empty) )*/,
};

export const PROGRAM_OPTIONS: Readonly<Record<string, RiskyOptions>> = {
  "find gfind bfs": { words: "-exec -execdir -ok -okdir -delete -rm -fprint -fprint0 -fprintf -fls" },
  "fd fdfind": { short: "xX", long: "exec-batch", valued: "deEt", endsAtDashes: true },
  rg: { long: "pre hostname-bin search-zip", short: "z", valued: "efgmrtABCT", endsAtDashes: true },
  ag: { long: "pager" },
  ack: { long: "pager output ackrc", words: "-pager -output -ackrc" },
  "sort gsort": { short: "oT", long: "output compress-program temporary-directory", valued: "ktS", endsAtDashes: true },
  // `-R` writes a page into each folder.
  tree: { short: "oR" },
  "shuf iconv": { short: "o", long: "output", valued: "fint" },
  "base64 sdiff": { short: "o", long: "output diff-program", valued: "iw" },
  diff3: { long: "diff-program" },
  file: { short: "C", long: "compile" },
  date: { short: "s", long: "set", valued: "dfr" },
  "less more": { short: "oOk", long: "log-file LOG-FILE Log-file lesskey-file lesskey-src lesskey-content" },
  man: { short: "PHCX", long: "pager html config-file gxditview" },
  "bat batcat": { long: "pager generate-config-file" },
  yq: { short: "is", long: "inplace in-place split-exp-file" },
  wait: { short: "p" },
  jobs: { short: "x" },
  history: { short: "anrw" },
  "tar gtar bsdtar": {
    short: "IF",
    long: "to-command use-compress-program checkpoint-action info-script new-volume-script rsh-command rmt-command index-file volno-file",
    harmless: "checkpoint",
    valued: "fC",
    dashless: true,
  },
  zip: { short: "T", long: "unzip-command" },
  rsync: { short: "e", long: "rsh rsync-path log-file write-batch only-write-batch" },
  curl: {
    short: "oOcDKw",
    long: "output-dir remote-name-all cookie-jar dump-header config trace-ascii stderr libcurl etag-save hsts alt-svc write-out",
    harmless: "cookie",
    valued: "AbdeFHmuX",
  },
  "make gmake": { short: "fE", long: "file makefile eval", valued: "CIW" },
  go: { words: "-o -exec -toolexec -vettool -ldflags -gcflags -coverprofile -cpuprofile -memprofile -trace" },
  cargo: { short: "Z", long: "config target-dir", harmless: "target", valued: "pF" },
  "pnpm yarn": { long: "script-shell node-options config" },
};

/** What may come between `git` and its subcommand. `-c`, `--exec-path` and others name programs to run. */
export const GIT_START = /^(?:(?:--no-pager|-P|--no-optional-locks|--literal-pathspecs|--version|-C \S+) )*/;

/** Subcommands that run the rest of their arguments, or set what later commands run. */
export const GIT_RUNNERS =
  "bisect config credential daemon difftool filter-branch for-each-repo help hook instaweb merge-index mergetool " +
  "send-email submodule web--browse";

/** The forms of those that only read. */
export const GIT_QUERY = /^(?:config (?:--get(?:-all|-regexp)?|--list|-l|get|list)|submodule status|bisect log) /;

const GIT_LONG = "output-directory ext-diff open-files-in-pager exec upload-pack receive-pack";
/** For a subcommand that GIT_OPTIONS does not name. */
export const GIT_DEFAULT: RiskyOptions = { long: GIT_LONG };
export const GIT_OPTIONS: Readonly<Record<string, RiskyOptions>> = {
  "diff log show whatchanged": { long: GIT_LONG, short: "O", valued: "SGLI", endsAtDashes: true },
  grep: { long: GIT_LONG, short: "O", valued: "efABC", endsAtDashes: true },
  commit: { long: GIT_LONG, valued: "m", endsAtDashes: true },
  "archive format-patch diagnose bugreport": { long: GIT_LONG, short: "o" },
  rebase: { long: GIT_LONG, short: "x" },
  "clone init": { long: `${GIT_LONG} config template`, short: "uc", valued: "bo" },
  "ls-remote": { long: GIT_LONG, short: "u" },
  "fast-export fast-import": { long: "export-marks" },
  apply: { long: "unsafe-paths build-fake-ancestor" },
};
export const GIT_PLAIN = "add status ls-files rev-parse check-ignore";

/** npm takes any of its settings as an option, in many spellings, so here the harmless ones are listed. */
export const NPM_HARMLESS =
  /^(?:-[sqvlDEPw]|--(?:silent|quiet|verbose|version|json|long|all|parseable|if-present|ignore-scripts|dry-run|workspaces|production|save(?:-dev|-exact)?|(?:no-)?color|no-(?:audit|fund|save)|watch(?:All)?|coverage|(?:workspace|depth|loglevel|omit)(?:=.*)?))$/;

/** How programs that no table names usually spell a file to write, or a program to run. */
export const COMMON_RISKY_OPTION =
  /^--(?:out(?:put)?(?:-?(?:file|dir|directory|path|document))?|log-?file|exec)(?:=|$)/i;
/** `--output json` picks a format. */
export const OUTPUT_FORMAT = /^(?:-|json|yaml|text|table|wide|name|tsv|csv|short|jsonpath=.*)$/;

export function isNamed(names: string, name: string): boolean {
  return !name.includes(" ") && ` ${names} `.includes(` ${name} `);
}

const indexes = new WeakMap<object, Map<string, unknown>>();

export function entryFor<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  let index = indexes.get(table);
  if (!index) {
    index = new Map(Object.entries(table).flatMap(([names, entry]) => names.split(" ").map((one) => [one, entry])));
    indexes.set(table, index);
  }
  return index.get(name) as T | undefined;
}
