import type { Call } from "../call.ts";
import type { Finding } from "../decision.ts";
import { maskSecrets } from "../guards/tripwires.ts";
import type { Inspection } from "../inspection.ts";
import type { Json } from "../json/value.ts";
import { canonicalJson, quoted } from "../json/write.ts";
import { PLACEHOLDER, type Tool } from "../policy/tool.ts";
import { visible } from "../text.ts";
import { hasSource } from "./provenance.ts";
import type { Scene } from "./request.ts";

/** A call as canonical JSON, whole and argument by argument. */
export interface WrittenCall {
  /** What an approval is bound to, and what an approver signs. */
  readonly text: string;
  /** In the call's own order. */
  readonly members: readonly Member[];
}

interface Member {
  readonly name: string;
  readonly json: string;
}

export function writeCall(call: Call, scope?: string): WrittenCall {
  const members = Object.keys(call.arguments).map((name) => ({
    name,
    json: canonicalJson(call.arguments[name] as Json),
  }));
  let text = "";
  for (const { name, json } of sortedByName(members)) text += `${text === "" ? "" : ","}${quoted(name)}:${json}`;
  const end = scope === undefined ? "}" : `,"scope":${quoted(scope)}}`;
  return { text: `{"arguments":{${text}},"name":${quoted(call.name)}${end}`, members };
}

const FEW = 8;

/** In the order of `canonicalJson`. A few are inserted one by one: `sort` is slow to start. */
function sortedByName(items: readonly Member[]): Member[] {
  const sorted = items.slice();
  if (sorted.length > FEW) return sorted.sort((a, b) => (a.name < b.name ? -1 : 1));
  items.forEach((item, from) => {
    let at = from;
    for (; at > 0 && (sorted[at - 1] as Member).name > item.name; at--) sorted[at] = sorted[at - 1] as Member;
    sorted[at] = item;
  });
  return sorted;
}

/** JSON text with nothing hidden. Only a credential is masked, because a decision may reach the model or a log. */
export function shown(json: string): string {
  return visible(maskSecrets(json));
}

const LONGEST_IN_SUMMARY = 80;

/** What a person needs to judge a call. Values are shown as JSON, so that none can pass for a line of the preview. */
export function preview(scene: Scene, tool: Tool, call: Call, written: WrittenCall, inspection: Inspection): string {
  // The tripwire has been through every string of a write, so only a call that it has not cleared is searched again.
  const cleared =
    tool.effect !== "read" &&
    tool.onSecret === "ask" &&
    tool.entry === call.name &&
    !inspection.findings.some(isSecret);
  const isPlain = (cleared ? visible(written.text) : shown(written.text)) === written.text;
  const show = (part: string): string => (isPlain ? part : shown(part));
  let text = tool.summary ? `${summary(tool.summary, written)} (${show(call.name)})` : `Run ${show(call.name)}`;
  for (const { name, json } of written.members) {
    const doubted =
      scene.taintedBy !== undefined && !hasSource(scene, tool, name, call.arguments[name] as Json, inspection);
    const label = tool.arguments.fixedKeys.has(name) ? name : quoted(name);
    text += `\n  ${show(label)}${doubted ? " [no trusted source]: " : ": "}${show(json)}`;
  }
  for (const { reason } of inspection.findings) text += `\nWhy: ${reason}`;
  return text;
}

function isSecret(finding: Finding): boolean {
  return finding.rule === "secret";
}

function summary(template: string, { members }: WrittenCall): string {
  return template.replace(PLACEHOLDER, (_, name: string) => {
    const text = shown(members.find((member) => member.name === name)?.json ?? "(not given)");
    return text.length > LONGEST_IN_SUMMARY ? `${text.slice(0, LONGEST_IN_SUMMARY).toWellFormed()}…` : text;
  });
}
