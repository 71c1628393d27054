import { basename, resolve } from "node:path";
import { absolute, type Disk, type Place } from "../core/editor/place.ts";
import { resolvePath } from "../core/guards/path.ts";
import { parseShell } from "../core/guards/shell/parse.ts";
import { withParents } from "./project.ts";

const MOST_MOVES = 6;
const LOOP = /\b(?:for|while|until)\s/;
const UNTOLD = "a folder that is known only once the line runs";

/**
 * The bare repositories that a line enters, or runs git in. Unlike a `.git` folder, one can arrive inside a clone, with
 * a configuration that makes `git status` run any program.
 */
export function bareRepositories(line: string, { cwd, home, disk }: Place): string[] {
  const commands = (parseShell(line)?.commands ?? []).map(({ words }) => words);
  const runsGit = commands.some((words) => words.some(({ text }) => text === "git"));
  const moves = commands.filter(([name]) => name?.text === "cd" || name?.text === "pushd");
  if (!runsGit && moves.length === 0) return [];

  // Any `cd` may be skipped or undone, so every choice among them counts.
  let folders = [cwd];
  for (const [at, [, target, ...rest]] of moves.entries()) {
    const isPlain = !target || (target.literal && !target.text.startsWith("-") && rest.length === 0);
    if (!isPlain || at === MOST_MOVES) return runsGit ? [UNTOLD] : [];
    folders = [...folders, ...folders.map((from) => absolute(target?.text ?? "~", from, home))];
  }
  if (runsGit && moves.length > 0 && LOOP.test(line)) return [UNTOLD];
  const readings = (runsGit ? folders : folders.slice(1)).flatMap((folder) => [folder, resolve(folder)]);
  const real = [...new Set(readings)].map((folder) => resolvePath(folder, "/", disk) ?? folder);
  return [...new Set(real.flatMap((folder) => bareRepositoryAround(folder, disk) ?? []))];
}

/** As git looks for a repository, going up. It goes by names, because `HEAD` may be a link that leads nowhere. */
export function bareRepositoryAround(start: string, disk: Disk): string | undefined {
  for (const folder of withParents(start).reverse()) {
    const names = new Set(disk.list(folder)?.map((name) => name.toLowerCase()));
    const isRepository = names.has("head") && (names.has("objects") || names.has("commondir"));
    if (isRepository) return basename(folder) === ".git" ? undefined : folder;
    if (disk.list(folder)?.includes(".git")) return undefined;
  }
  return undefined;
}
