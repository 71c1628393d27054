import { lstatSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import type { Files } from "../core/guards/path.ts";

/** The disk of this machine. */
export const realFiles: Files = {
  isWindows: process.platform === "win32",
  readLink(path) {
    if (!entryAt(path)?.isSymbolicLink()) return undefined;
    const target = readlinkSync(path);
    // Bytes that are not UTF-8 would be looked up under another name, found missing, and so taken for no link.
    if (target.includes("\uFFFD")) throw new Error("a link's target is not UTF-8");
    return target;
  },
  storedName(path) {
    // Linux's realpath only follows links, and gives a path that has none back as it is. `~` marks a DOS short name.
    if (process.platform === "linux" && !path.includes("~")) return path;
    return entryAt(path) && realpathSync.native(path);
  },
};

function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    // Nothing exists beneath a plain file. Runtimes differ on whether that counts as "no entry".
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}
