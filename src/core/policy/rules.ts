import { BUILT_IN_RULES, type Finding } from "../decision.ts";
import { didYouMean } from "../spelling.ts";
import { type Condition, compileCondition } from "./condition.ts";
import type { RuleEntry } from "./document.ts";
import { at, type Place, PolicyFault } from "./fault.ts";
import { isGlob, matchesGlob } from "./glob.ts";
import type { Tool } from "./tool.ts";

interface Rule {
  readonly condition: Condition;
  readonly finding: Finding;
}

/** The policy's CEL rules, found by tool name. */
export class Rules {
  private readonly byName = new Map<string, Rule[]>();
  private readonly byGlob: { pattern: string; rule: Rule }[] = [];

  constructor(
    entries: readonly RuleEntry[],
    private readonly named: ReadonlyMap<string, Tool>,
    private readonly families: readonly Tool[],
  ) {
    const ids = new Set<string>(BUILT_IN_RULES);
    entries.forEach((entry, index) => {
      if (ids.has(entry.id)) throw new PolicyFault(["rules", index, "id"], `the id \`${entry.id}\` is already in use`);
      ids.add(entry.id);
      this.add(entry, ["rules", index]);
    });
  }

  /** Adds a finding for each rule that matches. A rule that cannot be evaluated matches. */
  apply(input: Parameters<Condition>[0], findings: Finding[], onFailure?: (id: string) => void): void {
    const evaluate = ({ condition, finding }: Rule): void => {
      const outcome = condition(input);
      if (outcome === true) findings.push(finding);
      else if (outcome === "error") {
        findings.push({ ...finding, reason: `${finding.reason} (${RULE_FAILED})` });
        onFailure?.(finding.rule);
      }
    };
    this.byName.get(input.tool)?.forEach(evaluate);
    for (const { pattern, rule } of this.byGlob) if (matchesGlob(pattern, input.tool)) evaluate(rule);
  }

  get isEmpty(): boolean {
    return this.byName.size === 0 && this.byGlob.length === 0;
  }

  private add(entry: RuleEntry, place: Place): void {
    const patterns = entry.tools ?? ["*"];
    if (patterns.length === 0) throw new PolicyFault([...place, "tools"], "names no tool; leave it out to cover all");
    const tools = patterns.flatMap((pattern, index) => at([...place, "tools", index], () => this.covered(pattern)));
    const typed = tools.map(([name, tool]) => ({ name, arguments: tool.arguments.known }));
    const rule: Rule = {
      condition: at([...place, "when"], () => compileCondition(entry.when, typed)),
      finding: { verdict: entry.then, rule: entry.id, reason: entry.reason ?? `the policy's rule ${entry.id} applies` },
    };
    for (const pattern of patterns) {
      if (isGlob(pattern)) this.byGlob.push({ pattern, rule });
      else if (!this.byName.get(pattern)?.push(rule)) this.byName.set(pattern, [rule]);
    }
  }

  private covered(pattern: string): [string, Tool][] {
    const exact = this.named.get(pattern);
    if (exact) return [[pattern, exact]];
    const found = [...this.named].filter(([name]) => matchesGlob(pattern, name));
    for (const family of this.families) {
      if (matchesGlob(pattern, family.entry) || matchesGlob(family.entry, pattern)) found.push([pattern, family]);
    }
    if (found.length > 0) return found;
    throw new Error(`no tool \`${pattern}\` is declared${didYouMean(pattern, this.named.keys())}`);
  }
}

/** Ends the reason of a rule whose expression failed. */
const RULE_FAILED = "the rule could not be evaluated on this call, which counts as a match";
