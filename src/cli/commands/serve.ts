import { loadPolicy } from "../../core/policy/load.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { PolicyFile, readText } from "../../gate/policy-file.ts";
import { serve } from "../../rpc/serve.ts";
import { parseFlags } from "../command.ts";
import { Log } from "../log.ts";
import { followPolicy, GATE_FLAGS, GATE_HELP, openGate } from "../setup.ts";
import { streamStdin } from "../stdin.ts";

export const help = `Usage: callgate serve [FLAGS]

Answers JSON-RPC 2.0 on stdin and stdout until the input ends: one message to a line, or each after a Content-Length
header. Sessions are kept in memory unless --state is given. The policy is reloaded when its file changes.

${GATE_HELP}
  --policy-env VAR take the policy's text from an environment variable, in place of --policy`;

export async function run(args: string[]): Promise<number> {
  const flags = parseFlags(args, {
    ...GATE_FLAGS,
    policy: { type: "string" },
    "policy-env": { type: "string" },
  }).values;
  const variable = flags["policy-env"];
  if (variable !== undefined && flags.policy !== undefined) throw new Error("give --policy or --policy-env, not both");
  const log = new Log();
  const file = new PolicyFile(flags.policy ?? GATE_FLAGS.policy.default);
  const gate = await openGate(variable === undefined ? file.load() : policyIn(variable), flags, log);
  if (variable === undefined) followPolicy(file, gate, log);
  await serve(gate, streamStdin, process.stdout, log.line);
  await gate.close();
  await log.close();
  return 0;
}

/** Loaded as a file of that name in the working directory would be, so relative paths start there. */
function policyIn(variable: string): Policy {
  const text = process.env[variable];
  if (!text) throw new Error(`--policy-env: the environment variable ${variable} is empty or not set`);
  return loadPolicy({ file: `$${variable}`, text, readText });
}
