import { type Verdict, verdictOf } from "../core/decision.ts";
import { sha256 } from "../core/hash.ts";
import { parseJson } from "../core/json/read.ts";
import { findFlaw, type Json, type JsonObject } from "../core/json/value.ts";
import { canonicalJson } from "../core/json/write.ts";
import { detached, isoTime, plainName } from "../core/text.ts";
import type { AuditEntry } from "./entry.ts";

const MOST_KEYS = 32;
const LONGEST_REMEMBERED = 256;
const MOST_REMEMBERED = 10_000;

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

const names = new Map<string, string>();

/** A name as the log spells it, which needs no escapes. One that is not plain goes by its hash, and so stays distinct. */
export function loggedName(name: string): string {
  let logged = names.get(name);
  if (logged !== undefined) return logged;
  logged = plainName(name) === name ? detached(name) : `#${sha256(name).slice(0, 16)}`;
  if (names.size >= MOST_REMEMBERED) names.clear();
  if (name.length <= LONGEST_REMEMBERED) names.set(detached(name), logged);
  return logged;
}

/** The record's body. It is put together as text, since an object and `JSON.stringify` cost as much as the decision. */
export function bodyOf({ session, policy, what }: AuditEntry): string {
  return `{"time":"${isoTime(Date.now())}","session":"${loggedName(session)}",${fieldsOf(what)},"policy":"${policy}"`;
}

function fieldsOf(what: AuditEntry["what"]): string {
  switch (what.event) {
    case "decision": {
      const { call, decision } = what;
      let fields = `"event":"decision","verdict":"${verdictOf(decision)}","rule":"${loggedName(decision.rule)}"`;
      if (decision.wouldBe) fields += `,"wouldBe":"${decision.wouldBe}"`;
      if (what.dryRun) fields += ',"dryRun":true';
      if (decision.approval) fields += `,"approval":"${decision.approval.id}"`;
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

function callFields(tool: string, args: JsonObject): string {
  const keys = Object.keys(args);
  let listed = "";
  for (let index = 0; index < keys.length && index < MOST_KEYS; index++) {
    listed += `${index === 0 ? '"' : ',"'}${loggedName(keys[index] as string)}"`;
  }
  const more = keys.length > MOST_KEYS ? `,"moreKeys":${keys.length - MOST_KEYS}` : "";
  return `,"tool":"${loggedName(tool)}","keys":[${listed}]${more},"args":"${sha256(canonicalJson(args))}"`;
}

function textHash(field: string, value: Json | undefined): string {
  if (value === undefined || findFlaw(value)) return "";
  return `,"${field}":"${sha256(typeof value === "string" ? value : canonicalJson(value))}"`;
}
