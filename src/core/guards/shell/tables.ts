import type { RiskyOptions } from "./options.ts";

// What callgate knows of particular programs, in their GNU and BSD forms. A key may name several.

/** Programs that only read and print, whatever they are given. */
export const PLAIN_PROGRAMS = "basename cat cd cut df dirname du echo egrep fgrep grep head ls pwd stat tail tr wc";

/** Programs that run a script, or whatever they are sent. */
export const SHELLS = "sh bash dash zsh ksh fish csh tcsh source .";

/** Programs whose arguments are code, or change what later commands mean. They pass only exactly as listed. */
export const RUNNERS =
  "busybox eval trap sudo doas su pkexec runuser setpriv watch parallel script strace ltrace prlimit setarch " +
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

/** Words that start the program named next. An entry such as `npx eslint` is judged as that program. */
export const LAUNCHER =
  /^(?:(?:npx|bunx|uvx)(?: -y| --yes| --no-install)?|pnpm exec|(?:uv|poetry) run|python[\d.]* -m) /;

/** Programs that take orders in too many spellings to list. Only these arguments pass, each followed by a blank. */
export const HARMLESS_ARGUMENTS: Readonly<Record<string, RegExp>> = {
  // `CC=…` names a program, and a target's name can reach a recipe's shell.
  "make gmake":
    /^(?:(?:\w[\w./:+-]*|-[BdijknqrRsSvw]+\d*|--(?:jobs(?:=\d+)?|always-make|keep-going|dry-run|silent|quiet|no-print-directory|version)) )*/,
  // `+!…` runs a command, and one word can hold several options.
  "less more": /^(?:(?:[^-+ ]\S*|-[EFIMNRSXeimnrs]+|\+(?:[FG]|\d+)) )*/,
  // An operand without `+` sets the clock.
  "date gdate":
    /^(?:(?:\+\S*|-[uR]+|-u?[dr] ?\S+|-u?I[a-z]*|-v ?[-+]?\d+[a-zA-Z]|-j -f \S+ \S+|--(?:date|reference)[= ]\S+|--(?:utc|universal|rfc-email|iso-8601(?:=\w+)?|rfc-3339=\w+|version)) )*/,
  hostname: /^(?:(?:-[aAdfiIs]|--(?:fqdn|long|short|domain|ip-address|all-ip-addresses)) )*/,
  // `--l` takes back the `-l` of `unzip -l`.
  unzip: /^(?:(?:[^- ]\S*|-[1Zlpqtvx]+) )*/,
};

/** Programs that write to their second operand, with the options that may come before the first. */
export const FILTERS: Readonly<Record<string, RegExp>> = {
  "uniq guniq": /^(?:(?:-[cdiu]*[fsw] ?\d+|-[cdDiuz]+|--[a-z][a-z-]*(?:=\w+)?) )*/,
  xxd: /^(?:(?:-[cglos] ?[-+]?\d\w*|-[abCdeEipru]|-ps|-plain) )*/,
};

export const TAR_OPTIONS: RiskyOptions = {
  // bsdtar reads `-W name=value` as `--name=value`.
  short: "IFWg",
  long:
    "to-command use-compress-program checkpoint-action info-script new-volume-script rsh-command rmt-command " +
    "index-file volno-file listed-incremental remove-files",
  harmless: "checkpoint list",
  valued: "fC",
  flags: "ctvxz",
  dashless: true,
};

