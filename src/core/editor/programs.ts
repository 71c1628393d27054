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

/** Their first operand is a pattern or a script, unless an option gives one. */
export const PATTERN_FIRST = "grep egrep fgrep rg ag sed awk jq yq";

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
