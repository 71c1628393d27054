import { realpathSync } from "node:fs";
import type { CommandLine } from "./hosts.ts";

/** No configuration and no code cache, because the agent could write the project's deno.json, or Deno's own folder. */
const DENO_FLAGS = [
  "--no-config",
  "--no-code-cache",
  "--no-prompt",
  "--allow-read",
  "--allow-write",
  "--allow-env",
  "--allow-sys",
  "--allow-net",
  "--allow-run=git",
];

/** The words that start this same callgate from any folder and with any PATH. The last is its own file. */
export function selfCommand(): string[] {
  const script = process.argv[1] ?? "";
  const deno: { build: { standalone?: boolean } } | undefined = Reflect.get(globalThis, "Deno");
  const isEmbedded = /^\/\$bunfs\/|~BUN/.test(script) || deno?.build.standalone;
  const isSingleExecutable = !deno && !isEmbedded && process.getBuiltinModule("node:sea")?.isSea();
  if (isEmbedded || isSingleExecutable) return [process.execPath];
  return [process.execPath, ...(deno ? ["run", ...DENO_FLAGS] : []), realpathSync(script)];
}

export function commandLine(words: readonly string[]): CommandLine {
  const quoted = (inQuotes: (word: string) => string): string =>
    words.map((word) => (/^[\w./-]+$/.test(word) ? word : `'${inQuotes(word)}'`)).join(" ");
  // Gemini CLI replaces `$NAME` in its settings whatever the quotes, so a `$` is parted from what follows it.
  const posix = quoted((word) => word.replaceAll("'", "'\\''").replaceAll("$", () => "$''"));
  const powershell = quoted((word) => word.replace(/['‘’‚‛]/g, "$&$&"));
  return { posix, blocking: `${posix} || exit 2`, powershell: `& ${powershell}; if (-not $?) { exit 2 }` };
}
