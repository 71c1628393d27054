import envPaths from "env-paths";

/** Where `mcp`, `hook` and `approvals` meet when no `--state` is given. */
export function defaultStateFolder(): string {
  // Of the library's folders, this is the one that is XDG_STATE_HOME on Linux.
  return envPaths("callgate", { suffix: "" }).log;
}
