import type { Verdict } from "../core/decision.ts";
import { visible } from "../core/text.ts";
import { loggedName } from "./names.ts";
import type { AuditRecord } from "./record.ts";

const MOST_RULES_SHOWN = 10;

export interface Filter {
  readonly session?: string;
  readonly tool?: string;
  readonly verdict?: string;
  readonly rule?: string;
  /** Milliseconds since 1970. */
  readonly since?: number;
}

export function matches(record: AuditRecord, filter: Filter): boolean {
  const isNamed = (field: "session" | "tool" | "rule"): boolean => {
    const wanted = filter[field];
    return wanted === undefined || record[field] === wanted || record[field] === loggedName(wanted);
  };
  return (
    isNamed("session") &&
    isNamed("tool") &&
    isNamed("rule") &&
    (filter.verdict === undefined || policyVerdict(record) === filter.verdict) &&
    (filter.since === undefined || Date.parse(record.time) >= filter.since)
  );
}

/** What the policy said, whether or not it was enforced. */
function policyVerdict(record: AuditRecord): Verdict | undefined {
  return record.wouldBe ?? record.verdict;
}

/** The log is a file that anyone may have edited, so all that comes from it is shown as text. */
function shown(value: unknown): string {
  return visible(typeof value === "string" ? value : JSON.stringify(value));
}

export function describe(record: AuditRecord): string {
  const { time, session = "", event, tool, keys, verdict, wouldBe, rule, state } = record;
  const what = wouldBe ? `would ${shown(wouldBe)}` : shown(verdict ?? state ?? event);
  const call = tool === undefined ? "" : shown(tool) + (Array.isArray(keys) ? `(${keys.map(shown).join(", ")})` : "");
  const why = rule === undefined || rule === "ok" ? "" : `[${shown(rule)}]`;
  const columns = [shown(time), shown(session), what.padEnd(10), call, why, record.dryRun ? "dry run" : ""];
  return columns.filter(Boolean).join("  ").trimEnd();
}

/** Counts records, and the rules behind asks and denials. Dry runs stopped nothing, and are counted apart. */
export class Summary {
  private readonly counts = { records: 0, allow: 0, ask: 0, deny: 0, dryRuns: 0, taints: 0, approved: 0, rejected: 0 };
  private readonly rules = new Map<string, { rule: string; ask: number; deny: number }>();

  add(record: AuditRecord): void {
    const { counts } = this;
    const verdict = policyVerdict(record);
    counts.records++;
    if (record.dryRun) counts.dryRuns++;
    else if (record.event === "taint") counts.taints++;
    else if (record.state === "approved" || record.state === "rejected") counts[record.state]++;
    else if (verdict === "allow") counts.allow++;
    else if (verdict === "ask" || verdict === "deny") {
      const rule = shown(record.rule ?? "");
      const fired = this.rules.get(rule) ?? { rule, ask: 0, deny: 0 };
      this.rules.set(rule, fired);
      fired[verdict]++;
      counts[verdict]++;
    }
  }

  toJSON(): object {
    return { ...this.counts, rules: this.mostFired() };
  }

  toString(): string {
    const { records, allow, ask, deny, dryRuns, taints, approved, rejected } = this.counts;
    const totals = `records: ${records} (allow ${allow}, ask ${ask}, deny ${deny}, dry run ${dryRuns}, taint ${taints}, approved ${approved}, rejected ${rejected})`;
    const row = (asks: unknown, denials: unknown, rule: string): string =>
      `${String(asks).padStart(8)}${String(denials).padStart(8)}  ${rule}`;
    const rows = this.mostFired()
      .slice(0, MOST_RULES_SHOWN)
      .map((fired) => row(fired.ask, fired.deny, fired.rule));
    return rows.length === 0 ? totals : [totals, "", row("ask", "deny", "rule"), ...rows].join("\n");
  }

  private mostFired(): { rule: string; ask: number; deny: number }[] {
    return [...this.rules.values()].sort((a, b) => b.ask + b.deny - (a.ask + a.deny));
  }
}
