const MOST_BYTES = 8 * 1024 * 1024;
const MOST_COMMITS = 5000;
/** For all of one client's questions, so that a hook still answers in time. */
const MOST_MS = 1500;

/**
 * Asks git about the repository at `top`, and throws where it cannot say. Each command only lists names: none starts a
 * program that the repository's configuration names, or fetches anything.
 */
export class Git {
  private readonly answers = new Map<string, string>();
  private readonly endsAt = Date.now() + MOST_MS;

  constructor(
    private readonly home: string,
    private readonly env: Readonly<Record<string, string | undefined>>,
  ) {}

  /** The files of the index and the last commit. */
  currentFiles(top: string, withUntracked: boolean): string[] {
    const listing = ["ls-files", "-z", "--cached", ...(withUntracked ? ["--others", "--exclude-standard"] : [])];
    try {
      return this.ask(top, [...listing, "--with-tree=HEAD"]).split("\0");
    } catch (error) {
      // A new repository has no last commit.
      if (this.commitsNamed(top, ["HEAD"]).length > 0) throw error;
      return this.ask(top, listing).split("\0");
    }
  }

  /** Every file that was ever added on the way to a ref, an entry of the reflog or one of these commits. */
  pastFiles(top: string, commits: readonly string[]): string[] {
    const history = this.ask(top, ["rev-list", `-${MOST_COMMITS + 1}`, "--all", "--reflog", ...commits, "--"]);
    if (history.trim().split("\n").length > MOST_COMMITS) throw new Error("the history is too long to list");
    const added = ["--root", "-r", "-c", "--no-renames", "--diff-filter=A", "--no-commit-id", "--name-only", "-z"];
    return this.ask(top, ["diff-tree", "--stdin", ...added], history).split("\0");
  }

  /** The hashes of those names that exist. Throws if one is no commit. */
  commitsNamed(top: string, names: readonly string[]): string[] {
    if (names.length === 0) return [];
    const answers = this.ask(top, ["cat-file", "--batch-check"], names.map((name) => `${name}^{}\n`).join(""));
    const found = answers.split("\n").filter((line) => line !== "" && !line.endsWith(" missing"));
    const objects = found.map((line) => line.split(" "));
    if (objects.some(([, type]) => type !== "commit")) throw new Error("an object is no commit");
    return objects.map(([hash = ""]) => hash);
  }

  /** Whether the configuration gives one of these keys a value other than `false`. */
  hasSetting(top: string, ...keys: string[]): boolean {
    const settings = this.ask(top, ["config", "--list", "-z"])
      .split("\0")
      .map((entry) => entry.split("\n"));
    return settings.some(([key = "", value]) => keys.includes(key) && value !== "false");
  }

  private ask(top: string, args: readonly string[], input = ""): string {
    const words = ["-C", top, "-c", "core.fsmonitor=", ...args];
    const key = [input, ...words].join("\0");
    const answer =
      this.answers.get(key) ??
      process.getBuiltinModule("node:child_process").execFileSync("git", words, {
        // Not the project, where Windows would look for the program first.
        cwd: this.home,
        env: { ...this.env, GIT_ALLOW_PROTOCOL: "none" },
        input,
        stdio: ["pipe", "pipe", "ignore"],
        encoding: "utf8",
        maxBuffer: MOST_BYTES,
        timeout: Math.max(1, this.endsAt - Date.now()),
        killSignal: "SIGKILL",
      });
    this.answers.set(key, answer);
    return answer;
  }
}
