import { Assumptions } from "../../authoring/assumptions.ts";
import { type Powers, powersOf } from "../../authoring/check/powers.ts";
import { isFailure, type Remark } from "../../authoring/check/remark.ts";
import { risksOf } from "../../authoring/check/risks.ts";
import { subjectsOf } from "../../authoring/check/subjects.ts";
import { runTests } from "../../authoring/check/tests.ts";
import { counted, namesOf } from "../../authoring/wording.ts";
import { describeAt, PolicyError } from "../../core/policy/load.ts";
import { lineOf } from "../../core/policy/locate.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { visible } from "../../core/text.ts";
import { parseFlags, print } from "../command.ts";
import { type Cell, styled, table, VERDICT_STYLE } from "../table.ts";
import { DEFINITIONS_HINT, definitionsFrom, loadForTrial, splitAtServer, TRIAL_FLAGS, TRIAL_HELP } from "../trial.ts";

export const help = `Usage: callgate check [FLAGS] [-- SERVER…]

Validates a policy, runs its tests, shows what each tool may do and warns of risky set-ups. Exits 0 if the policy is
valid and every test holds, whatever the warnings, and 1 otherwise.

${TRIAL_HELP}`;

interface Located {
  readonly kind: Remark["kind"];
  readonly line: number;
  /** Begins with the file and the line. */
  readonly message: string;
}

interface Report {
  readonly ok: boolean;
  readonly tests: { readonly passed: number; readonly failed: number };
  readonly errors: readonly Located[];
  readonly warnings: readonly Located[];
  readonly tools: readonly Powers[];
  readonly notes: readonly string[];
}

export async function run(args: string[]): Promise<number> {
  const [own, server] = splitAtServer(args);
  const flags = parseFlags(own, TRIAL_FLAGS).values;
  const served = await definitionsFrom(flags.tools, server);
  try {
    const report = await examine(loadForTrial(flags.policy, served), flags.online === true);
    await print(`${flags.json ? JSON.stringify(report) : asText(report, flags.policy)}\n`);
    return report.ok ? 0 : 1;
  } catch (error) {
    if (!flags.json || !(error instanceof PolicyError)) throw error;
    const errors = error.message.split("\n").map((message) => ({ kind: "invalid", message }));
    await print(`${JSON.stringify({ ok: false, errors })}\n`);
    return 1;
  }
}

async function examine(policy: Policy, online: boolean): Promise<Report> {
  const { source } = policy;
  const assumptions = new Assumptions();
  const results = await runTests(policy, { answerNeeds: online ? undefined : assumptions.answer });
  const subjects = subjectsOf(policy);
  const fromTests = results.flatMap(({ name, remarks }) =>
    remarks.map((remark) => ({ ...remark, message: name ? `"${name}": ${remark.message}` : remark.message })),
  );
  const locate = (remarks: readonly Remark[]): Located[] => {
    const located = remarks.map(({ kind, place, message }) => {
      return { kind, line: lineOf(source, place), message: describeAt(source, place, message) };
    });
    // The tools of one glob share an entry, and may share a remark.
    return [...new Map(located.map((one) => [one.message, one])).values()].sort((a, b) => a.line - b.line);
  };
  const failed = results.filter(({ remarks }) => remarks.some(isFailure)).length;
  const unknown = (source.served ?? []).map(({ name }) => name).filter((name) => !policy.tool(name));
  return {
    ok: failed === 0,
    tests: { passed: results.length - failed, failed },
    errors: locate(fromTests.filter(isFailure)),
    warnings: locate([...risksOf(policy, subjects), ...fromTests.filter((remark) => !isFailure(remark))]),
    tools: subjects.map((subject) => powersOf(policy, subject)),
    notes: [
      ...(unknown.length > 0 ? [`the server also has ${namesOf(unknown, 10)}, which the policy denies`] : []),
      ...(!source.served && results.some(({ lacksDefinition }) => lacksDefinition) ? [DEFINITIONS_HINT] : []),
      ...assumptions.notes,
    ],
  };
}

function asText({ ok, tests, errors, warnings, tools, notes }: Report, file: string): string {
  const ran = tests.passed + tests.failed;
  const held = ran === 0 ? "no tests" : `${tests.passed} of ${counted(ran, "test")} passed`;
  const sections = [
    table(["tool", "effect", "clean", "tainted", "output", "checks"], tools.map(cellsOf)),
    warnings.map(({ kind, message }) => `${message} ${styled("yellow", `[warning: ${kind}]`)}`),
    errors.map(({ message }) => `${message} ${styled("red", "[error]")}`),
    [
      ...notes.map((note) => styled("dim", `note: ${note}`)),
      `${visible(file)}: ${styled(ok ? "green" : "red", ok ? "ok" : "failed")}, ${held}, ${counted(warnings.length, "warning")}`,
    ],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n");
}

function cellsOf({ tool, effect, clean, tainted, unless, output, private: isPrivate, checks }: Powers): Cell[] {
  return [
    tool,
    effect,
    { text: clean, style: VERDICT_STYLE[clean] },
    { text: unless.length > 0 ? `${tainted} unless ${unless.join(" or ")}` : tainted, style: VERDICT_STYLE[tainted] },
    isPrivate ? `${output}, private` : output,
    checks.join(", "),
  ];
}
