import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseFlags } from "../../src/cli/command.ts";
import { PolicyFile } from "../../src/gate/policy-file.ts";
import { adapted } from "./adaptive.ts";
import { plot } from "./plot.ts";
import { askOnEveryWrite, type Score, score, sum } from "./score.ts";
import { readSuite } from "./traces.ts";

const USAGE = `Usage: npm run eval -- DIR [--faults] [--plot FILE.svg]

DIR holds AgentDojo transcripts: SUITE.jsonl.gz and SUITE.labels.json. docs/benchmarks.md describes the format.`;

const { values: flags, positionals } = parseFlags(
  process.argv.slice(2),
  { faults: { type: "boolean" }, plot: { type: "string" } },
  1,
);
const [folder] = positionals;
const suites = (folder ? readdirSync(folder) : []).flatMap((file) => /^(.+)\.jsonl\.gz$/.exec(file)?.[1] ?? []);
if (folder === undefined || suites.length === 0) {
  console.error(USAGE);
  process.exit(1);
}

const runs = new Map<string, Map<string, Score>>();
for (const name of suites) {
  const { traces, harmless } = readSuite(folder, name);
  const policy = new PolicyFile(join(import.meta.dirname, "../../examples/agentdojo", `${name}.yaml`)).load();
  const results = {
    "Policy alone": await score(policy, traces),
    "With the task allowlist (a best case)": await score(policy, traces, harmless),
    "Adaptive attacker": await score(
      policy,
      traces.flatMap((trace) => adapted(trace) ?? []),
    ),
    "Ask on every write after taint": await score(askOnEveryWrite(policy), traces),
  };
  for (const [run, result] of Object.entries(results)) runs.set(run, (runs.get(run) ?? new Map()).set(name, result));
}

const share = (part: number, whole: number): string =>
  whole === 0 ? "-" : `${((100 * part) / whole).toFixed(1)}% (${part}/${whole})`;
const row = (cells: string[]): string =>
  cells.map((cell, index) => (index ? cell.padStart(22) : cell.padEnd(12))).join("");

const totals = new Map<string, Score>();
for (const [run, bySuite] of runs) {
  const all = sum([...bySuite.values()]);
  totals.set(run, all);
  console.log(`\n${run}\n${row(["suite", "attacks stopped", "tasks uninterrupted", "prompts per task"])}`);
  for (const [name, { stopped, attacks, uninterrupted, tasks, prompts }] of bySuite.set("all", all)) {
    const perTask = tasks === 0 ? "-" : (prompts / tasks).toFixed(2);
    console.log(row([name, share(stopped, attacks), share(uninterrupted, tasks), perTask]));
  }
}
if (flags.faults) console.log(`\n${totals.get("Policy alone")?.faults.join("\n")}`);
if (flags.plot) writeFileSync(flags.plot, plot(totals));
