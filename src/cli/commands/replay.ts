import { Assumptions } from "../../authoring/assumptions.ts";
import { type Conversation, LogError, type LoggedCall } from "../../authoring/logs/conversation.ts";
import { readLog } from "../../authoring/logs/file.ts";
import { replay } from "../../authoring/replay.ts";
import { counted, shortened } from "../../authoring/wording.ts";
import { type Decision, type Verdict, verdictOf } from "../../core/decision.ts";
import { maskSecrets } from "../../core/guards/tripwires.ts";
import { parseJson } from "../../core/json/read.ts";
import { isObject, type JsonObject } from "../../core/json/value.ts";
import { writeJson } from "../../core/json/write.ts";
import { readText } from "../../gate/policy-file.ts";
import { parseFlags, print } from "../command.ts";
import { Progress } from "../progress.ts";
import { type Cell, styled, table, VERDICT_STYLE } from "../table.ts";
import { definitionsFrom, loadForTrial, splitAtServer, TRIAL_FLAGS, TRIAL_HELP } from "../trial.ts";

export const help = `Usage: callgate replay [FLAGS] FILE… [-- SERVER…]

Shows, call by call, what a policy would have decided in recorded conversations. Reads the messages of OpenAI (Chat
Completions, Responses) and Anthropic: a JSON list, a whole request, or JSON lines of messages or of conversations.
No tool is run. Exits 0 whatever is decided, and 1 if a file cannot be read.

  --against FILE   a second policy; shows the calls on which the two differ
  --vars JSON      the session's vars, such as '{"userId": "u1"}'
  --allow A,B      the session's allowlist
${TRIAL_HELP}`;

const FLAGS = {
  ...TRIAL_FLAGS,
  against: { type: "string" },
  vars: { type: "string" },
  allow: { type: "string" },
} as const;
const LARGEST_LOG = 256 * 1024 * 1024;
const LONGEST_CALL = 64;
const NO_CLOCK = "a log's times are not used, so rate limits count all of a conversation's calls as made at once";

interface Outcome {
  readonly verdict: Verdict;
  readonly rule: string;
  readonly reason: string;
}
type Row = LoggedCall & Outcome & { readonly number: number; readonly against?: Outcome };
interface Replayed {
  readonly file: string;
  readonly number: number;
  readonly calls: readonly Row[];
}

export async function run(args: string[]): Promise<number> {
  const [own, server] = splitAtServer(args);
  const { values: flags, positionals: files } = parseFlags(own, FLAGS, Infinity);
  if (files.length === 0) throw new Error("name a log to replay; see --help");
  const opening = { vars: readVars(flags.vars), allowlist: flags.allow?.split(",").map((name) => name.trim()) };
  const served = await definitionsFrom(flags.tools, server);
  const policy = loadForTrial(flags.policy, served);
  const other = flags.against === undefined ? undefined : loadForTrial(flags.against, served);

  const assumptions = new Assumptions();
  const progress = new Progress();
  const notes = new Set<string>();
  const replayed: Replayed[] = [];
  try {
    for (const [position, file] of files.entries()) {
      const conversations = conversationsIn(file);
      const total = conversations.reduce((sum, { steps }) => sum + steps.length, 0) * (other ? 2 : 1);
      let done = 0;
      const afterStep = (): void => progress.show(`replaying file ${position + 1} of ${files.length}`, ++done, total);
      const options = { answerNeeds: flags.online ? undefined : assumptions.answer, afterStep };
      for (const [index, { steps, calls, notes: doubts }] of conversations.entries()) {
        const decisions = await replay(policy, steps, opening, options);
        const against = other ? await replay(other, steps, opening, options) : [];
        replayed.push({ file, number: index + 1, calls: rowsOf(calls, decisions, against) });
        for (const note of doubts) notes.add(note);
        if (decisions.concat(against).some(({ rule }) => rule === "rate-limit")) notes.add(NO_CLOCK);
      }
      if (conversations.every(({ calls }) => calls.length === 0)) notes.add(withoutCalls(file, conversations));
    }
  } finally {
    progress.clear();
  }
  const allNotes = [...notes, ...assumptions.notes];
  const lines = flags.json
    ? [asJson(replayed, allNotes, other !== undefined)]
    : asText(replayed, allNotes, flags.policy, flags.against);
  await print(`${lines.join("\n")}\n`);
  return 0;
}

