import { resolve } from "node:path";
import { resolvePath } from "../guards/path.ts";
import { nameMatcher, type Place } from "./place.ts";

const POLICY = "a callgate policy";
const SETTINGS = "an editor agent's settings";
const GIT = "git's hooks or configuration";

/** Guarded in any folder, with all beneath them: a host or git may come to read them wherever they are. */
const BY_NAME: Readonly<Record<string, string>> = {
  [POLICY]: "callgate.yaml",
  [SETTINGS]:
    ".claude/settings.json .claude/settings.local.json .claude/hooks .claude/plugins .claude.json .mcp.json " +
    ".cursor/hooks.json .cursor/hooks .cursor/mcp.json .cursor/cli.json .cursor/cli-config.json " +
    ".gemini/settings.json .gemini/trustedFolders.json .gemini/extensions .gemini/policies .gemini/.env " +
    ".codex/hooks.json .codex/config.toml .codex/rules " +
    ".github/hooks .github/copilot/settings.json .github/copilot/settings.local.json " +
    ".copilot/hooks .copilot/config.json .copilot/settings.json .copilot/mcp-config.json " +
    ".vscode/settings.json .vscode/mcp.json",
  [GIT]: ".git/hooks .git/config .git/config.worktree .gitconfig .config/git/config",
};
const USER_FOLDERS = [".config", "Library/Application Support", "AppData/Roaming"];
const SYSTEM_SETTINGS = [
  ...["claude-code", "cursor", "gemini-cli", "codex"].map((name) => `/etc/${name}`),
  ...["ClaudeCode", "Cursor", "GeminiCli"].map((name) => `/Library/Application Support/${name}`),
];
/** Variables that move a host's user settings, and the folder that each stands in for. */
const MOVED_FOLDERS = { CLAUDE_CONFIG_DIR: ".claude/", CODEX_HOME: ".codex/", COPILOT_HOME: ".copilot/" };

/** The files of one installation, by absolute path. */
export interface Installation {
  readonly projects: readonly string[];
  /** Each path with what it is, in words for a refusal. */
  readonly own: readonly (readonly [path: string, what: string])[];
}

interface Entry {
  readonly key: string;
  readonly what: string;
}

/** Case, a last dot or blank, and invisible characters do not tell names apart on every disk. Ends in a slash. */
function keyOf(path: string): string {
  const plain = /[^ -~]/.test(path) ? path.replace(/\p{Default_Ignorable_Code_Point}/gu, "") : path;
  const folder = `${resolve(plain).toLowerCase().replaceAll("\\", "/")}/`;
  return folder.replace(/[. ]\/|:[^/]*\/?|\/\//g, "/");
}

/** The files that decide what an agent may do. Each method says what would be changed, or undefined. */
export class Guarded {
  private readonly names: Entry[];
  private readonly places: Entry[];

  constructor(
    { projects, own }: Installation,
    private readonly place: Place,
  ) {
    const { home, env } = place;
    const named = Object.entries(BY_NAME).flatMap(([what, names]) => names.split(" ").map((name) => ({ name, what })));
    this.names = named.map(({ name, what }) => ({ key: `/${name.toLowerCase()}/`, what }));
    const inEditors = USER_FOLDERS.flatMap((folder) =>
      ["Code", "Cursor"].map((editor) => ({ name: `${folder}/${editor}/User/settings.json`, what: SETTINGS })),
    );
    const moved = Object.entries(MOVED_FOLDERS).flatMap(([variable, folder]) => {
      const inside = named.filter(({ name }) => name.startsWith(folder));
      const root = env[variable];
      return root
        ? this.entriesIn(
            root,
            inside.map(({ name, what }) => ({ name: name.slice(folder.length), what })),
          )
        : [];
    });
    this.places = [
      ...own.flatMap(([path, what]) => this.keysOf(path).map((key) => ({ key, what }))),
      ...projects.flatMap((project) => this.entriesIn(project, named)),
      ...this.entriesIn(home, [...named, ...inEditors]),
      ...moved,
      ...SYSTEM_SETTINGS.map((path) => ({ key: keyOf(path), what: SETTINGS })),
    ];
  }

  /** A settings file is often a link into a folder of dot files, and can be written there. Most do not exist at all. */
  private entriesIn(folder: string, files: readonly { name: string; what: string }[]): Entry[] {
    const roots = this.keysOf(folder);
    const present = new Set(this.place.disk.list(folder));
    return files.flatMap(({ name, what }) => {
      const isThere = present.has(name.split("/", 1)[0] ?? "");
      const keys = isThere ? this.keysOf(`${folder}/${name}`) : roots.map((root) => `${root}${name.toLowerCase()}/`);
      return keys.map((key) => ({ key, what }));
    });
  }

  /** By its spelling alone, without a look at the disk. */
  named(path: string, asTree: boolean): string | undefined {
    const key = keyOf(path);
    return this.at(key) ?? (asTree ? this.places.find((entry) => entry.key.startsWith(key))?.what : undefined);
  }

  file(path: string): string | undefined {
    return this.keysOf(path)
      .map((key) => this.at(key))
      .find(Boolean);
  }

  /** A file, or a folder with all beneath it. With `patterns`, only what has a name that matches one. */
  tree(path: string, patterns?: readonly string[]): string | undefined {
    const matchers = patterns?.map((pattern) => nameMatcher(pattern || "*", true));
    const isHit = (rest: string): boolean =>
      !matchers || rest.split("/").some((name) => matchers.some((matches) => matches(name)));
    for (const key of this.keysOf(path)) {
      const held = this.places.find((entry) => entry.key.startsWith(key) && isHit(entry.key.slice(key.length)));
      const what = this.at(key) ?? held?.what;
      if (what) return what;
    }
    return undefined;
  }

  private at(key: string): string | undefined {
    return (
      this.places.find((entry) => key.startsWith(entry.key)) ?? this.names.find((entry) => key.includes(entry.key))
    )?.what;
  }

  /** The kernel applies `..` after it has followed a link. Many tools apply it first. */
  private keysOf(path: string): string[] {
    const real = [...new Set([path, resolve(path)])].flatMap(
      (reading) => resolvePath(reading, "/", this.place.disk) ?? [],
    );
    return [...new Set([path, ...real])].map(keyOf);
  }
}
