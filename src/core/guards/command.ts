import { malformed, type Objection, unlisted } from "./objection.ts";
import { parseShell, type ShellRedirect } from "./shell/parse.ts";
import { programProblem } from "./shell/programs.ts";

const HARMLESS_OUTPUTS = ["/dev/null", "/dev/stdout", "/dev/stderr"];

/** Passes a Bash line in which every command starts with listed words and nothing writes a file. */
export function checkCommand(value: string, lists: { allow: readonly string[] }): Objection | undefined {
  const line = parseShell(value);
  if (!line) return malformed("is not a complete shell line; check its quotes, brackets and operators");
  if (line.unjudged) return unlisted(`uses ${line.unjudged}; write plain commands`);
  if (line.commands.length === 0) return unlisted("holds no command");
  const entries = lists.allow.map((entry) => entry.trim().split(/\s+/));
  for (const { words, redirects } of line.commands) {
    const problem = redirects.map(redirectProblem).find(Boolean) ?? (words[0] && programProblem(words, entries));
    if (problem) return unlisted(problem);
  }
  return undefined;
}

function redirectProblem({ target, writes }: ShellRedirect): string | undefined {
  if (!target.literal) return "redirects to or from a name that the shell expands; write the name out";
  if (writes) return HARMLESS_OUTPUTS.includes(target.text) ? undefined : "writes a file by a redirect; leave it out";
  return /\/dev\/(?:tcp|udp)\//.test(target.text) ? "opens a network connection by a redirect" : undefined;
}
