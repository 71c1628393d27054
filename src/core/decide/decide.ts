import { type Call, readCall } from "../call.ts";
import { ALLOWED, type Decision, denial, type Finding, refusal } from "../decision.ts";
import { isPublicAddress } from "../guards/address.ts";
import type { Inspection } from "../inspection.ts";
import { TOO_MANY_VALUES } from "../json/read.ts";
import { type Json, weightOf } from "../json/value.ts";
import { LIMITS } from "../limits.ts";
import type { Policy } from "../policy/policy.ts";
import type { Tool } from "../policy/tool.ts";
import type { Approval } from "../session/approvals.ts";
import type { AskEvent, SessionEvent } from "../session/events.ts";
import { outputOf, REPORTED } from "../session/observe.ts";
import type { Session } from "../session/session.ts";
import { isSignedBy } from "../session/signature.ts";
import { isoTime, plainName } from "../text.ts";
import { isDenial, runChecks } from "./checks.ts";
import { guardAgainstLaundering } from "./laundering.ts";
import { callText, canBeShown, preview } from "./preview.ts";
import { spend } from "./rate-limit.ts";
import type { Facts, Need, Request, Scene } from "./request.ts";

/** With any `needs`, the rest means nothing: the gate fetches them and decides again. */
export interface Outcome {
  readonly decisions: readonly Decision[];
  /** Each call as it was read, or what is wrong with it. */
  readonly calls: readonly (Call | string)[];
  readonly events: readonly SessionEvent[];
  readonly needs: readonly Need[];
}

/** Decides one turn. Changes nothing: what should change is in the outcome's events. */
export function decide(policy: Policy, session: Session, request: Request, facts: Facts): Outcome {
  const turn = new Turn(policy, session, request, facts);
  const { calls } = request;
  const only = calls[0];
  if (only !== undefined && calls.length === 1) {
    const call = readCall(only);
    turn.calls = [call];
    turn.decisions = [turn.decide(call)];
  } else {
    turn.calls = readTogether(calls);
    turn.decisions = turn.calls.map((call) => turn.decide(call));
  }
  return turn;
}

/** Arguments that come as JSON text were not counted with their message. */
function readTogether(calls: readonly Json[]): (Call | string)[] {
  let weight = 0;
  return calls.map((raw) => {
    const call = weight > LIMITS.valuesPerMessage ? TOO_MANY_VALUES.problem : readCall(raw);
    if (typeof call !== "string") weight += weightOf(call.arguments);
    return call;
  });
}

const NONE: readonly never[] = [];
const UNDECIDED = denial("unavailable", "the call could not be decided");
const NOT_IN_ALLOWLIST = denial("not-in-allowlist", "tool not allowed in this session; use one on its allowlist");
const NOT_PUBLIC = denial("url", "the link's host did not resolve, or has an address that is not public");
const JUDGED_UNSAFE = denial("judge", "the judge found that this call does not serve the user's request");
const TOO_LONG_TO_SHOW = denial(
  "arguments",
  "the call needs approval, and is too long, or too full of invisible characters, to show to a person; send less at once",
);
const JUDGE_UNSURE: Finding = { verdict: "ask", rule: "judge", reason: "the judge wants a person to approve this" };
const JUDGE_FAILED: Finding = { verdict: "ask", rule: "judge", reason: "the judge gave no verdict, so a person must" };

class Turn implements Scene, Outcome {
  decisions: Outcome["decisions"] = NONE;
  calls: Outcome["calls"] = NONE;
  readonly events: SessionEvent[] = [];
  readonly needs: Need[] = [];
  readonly taintedBy: string | undefined;

  constructor(
    readonly policy: Policy,
    readonly session: Session,
    readonly request: Request,
    readonly facts: Facts,
  ) {
    this.taintedBy = session.taintedBy ?? (request.tainted ? REPORTED : undefined);
  }

  decide(call: Call | string): Decision {
    const readable = typeof call !== "string";
    const tool = readable ? this.policy.tool(call.name) : undefined;
    if (!readable || !tool) {
      if (this.request.mayRun === "all") this.taint("a call that report-only mode let pass");
      if (!readable) return denial("malformed-call", `malformed call: ${call}`);
      return denial(
        "unknown-tool",
        `unknown tool ${plainName(call.name)}: the policy has no entry with that exact name`,
      );
    }

    const decision = this.isListed(call.name) ? this.judge(tool, call) : NOT_IN_ALLOWLIST;
    const { mayRun } = this.request;
    const runs = decision.allowed || mayRun === "all" || (mayRun === "asked" && decision.needsApproval);
    if (runs) this.accountFor(tool, call);
    if (runs || decision.needsApproval) guardAgainstLaundering(this, tool, call, runs, this.events);
    return decision;
  }

