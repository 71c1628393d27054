import { isNamed, PLAIN_PROGRAMS } from "../guards/shell/tables.ts";

// What programs do to the files that they are given. One that is in no list is taken to change each file that it names.

/** Only read, unless an option that the command guard knows says otherwise. */
export const READERS =
  `${PLAIN_PROGRAMS} rg ag fd find tree sort uniq diff cmp comm file less more bat nl od xxd hexdump strings jq yq ` +
  "sed awk printf test [ which type realpath readlink md5sum sha1sum sha256sum shasum base64 column pushd yamllint shellcheck";

/** Show names at most, and never what a file holds. */
export const BLIND =
  "ls cd pushd pwd echo printf stat du df tree find fd test [ which type basename dirname realpath readlink tr wc " +
  "mkdir touch rm rmdir chmod chown";

/**
 * Their first operand is a pattern or a script, unless an option gives one. These are the options that are understood,
 * as for getopt: the letters, then the long names, with a colon after each that takes a value.
 */
export const PATTERN_FIRST: Readonly<Record<string, string>> = {
  "grep egrep fgrep":
    "0123456789EFGHILPRTUZabchilnoqrsvwxzA:B:C:e:f:m: after-context: before-context: binary-files: color colour " +
    "context: count exclude: exclude-dir: extended-regexp files-with-matches files-without-match fixed-strings help " +
    "ignore-case include: invert-match line-buffered line-number max-count: no-filename no-group-separator " +
    "no-messages null only-matching perl-regexp quiet recursive regexp: text version with-filename word-regexp",
  rg:
    ".0FHILNPSUVabchilnopqsuvwxA:B:C:M:T:d:e:f:g:j:m:r:t: after-context: before-context: case-sensitive color: " +
    "colors: column context: count count-matches files files-with-matches files-without-match fixed-strings follow " +
    "glob: heading help hidden iglob: ignore-case invert-match json line-number max-columns: max-count: max-depth: " +
    "max-filesize: multiline multiline-dotall no-filename no-heading no-ignore no-ignore-vcs no-line-number " +
    "no-messages only-matching pcre2 pretty quiet regexp: replace: smart-case sort: stats text trim type: type-not: " +
    "version vimgrep with-filename word-regexp",
  "git-grep":
    "0123456789EFGHILPWachilnopqvwzA:B:C:e:f: and break cached color count extended-regexp files-with-matches " +
    "fixed-strings full-name heading ignore-case line-number name-only no-color not or word-regexp",
  sed: "Enrsuze: expression: quiet regexp-extended",
  awk: "F:v:",
  "jq yq": "CMRSacejnrs compact-output exit-status null-input raw-output slurp sort-keys tab",
};

/** The options that take names, patterns or code from a file, in any abbreviation. What that leads to cannot be told. */
export const INDIRECT_OPTIONS: Readonly<Record<string, RegExp>> = {
  "wc sort": /^--f(?!ie)/,
  du: /^-\w*X|^--(?:f|exclude-)/,
  diff: /^-\w*X|^--(?:fr|to|exclude-)/,
  find: /^-files0/,
  fd: /^--ignore-file/,
  tree: /^--(?:from|\w+file|h\w+tro)/,
  file: /^-\w*[fmM]|^--(?:f|m(?!ime))/,
  "md5sum sha1sum sha256sum shasum": /^-\w*c|^--c/,
  "jq yq": /^-\w*f|^--(?:from|run)/,
  "git-ls-files": /^-\w*X|^--exclude-[fp]/,
  "git-blame": /^-\w*[OS]/,
  "git-diff git-log git-show": /^-[a-z]*O/,
};

/** Change a folder with all that is in it. */
export const TREE_CHANGERS = "rm rmdir rimraf trash trash-put shred chmod chown chgrp chattr chflags setfacl mount";

/** Put their sources at or into their last operand. */
export const COPIERS = "cp mv ln link install rsync scp ditto";

/** Run the command in their arguments, and do nothing else. */
export const WRAPPERS = "env builtin command exec nohup time nice stdbuf timeout xargs sudo doas setsid busybox";

/** Run shell text from an argument or their input. */
export const SHELLS = "sh bash dash zsh ksh fish eval trap su watch script tmux screen ssh flock parallel concurrently";

/** Take code in another language from an argument or their input. */
export const INTERPRETERS = "python node nodejs deno bun tsx perl ruby php lua expect osascript pwsh powershell cmd";

/** Name the files that they change inside a script or a patch. */
export const SCRIPTED = "sed awk ed ex vi vim nvim patch apply_patch sqlite3";

/** Start, install or remove a program that they are given by name. */
export const LAUNCHERS = "node nodejs deno bun bunx tsx npx npm pnpm pnpx yarn corepack mise volta";

/** The subcommands of git that leave alone the files that they name. */
export const GIT_READERS =
  "add blame branch cat-file check-ignore commit diff grep log ls-files ls-tree push rev-list rev-parse shortlog show " +
  "status tag";

/** Whether a word in the middle of a command names a program that can change more than the files that it is given. */
export function isSpecial(name: string): boolean {
  // Far more often the subcommands of a package manager.
  if (name === "install" || name === "link") return false;
  return [TREE_CHANGERS, COPIERS, SHELLS, INTERPRETERS, LAUNCHERS, "git"].some((names) => isNamed(names, name));
}

/** A program's name without its folder, version or Windows ending. */
export function programName(word: string): string {
  const name = word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1).toLowerCase();
  return name.replace(/\.(?:exe|cmd)$/, "").replace(/^python[\d.]+$/, "python");
}
