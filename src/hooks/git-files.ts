import { basename, dirname, join } from "node:path";
import type { Disk, Place } from "../core/editor/place.ts";
import type { GitView } from "../core/editor/revisions.ts";
import { MOST_FOUND, WHOLE_DISK } from "../core/editor/walk.ts";
import { resolvePath } from "../core/guards/path.ts";
import { isWithin, withParents } from "./project.ts";
import { bareRepositoryAround } from "./repositories.ts";

/** About 50,000 files, folders and commits. */
const MOST_BYTES = 4 * 1024 * 1024;
/** For all the questions of one call, so that the hook still answers in time. */
const MOST_MS = 1500;
/** A shorter one may fit an object that is not listed as well. */
const SHORTEST_HASH = 7;

const TRACKED = ["ls-files", "-z", "--cached"];
const UNTRACKED = ["--others", "--exclude-standard"];
const HISTORY = [
  ...["rev-list", "--objects", "--ignore-missing", "--missing=allow-any"],
  ...["--all", "--reflog", "FETCH_HEAD", "ORIG_HEAD", "MERGE_HEAD", "--"],
];

type Git = (top: string, args: readonly string[]) => string;

/** The files that git may print, of those that matter. Where git cannot say, they are the whole disk. */
export function filesInGit(views: readonly GitView[], matters: (path: string) => boolean, place: Place): string[] {
  const git = askingOnce(place);
  try {
    const found = new Set(views.flatMap((view) => filesIn(view, git, place).filter(matters)));
    return found.size > MOST_FOUND ? [WHOLE_DISK] : [...found];
  } catch {
    return [WHOLE_DISK];
  }
}

function filesIn(view: GitView, git: Git, { disk, env }: Place): string[] {
  const folder = resolvePath(view.folder, "/", disk);
  if (!folder || view.isUnbounded || env.GIT_DIR || bareRepositoryAround(folder, disk)) {
    throw new Error("the repository is not known");
  }
  const top = withParents(folder).findLast((parent) => isTop(parent, disk));
  if (top === undefined) return [];

  const roots = view.within?.map((path) => join(folder, path));
  const pathsOf = (names: readonly string[], within: readonly string[] | undefined): string[] =>
    [...new Set(names)]
      .map((name) => `${top}/${name}`)
      .filter((path) => within?.some((root) => isWithin(path, root)) ?? true);
  const current = pathsOf(currentNames(top, view, git), roots);
  if (!view.withHistory) return current;
  // History gives only one of the names that a file has had, so it cannot show that a folder never held it.
  const areFiles = roots?.every((root) => !disk.list(root) && disk.list(dirname(root))?.includes(basename(root)));
  return [...current, ...pathsOf(pastNames(top, view, git), areFiles ? roots : undefined)];
}

/** What the index and the last commit hold. */
function currentNames(top: string, { withUntracked }: GitView, git: Git): string[] {
  const listing = [...TRACKED, ...(withUntracked ? UNTRACKED : [])];
  try {
    return git(top, [...listing, "--with-tree=HEAD"]).split("\0");
  } catch (error) {
    // A new repository has no last commit.
    if (git(top, ["rev-list", "--ignore-missing", "-1", "HEAD", "--"]) !== "") throw error;
    return git(top, listing).split("\0");
  }
}

function pastNames(top: string, { hashes }: GitView, git: Git): string[] {
  // Each line is a hash, and then a path unless it is a commit.
  const objects = `\n${git(top, HISTORY)}`;
  const isListed = (hash: string): boolean => hash.length >= SHORTEST_HASH && objects.includes(`\n${hash}`);
  if (!hashes.every(isListed)) throw new Error("the command may name an object that no commit leads to");
  return objects.match(/(?<= ).+/g) ?? [];
}

/** Git passes over a `.git` folder that is no repository. In a linked working tree, `.git` is a file. */
function isTop(folder: string, disk: Disk): boolean {
  const inside = disk.list(join(folder, ".git"));
  return inside ? inside.includes("HEAD") : disk.list(folder)?.includes(".git") === true;
}

/** These commands only list names. They start no program that the repository's configuration names, and fetch nothing. */
function askingOnce({ home, env }: Place): Git {
  const answers = new Map<string, string>();
  const endsAt = Date.now() + MOST_MS;
  return (top, args) => {
    const words = ["-C", top, "-c", "core.fsmonitor=", ...args];
    const key = words.join("\0");
    const answer =
      answers.get(key) ??
      process.getBuiltinModule("node:child_process").execFileSync("git", words, {
        // Not the project, where Windows would look for the program first.
        cwd: home,
        env: { ...env, GIT_ALLOW_PROTOCOL: "none" },
        stdio: ["ignore", "pipe", "ignore"],
        encoding: "utf8",
        maxBuffer: MOST_BYTES,
        timeout: Math.max(1, endsAt - Date.now()),
        killSignal: "SIGKILL",
      });
    answers.set(key, answer);
    return answer;
  };
}