  private isListed(name: string): boolean {
    return (this.session.allowlist?.has(name) ?? true) && (this.request.allowlist?.includes(name) ?? true);
  }

  /** Deny beats ask, an approval answers only an ask, and the network is used only for a call that would go ahead. */
  private judge(tool: Tool, call: Call): Decision {
    const inspection = runChecks(this, tool, call, this.events);
    const { findings } = inspection;
    const denied = findings.find(isDenial);
    if (denied) return refusal(denied);

    const { judge } = this.policy.document;
    const wantsJudge = judge && this.taintedBy !== undefined && (judge.effects ?? ["write"]).includes(tool.effect);
    if (findings.length === 0 && !wantsJudge) return this.allowIfPublic(inspection);

    const text = callText(call, this.request.scope);
    const open = this.session.approvals.forCall(text, this.facts.now);
    const approved = open && this.canUse(open) ? open.id : undefined;
    if (approved === undefined && findings.length > 0) return this.ask(tool, call, text, inspection, open);
    const decision = this.allowIfPublic(inspection);
    if (!decision.allowed) return decision;
    if (approved !== undefined) {
      this.events.push({ type: "settle", id: approved, state: "used" });
      return { ...decision, reason: "ok: approved" };
    }

    const verdict = this.facts.answers?.verdicts.get(text);
    if (verdict === undefined) return this.need({ kind: "judge", requests: this.session.requests, call: text });
    if (verdict === "safe") return decision;
    if (verdict === "unsafe") return JUDGED_UNSAFE;
    findings.push(verdict === "escalate" ? JUDGE_UNSURE : JUDGE_FAILED);
    return this.ask(tool, call, text, inspection, open);
  }

  private need(need: Need): Decision {
    this.needs.push(need);
    return UNDECIDED;
  }

  private allowIfPublic({ links }: Inspection): Decision {
    let decision = ALLOWED;
    for (const { host, mustResolve } of links) {
      if (!mustResolve) continue;
      const addresses = this.facts.answers?.addresses.get(host);
      if (addresses === undefined) decision = this.need({ kind: "dns", host });
      else if (addresses.length === 0 || !addresses.every(isPublicAddress)) return NOT_PUBLIC;
      else if (decision.addresses?.[host] !== addresses)
        decision = { ...decision, addresses: { ...decision.addresses, [host]: addresses } };
    }
    return decision;
  }

  private canUse(approval: Approval): boolean {
    if (approval.state !== "approved") return false;
    if (this.events.some((event) => event.type === "settle" && event.id === approval.id)) return false;
    // Checked again at use: whoever can write to a shared store could otherwise approve without a key.
    const { approvers } = this.policy;
    return !approvers || isSignedBy(approvers, approval);
  }

  /** Asking again for the same call gives the same id, within a turn too. */
  private ask(tool: Tool, call: Call, text: string, inspection: Inspection, open?: Approval): Decision {
    const { rule, reason } = inspection.findings[0] as Finding;
    const isSame = (event: SessionEvent): event is AskEvent => event.type === "ask" && event.content?.call === text;
    const earlier = open?.state === "pending" ? open : this.events.find(isSame);
    if (!earlier && (this.request.dryRun || this.request.mayRun))
      return { allowed: false, needsApproval: true, rule, reason };
    if (!canBeShown(text)) return TOO_LONG_TO_SHOW;

    const content = { call: text, preview: preview(this, tool, call, inspection) };
    const id = earlier?.id ?? this.facts.newApprovalId();
    const expiresAt = earlier?.expiresAt ?? this.facts.now + this.policy.approvalMs;
    if (!earlier) this.events.push({ type: "ask", id, tool: call.name, rule, expiresAt, content });
    const approval = { id, preview: content.preview, expiresAt: isoTime(expiresAt) };
    return { allowed: false, needsApproval: true, rule, reason, approval };
  }

  /** What running a call does to the session. Its output counts as read at once, in case the host never reports it. */
  private accountFor(tool: Tool, call: Call): void {
    spend(this, tool, this.events);
    if (!tool.trustedOutput && this.session.taintedBy === undefined) this.taint(outputOf(call.name));
    if (tool.private === false || this.session.privateBy !== undefined) return;
    const inspection = { vars: this.session.vars, files: this.facts.files, findings: [], links: [] };
    if (tool.private === true || !tool.private(call.arguments, inspection)) {
      this.events.push({ type: "private", source: outputOf(call.name) });
    }
  }

  private taint(source: string): void {
    if (this.request.tainted === undefined) this.events.push({ type: "taint", source });
  }
}
