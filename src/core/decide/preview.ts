import type { Call } from "../call.ts";
import type { Finding } from "../decision.ts";
import { maskSecrets } from "../guards/tripwires.ts";
import type { Inspection } from "../inspection.ts";
import type { Json } from "../json/value.ts";
import { canonicalJson, isPlainText, quoted, writeJson } from "../json/write.ts";
import { LIMITS } from "../limits.ts";
import { PLACEHOLDER, type Tool } from "../policy/tool.ts";
import { detached, visible } from "../text.ts";
import { hasSource } from "./provenance.ts";
import type { Scene } from "./request.ts";

/** The text that an approval is bound to, and that an approver signs. */
export function callText(call: Call, scope?: string): string {
  const end = scope === undefined ? "}" : `,"scope":${quoted(scope)}}`;
  return detached(`{"arguments":${canonicalJson(call.arguments)},"name":${quoted(call.name)}${end}`);
}

/** JSON text with nothing hidden. Only a credential is masked, because a decision may reach the model or a log. */
export function shown(json: string): string {
  return visible(maskSecrets(json));
}

const ALWAYS_SHOWN = 2000;
const PIECE = 0x10000;

/** Spelling out invisible characters can make a text eight times as long. Past a short one, twice is the most. */
export function canBeShown(written: string): boolean {
  if (written.length <= ALWAYS_SHOWN) return true;
  if (written.length > LIMITS.approvalCharacters) return false;
  let room = 2 * written.length + 8 * ALWAYS_SHOWN;
  for (let at = 0; at < written.length && room >= 0; at += PIECE) room -= visible(written.slice(at, at + PIECE)).length;
  return room >= 0;
}

const LONGEST_IN_SUMMARY = 80;

/** What a person needs to judge a call. Values are shown as JSON, so that none can pass for a line of the preview. */
export function preview(scene: Scene, tool: Tool, call: Call, inspection: Inspection): string {
  // The tripwire has been through every string of a write, so only a call that it has not cleared is searched again.
  const cleared = tool.effect !== "read" && tool.onSecret === "ask" && !inspection.findings.some(isSecret);
  const { heading, labels } = wordingOf(tool);
  let text = tool.entry === call.name ? heading : `Run ${shown(call.name)}`;
  if (tool.summary) text = `${summary(tool.summary, call)} (${shown(call.name)})`;
  for (const name in call.arguments) {
    const value = call.arguments[name] as Json;
    const label = labels.get(name) ?? labelFor(quoted(name));
    text +=
      scene.taintedBy === undefined || hasSource(scene, tool, name, value, inspection) ? label.plain : label.doubted;
    text += cleared && typeof value === "string" && isPlainText(value) ? `"${value}"` : shown(writeJson(value));
  }
  for (const { reason } of inspection.findings) text += `\nWhy: ${reason}`;
  return text;
}

interface Label {
  readonly plain: string;
  readonly doubted: string;
}

/** The parts of a preview that the policy fixes. A key that the model chose has no label here, and is shown in quotes. */
interface Wording {
  readonly heading: string;
  readonly labels: ReadonlyMap<string, Label>;
}

const wordings = new WeakMap<Tool, Wording>();

function wordingOf(tool: Tool): Wording {
  let wording = wordings.get(tool);
  if (!wording) {
    const labels = new Map(Array.from(tool.arguments.fixedKeys, (name) => [name, labelFor(name)]));
    wording = { heading: detached(`Run ${shown(tool.entry)}`), labels };
    wordings.set(tool, wording);
  }
  return wording;
}

function labelFor(name: string): Label {
  const start = `\n  ${shown(name)}`;
  return { plain: detached(`${start}: `), doubted: detached(`${start} [no trusted source]: `) };
}

function isSecret(finding: Finding): boolean {
  return finding.rule === "secret";
}

function summary(template: string, call: Call): string {
  return template.replace(PLACEHOLDER, (_, name: string) => {
    const value = call.arguments[name];
    const text = value === undefined ? "(not given)" : shown(writeJson(value));
    return text.length > LONGEST_IN_SUMMARY ? `${text.slice(0, LONGEST_IN_SUMMARY).toWellFormed()}…` : text;
  });
}
