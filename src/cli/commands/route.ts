import { verdictOf } from "../../core/decision.ts";
import { JsonError, JsonReader } from "../../core/json/read.ts";
import { findFlaw, type Json } from "../../core/json/value.ts";
import { PolicyFile } from "../../gate/policy-file.ts";
import { parseFlags, print } from "../command.ts";
import { Log } from "../log.ts";
import { GATE_FLAGS, GATE_HELP, openGate } from "../setup.ts";
import { readStdin } from "../stdin.ts";

export const help = `Usage: callgate route [FLAGS] < call.json

Decides one call, such as {"name": "fetch", "arguments": {"url": "https://example.org/"}}, and prints the decision.
Exits 0 if it is allowed, 2 if it is denied, 3 if it needs approval, and 1 if it could not be decided.

  --tainted        decide as if untrusted content had been read
  --allow A,B      allow only these tools
  --session NAME   decide in a session that is open in --state
${GATE_HELP}`;

const EXIT = { allow: 0, undecided: 1, deny: 2, ask: 3 } as const;

export async function run(args: string[]): Promise<number> {
  const own = { tainted: { type: "boolean" }, allow: { type: "string" }, session: { type: "string" } } as const;
  const flags = parseFlags(args, { ...GATE_FLAGS, ...own }).values;
  const policy = new PolicyFile(flags.policy).load();
  const call = readCallJson(await readStdin());
  const log = new Log();
  const gate = await openGate(policy, flags, log);
  try {
    const allowlist = flags.allow?.split(",").map((name) => name.trim());
    const decision = await gate.route({ call, allowlist, tainted: flags.tainted, session: flags.session });
    await print(`${JSON.stringify(decision)}\n`);
    return decision.rule === "unavailable" ? EXIT.undecided : EXIT[verdictOf(decision)];
  } finally {
    await gate.close();
    await log.close();
  }
}

function readCallJson(bytes: Buffer): Json {
  try {
    const call = new JsonReader(bytes).read();
    return findFlaw(call) ?? call;
  } catch (error) {
    throw error instanceof JsonError ? new Error(`stdin must hold one call as JSON: ${error.message}`) : error;
  }
}
