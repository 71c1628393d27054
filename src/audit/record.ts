import { ALLOWED, type Decision, type Verdict, verdictOf } from "../core/decision.ts";
import { sha256 } from "../core/hash.ts";
import { parseJson } from "../core/json/read.ts";
import { findFlaw, type Json, type JsonObject } from "../core/json/value.ts";
import { canonicalJson } from "../core/json/write.ts";
import { detached, isoTime } from "../core/text.ts";
import { callFields } from "./call-fields.ts";
import type { AuditEntry } from "./entry.ts";
import { loggedName } from "./names.ts";

/** A line of the log, as docs/audit.md describes it. */
export interface AuditRecord {
  readonly time: string;
  readonly session: string;
  readonly event: AuditEntry["what"]["event"];
  readonly tool?: string;
  readonly keys?: readonly string[];
  readonly verdict?: Verdict;
  readonly wouldBe?: Verdict;
  readonly rule?: string;
  readonly dryRun?: true;
  readonly state?: string;
  /** On the first record of a file. */
  readonly format?: number;
  readonly prev?: string;
  readonly afterKill?: true;
}

/** How the last record began, which is most often how the next one does. */
let opening = { time: "", session: "", policy: "", text: "" };
const ALLOWED_FIELDS = '"event":"decision","verdict":"allow","rule":"ok"';

/** The record's body. It is put together as text, since an object and `JSON.stringify` cost as much as the decision. */
export function bodyOf({ session, policy, what }: AuditEntry): string {
  const time = isoTime(Date.now());
  if (time !== opening.time || session !== opening.session || policy !== opening.policy) {
    const text = detached(`{"time":"${time}","session":"${loggedName(session)}","policy":"${policy}",`);
    opening = { time, session, policy, text };
  }
  return opening.text + fieldsOf(what);
}

function decisionFields(decision: Decision): string {
  const wouldBe = decision.wouldBe ? `,"wouldBe":"${decision.wouldBe}"` : "";
  const approval = decision.approval ? `,"approval":"${decision.approval.id}"` : "";
  return `"event":"decision","verdict":"${verdictOf(decision)}","rule":"${loggedName(decision.rule)}"${wouldBe}${approval}`;
}

function fieldsOf(what: AuditEntry["what"]): string {
  switch (what.event) {
    case "decision": {
      const { call, decision } = what;
      let fields = decision === ALLOWED ? ALLOWED_FIELDS : decisionFields(decision);
      if (what.dryRun) fields += ',"dryRun":true';
      return call ? fields + callFields(call.name, call.arguments) : fields;
    }
    case "taint": {
      const tool = what.tool === undefined ? "" : `,"tool":"${loggedName(what.tool)}"`;
      return `"event":"taint"${tool}${textHash("source", what.source)}${textHash("content", what.content)}`;
    }
    case "approval": {
      const call = parseJson(what.call) as { arguments: JsonObject };
      return `"event":"approval","state":"${what.state}","approval":"${what.id}"${callFields(what.tool, call.arguments)}`;
    }
  }
}

function textHash(field: string, value: Json | undefined): string {
  if (value === undefined || findFlaw(value)) return "";
  return `,"${field}":"${sha256(typeof value === "string" ? value : canonicalJson(value))}"`;
}
