import { version } from "../../package.json";
import { didYouMean } from "../core/spelling.ts";
import { type Command, print } from "./command.ts";
import { Log } from "./log.ts";

/** Each command is loaded only when it runs. */
const COMMANDS: Record<string, { job: string; load: () => Promise<Command> }> = {
  serve: { job: "answer JSON-RPC requests on stdio", load: () => import("./commands/serve.ts") },
  route: { job: "decide one call from stdin", load: () => import("./commands/route.ts") },
  mcp: { job: "guard an MCP server", load: () => import("./commands/mcp.ts") },
  install: { job: "register the hooks in an editor agent's settings", load: () => import("./commands/install.ts") },
  hook: { job: "answer an editor agent's hook", load: () => import("./commands/hook.ts") },
  approvals: { job: "approve or reject pending calls", load: () => import("./commands/approvals.ts") },
  init: { job: "print a policy to start from", load: () => import("./commands/init.ts") },
  check: { job: "validate a policy, run its tests and report risks", load: () => import("./commands/check.ts") },
  replay: {
    job: "show what a policy would decide on recorded conversations",
    load: () => import("./commands/replay.ts"),
  },
  audit: { job: "verify or read an audit log", load: () => import("./commands/audit.ts") },
};

function overview(): string {
  const rows = Object.entries(COMMANDS).map(([name, { job }]) => `  ${name.padEnd(11)}${job}`);
  return `callgate ${version}: allow, ask or deny, between an LLM agent and its tools

Usage: callgate COMMAND [FLAGS]

${rows.join("\n")}

\`callgate COMMAND --help\` describes a command, and \`callgate --version\` prints the version.
`;
}

/** Runs a command line, and returns the exit status. */
export async function run([name, ...args]: string[]): Promise<number> {
  if (name === undefined || name === "--help" || name === "-h" || name === "help") {
    await print(overview());
    return name === undefined ? 1 : 0;
  }
  if (name === "--version") {
    await print(`${version}\n`);
    return 0;
  }
  try {
    const command = Object.hasOwn(COMMANDS, name) ? await COMMANDS[name]?.load() : undefined;
    if (!command) {
      throw new Error(`unknown command \`${name}\`${didYouMean(name, Object.keys(COMMANDS)) || "; see --help"}`);
    }
    const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    if (!own.includes("--help") && !own.includes("-h")) return await command.run(args);
    await print(`${command.help}\n`);
    return 0;
  } catch (error) {
    const log = new Log();
    for (const line of (error instanceof Error ? error.message : String(error)).split("\n")) log.line(line);
    await log.close();
    return 1;
  }
}
