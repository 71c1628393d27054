// Runs the `tests` of a policy, each in a session of its own.
import { readCall } from "../../core/call.ts";
import { type Decision, verdictOf } from "../../core/decision.ts";
import type { Json, JsonObject } from "../../core/json/value.ts";
import type { Place } from "../../core/policy/fault.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { didYouMean } from "../../core/spelling.ts";
import { type ReplayOptions, replay, type Step } from "../replay.ts";
import { namesOf } from "../wording.ts";
import type { Remark } from "./remark.ts";
import { type WrittenTest, writtenTests } from "./written-tests.ts";

type WrittenStep = NonNullable<WrittenTest["steps"]>[number];

interface PlacedStep extends WrittenStep {
  readonly place: Place;
  /** The rules that could not be evaluated on this step's call. */
  readonly failedRules: Set<string>;
}

export interface TestResult {
  readonly name: string | undefined;
  /** `ill-formed` and `failed` remarks fail the test. A `vacuous-test` one is a warning. */
  readonly remarks: readonly Remark[];
  /** Whether a call was refused, against expectation, for an argument that the policy does not know. */
  readonly lacksDefinition: boolean;
}

const ACTIONS = ["call", "observe", "markTainted"] as const;
const CALL_KEYS = ["expect", "rule", "sources"] as const;

export async function runTests(policy: Policy, options: ReplayOptions): Promise<TestResult[]> {
  const results: TestResult[] = [];
  for (const [index, test] of writtenTests(policy).entries()) {
    results.push(await runTest(policy, test, ["tests", index], options));
  }
  return results;
}

async function runTest(policy: Policy, test: WrittenTest, place: Place, options: ReplayOptions): Promise<TestResult> {
  const steps = (test.steps ?? [test]).map((step, index): PlacedStep => {
    return { ...step, place: test.steps ? [...place, "steps", index] : place, failedRules: new Set() };
  });
  const faults = faultsOf(test, steps, place);
  if (faults.length > 0) return { name: test.name, remarks: faults, lacksDefinition: false };

  const taint: Step[] = test.tainted ? [{ observation: { source: "report" } }] : [];
  const opening = { vars: test.vars as JsonObject | undefined, allowlist: test.allowlist };
  const decisions = await replay(policy, [...taint, ...steps.map(stepOf)], opening, options);
  const decided = steps
    .filter((step) => step.call !== undefined)
    .map((step, index) => ({ step, decision: decisions[index] as Decision }));
  return {
    name: test.name,
    remarks: decided.flatMap(({ step, decision }) => judge(policy, step, decision) ?? []),
    lacksDefinition: decided.some(({ step, decision }) => !holds(step, decision) && hasStrayArgument(policy, step)),
  };
}

function faultsOf(test: WrittenTest, steps: readonly PlacedStep[], place: Place): Remark[] {
  const fault = (at: Place, message: string): Remark[] => [{ kind: "ill-formed", place: at, message }];
  const inline = [...ACTIONS, ...CALL_KEYS].find((key) => test[key] !== undefined);
  if (test.steps && inline) return fault([...place, inline], "belongs inside one of the test's `steps`");
  const faults = steps.flatMap((step) => {
    const actions = ACTIONS.filter((key) => step[key] !== undefined);
    if (actions.length === 0) return fault(step.place, `needs one of ${namesOf(ACTIONS)}`);
    if (actions.length > 1) return fault(step.place, `has ${namesOf(actions)}; give each an entry in \`steps\``);
    const stray = actions[0] === "call" ? undefined : CALL_KEYS.find((key) => step[key] !== undefined);
    if (stray) return fault([...step.place, stray], "belongs to a step with a `call`");
    const isMisplaced = step.observe?.tool !== undefined && step.observe.source !== "tool";
    return isMisplaced ? fault([...step.place, "observe", "tool"], "goes only with `source: tool`") : [];
  });
  if (faults.length > 0 || steps.some((step) => step.expect ?? step.rule)) return faults;
  return fault(place, "expects nothing; give a call an `expect` of allow, ask or deny");
}

function stepOf({ call, sources, observe, markTainted, failedRules }: PlacedStep): Step {
  if (observe) return { observation: { ...observe, content: observe.content as Json } };
  if (markTainted) {
    return { observation: { source: "report", origin: markTainted.source, content: markTainted.content as Json } };
  }
  return { calls: [call as Json], sources, onRuleFailure: (id) => failedRules.add(id) };
}

function holds({ expect, rule }: PlacedStep, decision: Decision): boolean {
  return (expect ?? verdictOf(decision)) === verdictOf(decision) && (rule ?? decision.rule) === decision.rule;
}

function judge(policy: Policy, step: PlacedStep, decision: Decision): Remark | undefined {
  const { place, expect, rule, failedRules } = step;
  if (failedRules.size > 0) {
    const advice = "give the test the `vars` that it reads, and use `has(args.x)` before an optional argument";
    return { kind: "failed", place, message: `rule ${namesOf([...failedRules])} could not be evaluated; ${advice}` };
  }
  if (!holds(step, decision)) {
    const expected = [expect, rule && `[${rule}]`].filter(Boolean).join(" ");
    const found = decision.allowed ? "allow" : `${verdictOf(decision)} [${decision.rule}]: ${decision.reason}`;
    return { kind: "failed", place, message: `expected ${expected}, got ${found}` };
  }
  // A slip in the call is denied too, and the test would hold without ever reaching the guard that it is about.
  const call = readCall(step.call as Json);
  const slip = typeof call === "string" ? "" : didYouMean(call.name, policy.named.keys());
  const isSlip = decision.rule === "malformed-call" || (decision.rule === "unknown-tool" && slip !== "");
  if (!isSlip || rule !== undefined) return undefined;
  const message = `holds only by ${decision.rule}; if that is meant, add \`rule: ${decision.rule}\`${slip}`;
  return { kind: "vacuous-test", place, message };
}

function hasStrayArgument(policy: Policy, step: PlacedStep): boolean {
  const call = readCall(step.call as Json);
  if (typeof call === "string") return false;
  const known = policy.tool(call.name)?.arguments.known;
  return known !== undefined && Object.keys(call.arguments).some((name) => !known.has(name));
}
