import { isTorn } from "../../audit/chain.ts";
import { linesOf, parseRecord } from "../../audit/read.ts";
import { describe, matches, Summary } from "../../audit/show.ts";
import { verify } from "../../audit/verify.ts";
import { didYouMean } from "../../core/spelling.ts";
import { parseFlags, print } from "../command.ts";

export const help = `Usage: callgate audit verify FILE… [--head HASH]
       callgate audit show FILE… [FILTERS] [--summary] [--json]

Give rotated files oldest first. Those that end in .gz are unpacked.

verify checks the hash chain, and prints its head or the first bad record. Exit 0: whole; 1: broken or unreadable.
  --head HASH      a head that verify printed earlier; the log must still hold that record

show prints records, then which rules fired most. It does not check the chain.
  --session NAME, --tool NAME, --rule ID, --verdict allow|ask|deny
  --since WHEN     a date or time (2030-01-31, 2030-01-31T09:00Z), or an age (90s, 15m, 2h, 7d)
  --summary        print only the summary
  --json           print each record as a line of JSON; with --summary, the summary as JSON`;

const TEXT = { type: "string" } as const;
const SWITCH = { type: "boolean" } as const;
const SHOW_FLAGS = { session: TEXT, tool: TEXT, rule: TEXT, verdict: TEXT, since: TEXT, summary: SWITCH, json: SWITCH };
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export async function run([action = "", ...args]: string[]): Promise<number> {
  if (action === "verify") return runVerify(args);
  if (action === "show") return runShow(args);
  throw new Error(`audit takes \`verify\` or \`show\`${didYouMean(action, ["verify", "show"]) || "; see --help"}`);
}

async function runVerify(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags(args, { head: TEXT }, Number.POSITIVE_INFINITY);
  const known = values.head?.trim().toLowerCase();
  if (known !== undefined && !/^[0-9a-f]{64}$/.test(known)) {
    throw new Error("--head takes the 64 hex digits that `audit verify` printed");
  }
  const { records, head, notes, fault } = await verify(atLeastOne(positionals), known);
  if (fault !== undefined) throw new Error(fault);
  const lines = [`the chain is whole: ${records} ${records === 1 ? "record" : "records"}`];
  if (head !== undefined) lines.push(`head ${head}`);
  await print(`${[...lines, ...notes.map((note) => `note: ${note}`)].join("\n")}\n`);
  return 0;
}

async function runShow(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags(args, SHOW_FLAGS, Number.POSITIVE_INFINITY);
  if (!["allow", "ask", "deny", undefined].includes(values.verdict))
    throw new Error("--verdict takes allow, ask or deny");
  const filter = { ...values, since: values.since === undefined ? undefined : timeOf(values.since) };
  const summary = new Summary();
  let skipped = 0;
  let firstSkipped: string | undefined;
  for (const path of atLeastOne(positionals)) {
    for await (const lines of linesOf(path)) {
      let text = "";
      for (const line of lines) {
        const record = parseRecord(line.text);
        if (record && matches(record, filter)) {
          summary.add(record);
          if (!values.summary) text += `${values.json ? asciiJson(record) : describe(record)}\n`;
        } else if (!record && (line.finished || !isTorn(line.text))) {
          skipped++;
          firstSkipped ??= `${path}: line ${line.number}`;
        }
      }
      await print(text);
    }
  }
  if (values.summary) await print(`${values.json ? asciiJson(summary) : summary}\n`);
  else if (!values.json) await print(`\n${summary}\n`);
  if (skipped > 0) throw new Error(`${firstSkipped}: is not an audit record (lines left out: ${skipped})`);
  return 0;
}

function atLeastOne(paths: string[]): string[] {
  if (paths.length === 0) throw new Error("name the log's file; see --help");
  return paths;
}

function timeOf(text: string): number {
  const [, count, unit] = /^(\d+)([smhd])$/.exec(text) ?? [];
  if (unit !== undefined) return Date.now() - Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(time)) throw new Error("--since takes a date such as 2030-01-31, or an age such as 15m, 2h or 7d");
  return time;
}

/** JSON leaves direction marks and some controls as they are, and a terminal would obey them. */
function asciiJson(value: object): string {
  return JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
