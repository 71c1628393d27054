import { basename, join } from "node:path";
import type { Disk, Place } from "../core/editor/place.ts";
import type { GitView } from "../core/editor/revisions.ts";
import { MOST_FOUND, WHOLE_DISK } from "../core/editor/walk.ts";
import { resolvePath } from "../core/guards/path.ts";
import { Git } from "../outbound/git.ts";
import { isWithin, withParents } from "./project.ts";
import { bareRepositoryAround } from "./repositories.ts";

/** The files that git may print, of those that matter. Where that cannot be told, they are the whole disk. */
export function filesInGit(views: readonly GitView[], matters: (path: string) => boolean, place: Place): string[] {
  const git = new Git(place.home, place.env);
  try {
    const found = new Set(views.flatMap((view) => filesIn(view, git, place).filter(matters)));
    return found.size > MOST_FOUND ? [WHOLE_DISK] : [...found];
  } catch {
    return [WHOLE_DISK];
  }
}

function filesIn(view: GitView, git: Git, { disk, env }: Place): string[] {
  const folder = resolvePath(view.folder, "/", disk);
  if (!folder || view.isUnbounded || env.GIT_DIR || isInGitFolder(folder, disk)) {
    throw new Error("the working tree is not known");
  }
  const top = withParents(folder).findLast((parent) => isTop(parent, disk));
  if (top === undefined) return [];
  const commits = git.commitsNamed(top, view.starts ?? []);
  if (view.within?.length === 0) return [];
  if (disk.list(top)?.includes(".gitmodules") && git.hasSetting(top, "submodule.recurse", "diff.submodule")) {
    throw new Error("git is set to go into submodules");
  }

  const names = [
    ...git.currentFiles(top, view.withUntracked),
    ...(view.withHistory ? git.pastFiles(top, commits) : []),
  ];
  const paths = Array.from(new Set(names), (name) => `${top}/${name}`);
  const roots = view.within?.map((path) => join(folder, path));
  if (!roots || (view.withHistory && git.hasSetting(top, "log.follow"))) return paths;
  return paths.filter((path) => roots.some((root) => isWithin(path, root)));
}

/** There, git tells revisions from paths by other rules. */
function isInGitFolder(folder: string, disk: Disk): boolean {
  const isOwn = withParents(folder).some((parent) => basename(parent).toLowerCase() === ".git");
  return isOwn || bareRepositoryAround(folder, disk) !== undefined;
}

/** Git passes over a `.git` folder that is no repository. In a linked working tree, `.git` is a file. */
function isTop(folder: string, disk: Disk): boolean {
  const inside = disk.list(join(folder, ".git"));
  return inside ? inside.includes("HEAD") : disk.list(folder)?.includes(".git") === true;
}
