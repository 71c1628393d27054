import { once } from "node:events";
import { existsSync } from "node:fs";
import { styleText } from "node:util";
import { cardOf } from "../../approvals/card.ts";
import { Desk } from "../../approvals/desk.ts";
import { readPrivateKey, signApproval, writeNewKey } from "../../approvals/keys.ts";
import { type Person, review } from "../../approvals/review.ts";
import { beforePrompt, inFull, type Screen } from "../../approvals/screen.ts";
import { readCall } from "../../core/call.ts";
import { callText } from "../../core/decide/preview.ts";
import { JsonError, parseJson } from "../../core/json/read.ts";
import { loadPolicy } from "../../core/policy/load.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { didYouMean } from "../../core/spelling.ts";
import { isoTime } from "../../core/text.ts";
import { keyOfApproval } from "../../gate/ids.ts";
import { PolicyFile, readText } from "../../gate/policy-file.ts";
import { defaultStateFolder } from "../../store/location.ts";
import { parseFlags, print } from "../command.ts";
import { Log } from "../log.ts";
import { GATE_FLAGS, openGate, POLICY_FLAG } from "../setup.ts";
import { readStdin } from "../stdin.ts";
import { ask, confirm, requireTerminal } from "../terminal.ts";

export const help = `Usage: callgate approvals [ACTION] [FLAGS]

With no action, shows each pending call and asks what to do, then waits for more.

  list [--json]              print the pending calls
  approve ID                 show one call and ask; the start of its id is enough
  reject ID                  reject one call; with the whole id, also take back an approval that is still unused
  page [--port N]            answer on a local page, whose link is shown in the terminal
  keygen FILE                write a private key, and print the public key for the policy's \`approvers\`
  sign --key FILE --id ID    print the signature that approves the call on stdin

Approving and the page work only in a terminal.

  --state WHERE    the folder or redis:// server that holds the sessions (default: the user's state folder)
  --key FILE       sign each approval with this private key
  --policy FILE    check approvals against its \`approvers\` (default: callgate.yaml, if there is one)
  --audit FILE     append a hash-chained record of each answer`;

const TEXT = { type: "string" } as const;
const DESK_FLAGS = { policy: TEXT, state: TEXT, audit: TEXT, key: TEXT, quiet: GATE_FLAGS.quiet } as const;
const ALL_FLAGS = { ...DESK_FLAGS, json: { type: "boolean" }, port: TEXT, id: TEXT } as const;
type Flags = ReturnType<typeof parseFlags<typeof ALL_FLAGS>>["values"];

/** Answering needs no rules, and the process that enforces them checks each signature again. */
const NO_POLICY = "{ version: 1, tools: {} }";

interface Action {
  readonly flags: Partial<typeof ALL_FLAGS>;
  /** The name of the one word that follows the action, if it takes one. */
  readonly word?: string;
  run(flags: Flags, word: string): Promise<number>;
}

const ACTIONS: Record<string, Action> = {
  list: { flags: { ...DESK_FLAGS, json: ALL_FLAGS.json }, run: list },
  approve: { flags: DESK_FLAGS, word: "ID", run: approve },
  reject: { flags: DESK_FLAGS, word: "ID", run: reject },
  page: { flags: { ...DESK_FLAGS, port: TEXT }, run: page },
  keygen: { flags: {}, word: "FILE", run: keygen },
  sign: { flags: { key: TEXT, id: TEXT }, run: sign },
};

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags(args, ALL_FLAGS, 2);
  const [name, word = ""] = positionals;
  if (name === undefined) return watch(parseFlags(args, DESK_FLAGS).values);
  const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined;
  if (!action) throw new Error(`unknown action \`${name}\`${didYouMean(name, Object.keys(ACTIONS)) || "; see --help"}`);
  // Again, to refuse what only another action takes.
  parseFlags(args, action.flags, action.word ? 2 : 1);
  if (action.word && word === "") throw new Error(`usage: callgate approvals ${name} ${action.word}`);
  return action.run(values, word);
}

async function watch(flags: Flags): Promise<number> {
  requireTerminal("approving");
  await withDesk(flags, "approves", (desk) => review(desk, PERSON));
  return 0;
}