export const PROGRAM_OPTIONS: Readonly<Record<string, RiskyOptions>> = {
  "find gfind bfs": { words: "-exec -execdir -ok -okdir -delete -rm -fprint -fprint0 -fprintf -fls" },
  "fd fdfind": { short: "xX", long: "exec-batch", valued: "deEt", flags: "HIi", endsAtDashes: true },
  rg: { long: "pre hostname-bin search-zip", short: "z", valued: "efgmrtABCT", flags: "Filnovw", endsAtDashes: true },
  ag: { long: "pager" },
  ack: { long: "pager output ackrc", words: "-pager -output -ackrc" },
  "sort gsort": {
    short: "oT",
    long: "output compress-program temporary-directory",
    valued: "ktS",
    flags: "nru",
    endsAtDashes: true,
  },
  // `-R` writes a page into each folder.
  tree: { short: "oR" },
  shuf: { short: "o", long: "output", valued: "in" },
  iconv: { short: "o", long: "output", valued: "ft" },
  "base64 sdiff": { short: "o", long: "output diff-program" },
  diff3: { long: "diff-program" },
  file: { short: "C", long: "compile" },
  // The prompt, `-r`, is handed to less among its options.
  man: { short: "PHCXrcu", long: "pager html config-file gxditview prompt catman update" },
  "bat batcat": { long: "pager generate-config-file build clear" },
  yq: { short: "is", long: "inplace in-place split-exp-file security-enable-" },
  wait: { short: "p" },
  jobs: { short: "x" },
  history: { short: "anrw" },
  zip: { short: "TObml", long: "unzip-command output-file temp-path move logfile-path" },
  rsync: {
    short: "eMT",
    long:
      "rsh rsync-path remote-option daemon config log-file write-batch only-write-batch backup-dir partial-dir " +
      "temp-dir remove- delete-",
    harmless: "backup partial",
  },
  curl: {
    // `-T` writes to a `file:` link, and `--expand-` can stand before any option.
    short: "oOcDKwT",
    long:
      "output-dir remote-name-all cookie-jar dump-header config trace-ascii stderr libcurl etag-save hsts alt-svc " +
      "write-out upload-file engine ssl-sessions expand-",
    harmless: "cookie ssl",
    unless: /^-[fsSL]*(?:[oD] (?:-|\/dev\/null)|w (?:%\{\w+\}|[\w:?\\])+) /,
    valued: "AbdeFHmuX",
    flags: "fisSL",
  },
  wget: {
    short: "OoaebP",
    long:
      "output-document output-file append-output execute config use-askpass background directory-prefix " +
      "save-cookies hsts-file rejected-log warc-",
    unless: /^-q?O ?- /,
  },
  go: {
    words:
      "-o -c -w -exec -toolexec -vettool -fixtool -fix -compiler -ldflags -gcflags -asmflags -gccgoflags -overlay " +
      "-modfile -pkgdir -outputdir -coverprofile -cpuprofile -memprofile -blockprofile -mutexprofile -trace " +
      "-testlogfile -gocoverdir -fuzzcachedir -debug-actiongraph -debug-trace -debug-runtime-trace",
  },
  gofmt: { words: "-w -cpuprofile" },
  cargo: {
    short: "ZC",
    long: "config manifest-path target-dir artifact-dir fix logfile",
    harmless: "target",
    valued: "FD",
  },
  "pnpm yarn": { short: "Cc", words: "--config --script-shell --node-options --dir --prefix --cwd --use-yarnrc" },
  tsc: {
    words:
      "--out --outFile --outDir --declarationDir --tsBuildInfoFile --generateTrace --generateCpuProfile --pprofDir " +
      "--init --clean",
    optionFiles: true,
  },
  eslint: {
    short: "oc",
    words:
      "--fix --output-file --cache-file --cache-location --suppress-all --suppress-rule --prune-suppressions " +
      "--suppressions-location --init --config --inspect-config --plugin --parser --mcp",
  },
  prettier: { short: "w", words: "--write --cache-location --config --plugin" },
  "jest vitest": {
    short: "uc",
    // A configuration can be given inline, and name any other option.
    words:
      "--u --c --update --updateSnapshot --outputFile --coverageDirectory --reportsDirectory --cacheDirectory " +
      "--attachmentsDir --clearCache --init --config --execArgv",
  },
  "pytest py.test": {
    // pytest empties the folder that `--basetemp` names.
    short: "oc",
    long: "basetemp junitxml junit-xml log-file debug pastebin override-ini config-file rootdir",
    harmless: "co",
    valued: "kmprW",
    optionFiles: true,
  },
  "pip pip3": { long: "python log-file local-log cache-dir report", harmless: "local" },
  // A configuration can name a program to run, and another server would be sent the credentials.
  kubectl: {
    short: "s",
    words: "--kubeconfig --kuberc --server --cache-dir --profile --profile-output --log-file --output-directory",
    valued: "lno",
  },
};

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
