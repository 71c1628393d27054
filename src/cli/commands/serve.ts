import { PolicyFile } from "../../gate/policy-file.ts";
import { serve } from "../../rpc/serve.ts";
import { parseFlags } from "../command.ts";
import { Log } from "../log.ts";
import { followPolicy, GATE_FLAGS, GATE_HELP, openGate } from "../setup.ts";

export const help = `Usage: callgate serve [FLAGS]

Answers JSON-RPC 2.0 on stdin and stdout until the input ends: one message to a line, or each after a Content-Length
header. Sessions are kept in memory unless --state is given. The policy is reloaded when its file changes.

${GATE_HELP}`;

export async function run(args: string[]): Promise<number> {
  const flags = parseFlags(args, GATE_FLAGS).values;
  const log = new Log();
  const file = new PolicyFile(flags.policy);
  const gate = await openGate(file.load(), flags, log);
  followPolicy(file, gate, log);
  await serve(gate, process.stdin, process.stdout, log.line);
  await gate.close();
  await log.close();
  return 0;
}
