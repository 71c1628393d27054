import { writeSync } from "node:fs";
import { LIMITS } from "../../core/limits.ts";
import { visible } from "../../core/text.ts";
import type { Gate } from "../../gate/gate.ts";
import { answer, type HookOptions, NO_OPINION, reportLoss } from "../../hooks/answer.ts";
import { Deadline } from "../../hooks/deadline.ts";
import { HOST_NAMES, hostNamed } from "../../hooks/hosts.ts";
import { type HookEvent, readEvent } from "../../hooks/payload.ts";
import { commandLine } from "../../hooks/self.ts";
import { defaultStateFolder } from "../../store/location.ts";
import { parseFlags } from "../command.ts";
import { Log } from "../log.ts";
import { GATE_FLAGS, GATE_HELP, openGate } from "../setup.ts";

export const help = `Usage: callgate hook HOST [FLAGS] < payload.json

Answers one hook event of an editor agent: ${HOST_NAMES.join(", ")}. \`callgate install\` registers it.
Prints {} when it has no objection. Any failure exits 2 with the reason, which blocks the call.

  --project DIR    the workspace, which holds callgate.yaml (default: what the host says, or where the session started)
  --event NAME     the event, for a payload that does not name it
  --no-host-ask    never use the host's own prompt; ask through \`callgate approvals\`
${GATE_HELP}`;

export const HOOK_FLAGS = { ...GATE_FLAGS, policy: { type: "string" }, "no-host-ask": { type: "boolean" } } as const;

const BLOCK = 2;
const ANSWER_BY_MS = 4000;
const GIVE_UP_AT_MS = 4600;
const TAIL_BYTES = 64 * 1024;

export async function run(args: string[]): Promise<number> {
  // Any other status lets the call through on most hosts.
  process.on("uncaughtException", (error) => process.exit(block(error)));
  try {
    const own = { project: { type: "string" }, event: { type: "string" } } as const;
    const { values: flags, positionals } = parseFlags(args, { ...HOOK_FLAGS, ...own }, 1);
    const state = flags.state ?? defaultStateFolder();
    const log = new Log();
    const gates: Gate[] = [];
    const options: HookOptions = {
      ...flags,
      state,
      registered: hostNamed(positionals[0]),
      hostMayAsk: !flags["no-host-ask"],
      approvalsCommand: approvalsCommand(flags.state),
      openGate: async (policy) => gates[gates.push(await openGate(policy, { ...flags, state }, log)) - 1] as Gate,
    };
    const deadline = new Deadline(ANSWER_BY_MS);
    const bytes = await deadline.wait(readPayload());
    const event = await deadline.run(() => readEvent(bytes, options.registered, flags.event));
    const reply = await answer(event, options, deadline).catch((error) => recover(event, options, error));
    await new Deadline(GIVE_UP_AT_MS).run(() => gates.at(-1)?.close());
    await log.close();
    writeSync(1, `${JSON.stringify(reply)}\n`);
    return 0;
  } catch (error) {
    return block(error);
  }
}

/** Exit 2 stops a tool that has not run yet. It cannot take back a result, so that has to leave its taint. */
async function recover(event: HookEvent, options: HookOptions, error: unknown): Promise<object> {
  if (event.kind === "before" || event.kind === "start" || event.sessionId === undefined) throw error;
  await reportLoss(event, options, new Deadline(GIVE_UP_AT_MS));
  // A tainted session is all that a vast result calls for. At a sub-agent's end, exit 2 would make it go on.
  const isSettled = event.kind === "childStop" || (event.problem !== undefined && event.kind === "after");
  if (isSettled) return NO_OPINION;
  throw error;
}

function block(error: unknown): number {
  const lines = (error instanceof Error ? error.message : String(error)).split("\n");
  try {
    writeSync(2, lines.map((line) => `callgate: ${visible(line)}\n`).join(""));
  } catch {
    // The status still says it.
  }
  return BLOCK;
}

/** A server's address may hold a password, and the reason goes to the model. */
function approvalsCommand(state: string | undefined): string {
  if (state === undefined) return "callgate approvals";
  return `callgate approvals --state ${state.includes("://") ? "URL" : commandLine([state]).posix}`;
}

/** Past the size limit only the end is kept, because the session's name may stand there. */
function readPayload(): Promise<Buffer> {
  const head: Buffer[] = [];
  let tail = Buffer.alloc(0);
  let size = 0;
  return new Promise((resolve, reject) => {
    process.stdin.on("data", (chunk: Buffer) => {
      if (size > LIMITS.messageBytes) tail = Buffer.concat([tail, chunk]).subarray(-TAIL_BYTES);
      else head.push(chunk);
      size += chunk.length;
    });
    process.stdin.on("end", () => resolve(Buffer.concat([...head, tail]))).on("error", reject);
  });
}
