import { constants } from "node:os";
import { resolve } from "node:path";
import { plainName, visible } from "../../core/text.ts";
import type { Gate } from "../../gate/gate.ts";
import { PolicyFile } from "../../gate/policy-file.ts";
import { describeChange } from "../../mcp/difference.ts";
import { Pins } from "../../mcp/pins.ts";
import { runProxy } from "../../mcp/run.ts";
import { identityOf } from "../../mcp/server-process.ts";
import { ClientSession, SHARED_SESSION, sessionOfClient } from "../../mcp/session.ts";
import { defaultStateFolder } from "../../store/location.ts";
import { parseFlags, print } from "../command.ts";
import { Log } from "../log.ts";
import { followPolicy, GATE_FLAGS, GATE_HELP, openGate } from "../setup.ts";
import { confirm, requireTerminal } from "../terminal.ts";
import { splitAtServer } from "../trial.ts";

export const help = `Usage: callgate mcp [FLAGS] -- SERVER [ARGUMENT…]
       callgate mcp --accept [--state WHERE] [-- SERVER [ARGUMENT…]]
       callgate mcp --reset [--session NAME] [FLAGS]

Starts an MCP server on stdio, and takes each of its tool calls through the policy. All the proxies of one client
process share one session, which is kept in the user's state folder unless --state is given.

  --session NAME   use this session, and not the client process's own
  --accept         show how servers have changed their definitions, and ask whether to accept each change
  --reset          let a named session, or the one of clients that cannot be told apart, start clean
${GATE_HELP}`;

const FLAGS = {
  ...GATE_FLAGS,
  session: { type: "string" },
  accept: { type: "boolean" },
  reset: { type: "boolean" },
} as const;
type Flags = ReturnType<typeof parseFlags<typeof FLAGS>>["values"];

export async function run(args: string[]): Promise<number> {
  const [own, command = []] = splitAtServer(args);
  const { values: flags, positionals } = parseFlags(own, FLAGS, Number.POSITIVE_INFINITY);
  if (positionals.length > 0 || (command.length === 0 && !flags.accept && !flags.reset)) {
    throw new Error("give the server's command after `--`, as in `callgate mcp -- npx some-server`");
  }
  if (flags.session === "" || flags.state === "") throw new Error("--session and --state cannot be empty");
  if (flags.accept) return accept(placesOf(flags).home, command);
  if (flags.reset) return reset(flags);

  const log = new Log();
  const ending = await guard(command, flags, log).finally(() => log.close());
  if (typeof ending === "number") return ending;
  process.kill(process.pid, ending);
  // Reached for a signal that the runtime ignores.
  return 128 + constants.signals[ending];
}

/** Pins and marks are files, so they stay in the user's state folder when sessions are on a server. */
function placesOf({ state }: Flags): { home: string; state?: string } {
  const isServer = state?.includes("://");
  return isServer ? { home: defaultStateFolder(), state } : { home: resolve(state ?? defaultStateFolder()) };
}

function openSharedGate(file: PolicyFile, flags: Flags, log: Log): Promise<Gate> {
  return openGate(file.load([]), { ...flags, state: flags.state ?? defaultStateFolder() }, log);
}

async function guard(command: string[], flags: Flags, log: Log): Promise<number | NodeJS.Signals> {
  const places = placesOf(flags);
  const name = flags.session ?? sessionOfClient();
  const file = new PolicyFile(flags.policy);
  const gate = await openSharedGate(file, flags, log);
  try {
    if (name === SHARED_SESSION) log.line("cannot tell which client this is, so it shares a session; see --session");
    const session = new ClientSession(gate, name, places);
    await session.open();
    followPolicy(file, gate, log);
    const commands = {
      approvals: `callgate approvals${stateFlag(places.state ?? places.home)}`,
      accept: `callgate mcp --accept${stateFlag(places.home)}`,
    };
    const pins = Pins.of(places.home, command);
    const reportOnly = !!flags["report-only"];
    return await runProxy(command, { session, pins, scope: identityOf(command), commands, reportOnly, log: log.line });
  } finally {
    await gate.close();
  }
}

/** The model reads it, so a server's URL goes without its password. */
function stateFlag(state: string): string {
  if (state === defaultStateFolder()) return "";
  const shown = state.replace(/^(\w+:\/\/).*@/s, "$1USER:PASSWORD@");
  return ` --state ${/^[\w@%+=:,./-]+$/.test(shown) ? shown : `'${shown.replaceAll("'", "'\\''")}'`}`;
}

async function accept(home: string, command: string[]): Promise<number> {
  requireTerminal("accepting a change");
  const servers = command.length > 0 ? [Pins.of(home, command)] : Pins.all(home);
  const changes = servers.flatMap((pins) => pins.waiting().map((pin) => ({ pins, pin })));
  if (changes.length === 0) {
    await print(`No change waits in ${home}${command.length > 0 ? " for exactly that command" : ""}.\n`);
  }
  for (const { pins, pin } of changes) {
    await print(`\nServer: ${visible(pins.server)}\n${describeChange(pin)}\n`);
    if (await confirm("Accept it?")) pins.accept(pin);
  }
  return 0;
}

async function reset(flags: Flags): Promise<number> {
  requireTerminal("resetting a session");
  const name = flags.session ?? SHARED_SESSION;
  const places = placesOf(flags);
  const log = new Log();
  const gate = await openSharedGate(new PolicyFile(flags.policy), flags, log);
  try {
    await print("Quit the session's clients first, and do not resume their conversations afterwards.\n");
    if (!(await confirm(`Forget what session ${plainName(name)} has read?`))) return 1;
    await new ClientSession(gate, name, places).forget();
    return 0;
  } finally {
    await gate.close();
    await log.close();
  }
}