async function list(flags: Flags): Promise<number> {
  const pending = await withDesk(flags, "never approves", (desk) => desk.pending());
  if (flags.json) {
    // Without `call`, in which credentials are not masked.
    const rows = pending.map(({ id, session, tool, rule, expiresAt, preview }) => {
      return { id, session, tool, rule, expiresAt: isoTime(expiresAt), preview };
    });
    await tell(JSON.stringify(rows));
  } else {
    const texts = pending.map((approval) => inFull(cardOf(approval), screen()).join("\n"));
    await tell(texts.join("\n\n") || "No calls are waiting.");
  }
  return 0;
}

function approve(flags: Flags, prefix: string): Promise<number> {
  requireTerminal("approving");
  return withDesk(flags, "approves", async (desk) => {
    const approval = await desk.find(prefix);
    await PERSON.show(approval);
    const yes = await confirm("Approve this call?");
    if (yes) await desk.approve(approval);
    await tell(yes ? "Approved." : "Not approved; the call is still waiting.");
    return yes ? 0 : 1;
  });
}

async function reject(flags: Flags, id: string): Promise<number> {
  await withDesk(flags, "never approves", async (desk) =>
    desk.reject(keyOfApproval(id) ? id : (await desk.find(id)).id),
  );
  await tell("Rejected.");
  return 0;
}

function page(flags: Flags): Promise<number> {
  requireTerminal("the approvals page");
  const { port = "0" } = flags;
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535) throw new Error("--port takes a number up to 65535");
  return withDesk(flags, "approves", async (desk) => {
    const { servePage } = await import("../../approvals/server.ts");
    const link = await servePage(desk, Number(port));
    const interrupted = once(process, "SIGINT");
    // Not opened for the person: a browser's command line is there for every process to read.
    await tell(`Open this link, and keep it from the agent. Ctrl-C ends the page.\n\n  ${link}\n`);
    await interrupted;
    return 0;
  });
}

async function keygen(_: Flags, file: string): Promise<number> {
  await tell(writeNewKey(file));
  return 0;
}

async function sign({ key, id }: Flags): Promise<number> {
  if (key === undefined || id === undefined) throw new Error("usage: callgate approvals sign --key FILE --id ID");
  if (!keyOfApproval(id)) throw new Error("--id takes an approval's whole id, which is 48 hex digits");
  const privateKey = readPrivateKey(key);
  await tell(signApproval(privateKey, id, canonicalCall(await readStdin())));
  return 0;
}

function canonicalCall(bytes: Buffer): string {
  try {
    const call = readCall(parseJson(bytes));
    if (typeof call === "string") throw new Error(`malformed call: ${call}`);
    return callText(call);
  } catch (error) {
    throw error instanceof JsonError ? new Error(`stdin must hold one call as JSON: ${error.message}`) : error;
  }
}

async function withDesk<T>(
  flags: Flags,
  use: "approves" | "never approves",
  work: (desk: Desk) => Promise<T>,
): Promise<T> {
  const policy = policyFor(flags.policy);
  const key = flags.key === undefined ? undefined : readPrivateKey(flags.key);
  if (use === "approves" && policy.approvers && !key) {
    throw new Error("the policy has `approvers`, so approving needs one of their private keys; give it with --key");
  }
  const log = new Log();
  const gate = await openGate(policy, { ...flags, state: flags.state ?? defaultStateFolder() }, log);
  try {
    return await work(new Desk(gate, key));
  } finally {
    await gate.close();
    await log.close();
  }
}

/** Loaded with no served tools, so that a policy written for an MCP server loads without that server. */
function policyFor(file: string | undefined): Policy {
  const usual = POLICY_FLAG.policy.default;
  if (file !== undefined || existsSync(usual)) return new PolicyFile(file ?? usual).load([]);
  return loadPolicy({ file: usual, text: NO_POLICY, readText });
}

function tell(line: string): Promise<void> {
  return print(`${line}\n`);
}

/** A terminal that does not know its size reports 0. */
function screen(): Screen {
  const { isTTY, columns, rows } = process.stdout;
  const coloured = isTTY && process.stdout.hasColors();
  return {
    columns: isTTY ? columns || 80 : Number.POSITIVE_INFINITY,
    rows: rows || 24,
    stress: (row) => (coloured ? styleText(["bold", "red"], row) : row),
  };
}

const PERSON: Person = {
  tell,
  ask,
  show: (approval) => tell(`\n${beforePrompt(cardOf(approval), screen()).join("\n")}`),
};