function readVars(text: string | undefined): JsonObject | undefined {
  if (text === undefined) return undefined;
  try {
    const vars = parseJson(text);
    if (isObject(vars)) return vars;
  } catch {}
  throw new Error(`--vars takes a JSON object, such as '{"userId": "u1"}'`);
}

function conversationsIn(file: string): Conversation[] {
  try {
    return readLog(readText(file, LARGEST_LOG));
  } catch (error) {
    throw error instanceof LogError ? new Error(`${file}: ${error.message}`) : error;
  }
}

function withoutCalls(file: string, conversations: readonly Conversation[]): string {
  const messages = conversations.reduce((sum, conversation) => sum + conversation.messages, 0);
  return `${file} holds ${counted(messages, "message")}, and no tool call among them`;
}

function rowsOf(calls: readonly LoggedCall[], decisions: readonly Decision[], against: readonly Decision[]): Row[] {
  const outcomeOf = (made: Decision): Outcome => ({ verdict: verdictOf(made), rule: made.rule, reason: made.reason });
  return calls.map((call, index) => ({
    number: index + 1,
    ...call,
    ...outcomeOf(decisions[index] as Decision),
    against: against[index] && outcomeOf(against[index]),
  }));
}

function differs({ verdict, against }: Row): boolean {
  return against !== undefined && against.verdict !== verdict;
}

function tally(outcomes: readonly Outcome[]): Record<Verdict, number> {
  const counts = { allow: 0, ask: 0, deny: 0 };
  for (const { verdict } of outcomes) counts[verdict]++;
  return counts;
}

function asJson(replayed: readonly Replayed[], notes: readonly string[], compares: boolean): string {
  const rows = replayed.flatMap(({ calls }) => calls);
  const comparison = { against: tally(rows.flatMap((row) => row.against ?? [])), differ: rows.filter(differs).length };
  const conversations = replayed.map(({ calls, ...place }) => ({
    ...place,
    calls: calls.map(({ number, id, call, ...outcome }) => ({ number, id, tool: call?.name ?? null, ...outcome })),
  }));
  const summary = { calls: rows.length, ...tally(rows), ...(compares && comparison) };
  return JSON.stringify({ conversations, summary, notes });
}

function asText(replayed: readonly Replayed[], notes: readonly string[], policy: string, other?: string): string[] {
  const heading = other === undefined ? ["verdict"] : [policy, other];
  const tables = replayed.flatMap(({ file, number, calls }) => {
    const shown = other === undefined ? calls : calls.filter(differs);
    if (shown.length === 0) return [];
    const lines = table(["#", ...heading, "call", "rule", "reason"], shown.map(cellsOf));
    return [styled("bold", `${file}, conversation ${number}`), ...lines, ""];
  });
  const rows = replayed.flatMap(({ calls }) => calls);
  const verdicts = (outcomes: readonly Outcome[]): string => {
    const { allow, ask, deny } = tally(outcomes);
    return `${allow} allowed, ${ask} asked, ${deny} denied`;
  };
  const size = `${counted(rows.length, "call")} in ${counted(replayed.length, "conversation")}`;
  const summary =
    other === undefined
      ? [`${size}: ${verdicts(rows)}`]
      : [
          `${size}: the policies differ on ${rows.filter(differs).length}`,
          `${policy}: ${verdicts(rows)}`,
          `${other}: ${verdicts(rows.flatMap((row) => row.against ?? []))}`,
        ];
  return tables.concat(
    summary.map((line) => styled("bold", line)),
    notes.map((note) => styled("dim", `note: ${note}`)),
  );
}

function cellsOf(row: Row): Cell[] {
  const outcomes = row.against ? [row, row.against] : [row];
  const refusals = outcomes.filter(({ verdict }) => verdict !== "allow");
  const call = row.call ? `${row.call.name} ${writeJson(row.call.arguments)}` : "(malformed)";
  return [
    String(row.number),
    ...outcomes.map(({ verdict }) => ({ text: verdict, style: VERDICT_STYLE[verdict] })),
    shortened(maskSecrets(call), LONGEST_CALL),
    refusals.map(({ rule }) => rule).join(" / ") || "ok",
    refusals.map(({ reason }) => reason).join(" / "),
  ];
}
