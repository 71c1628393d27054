import { isNamed } from "../guards/shell/tables.ts";
import type { Recorder } from "./effects.ts";
import { GIT_READERS } from "./programs.ts";
import { Words } from "./words.ts";

// Programs that change files which their arguments do not spell out.

const GIT_VALUED_OPTION = /^(?:-[cC]|--(?:git-dir|work-tree|namespace|config-env))$/;
const HARMLESS_GIT_KEY =
  /^(?:user|color|pull|push|advice|branch)\.|^(?:init\.defaultBranch|core\.(?:autocrlf|eol|filemode))$/i;

export function recordCopy(name: string, words: Words, record: Recorder): void {
  const { disk } = record.place;
  const [named] = [...words.after(/^-t$/), ...words.all.flatMap((word) => /^--target-d\w*=(.*)/.exec(word)?.[1] ?? [])];
  const sources = words.operands.filter((word) => word !== named);
  const target = named ?? (sources.length > 1 ? sources.pop() : undefined) ?? ".";
  // A moved file is gone, and a linked one can be written by its new name.
  const links = name === "cp" && words.has(/^-[a-zA-Z]*[ls]|^--(?:sym|link)/);
  if (isNamed("mv ln link", name) || links || words.has(/^--remove-source/)) {
    record.write(sources);
    record.changeTrees(sources);
  }
  // A symbolic link's text is read from where the link stands.
  if (name === "ln") record.changeTrees(sources.flatMap((source) => [`${target}/${source}`, `${target}/../${source}`]));
  record.write([target]);
  const landings = record.paths(sources).flatMap((source) => {
    const own = source.split("/").findLast(Boolean) ?? ".";
    if (own === ".") return disk.list(source) ?? [own];
    return [own, ...(source.endsWith("/") && name !== "mv" ? (disk.list(source) ?? ["."]) : [])];
  });
  for (const folder of record.paths([target])) {
    const isReplaced = !disk.list(folder) || words.has(/^-[a-zA-Z]*T|^--(?:del|no-target)/);
    for (const landing of isReplaced ? ["."] : landings) record.effects.trees.push({ path: `${folder}/${landing}` });
  }
}

/** What an archive holds is not known, so only a folder that it is unpacked into by name counts. */
export function recordUnpacking(name: string, words: Words, record: Recorder): void {
  const unpacks = name !== "tar" || /^[a-z]*x/.test(words.all[0] ?? "") || words.has(/^-[a-z]*x|^--extract$/);
  if (unpacks) record.changeTrees(words.after(/^-[Cd]$/).filter((folder) => folder !== "."));
}

export function recordGit({ all }: Words, outer: Recorder): void {
  const found = all.findIndex((word, at) => !word.startsWith("-") && !GIT_VALUED_OPTION.test(all[at - 1] ?? ""));
  const lead = new Words(found < 0 ? all : all.slice(0, found));
  const [subcommand = "", ...rest] = all.slice(lead.all.length);
  const words = new Words(rest);
  const record = outer.movedTo(lead.after(/^-C$/));

  if (lead.has(/hookspath|^alias\./i) || (subcommand === "config" && changesConfig(words)))
    record.write([".git/config"]);
  const staysInIndex = words.has(/^--(?:staged|cached)$/) && !words.has(/^(?:-W|--worktree)$/);
  if (subcommand === "config" || isNamed(GIT_READERS, subcommand) || staysInIndex) {
    record.write([...words.after(/^--output$/), ...new Words(rest.filter((word) => /^--output=/.test(word))).paths]);
    return;
  }
  record.write(words.paths);
  if (isNamed("apply am", subcommand)) record.suspectLine(false);
  if (isNamed("rm mv", subcommand)) record.changeTrees(words.operands);
  // The hooks' settings and the policy are often not committed.
  if (subcommand === "stash" && words.has(/^-[a-z]*[ua]|^--(?:include-untracked|all)$/)) record.changeTrees(["."]);
  if (subcommand === "clean" && !words.has(/^-[a-zX]*n|^--dry-run$/)) {
    const paths = words.without(/^(?:-e|--exclude)$/).operands;
    record.changeTrees(paths.length > 0 ? paths : ["."]);
  }
}

function changesConfig(words: Words): boolean {
  const [key = "", ...values] = words.operands.filter((word, at) => at > 0 || !/^(?:set|unset)$/.test(word));
  if (key === "get" || words.has(/^--get/) || HARMLESS_GIT_KEY.test(key)) return false;
  return values.length > 0 || words.has(/^(?:-e$|--(?:ed|un|rem|ren)|unset$|edit$)/);
}
