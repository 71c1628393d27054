import type { Call } from "../call.ts";
import { maskSecrets } from "../guards/tripwires.ts";
import type { Inspection } from "../inspection.ts";
import { isObject, type Json } from "../json/value.ts";
import { canonicalJson, writeJson } from "../json/write.ts";
import { PLACEHOLDER, type Tool } from "../policy/tool.ts";
import { visible } from "../text.ts";
import { hasSource } from "./provenance.ts";
import type { Scene } from "./request.ts";

/** The text that an approval is bound to, and that an approver signs. */
export function callText(call: Call): string {
  return `{"arguments":${canonicalJson(call.arguments)},"name":${writeJson(call.name)}}`;
}

const LONGEST_IN_SUMMARY = 80;

/**
 * What a person needs to judge a call. Values are written as JSON with nothing hidden, so none can pass for a line of
 * the preview. Only a credential is masked, because a decision may be handed back to the model or logged.
 */
export function preview(scene: Scene, tool: Tool, call: Call, inspection: Inspection): string {
  let text = tool.summary ? `${summary(tool.summary, call)} (${visible(call.name)})` : `Run ${visible(call.name)}`;
  for (const name in call.arguments) {
    const value = call.arguments[name] as Json;
    const doubted = scene.taintedBy !== undefined && !hasSource(scene, tool, name, value, inspection);
    const label = tool.arguments.fixedKeys.has(name) ? visible(name) : shown(name);
    text += `\n  ${label}${doubted ? " [no trusted source]" : ""}: ${shown(value)}`;
  }
  for (const { reason } of inspection.findings) text += `\nWhy: ${reason}`;
  return text;
}

function shown(value: Json): string {
  return visible(writeJson(masked(value)));
}

function masked(value: Json): Json {
  if (typeof value === "string") return maskSecrets(value);
  if (Array.isArray(value)) return value.map(masked);
  if (!isObject(value)) return value;
  // Keys that mask alike must both be shown, so each keeps its position.
  const key = (name: string, index: number): string =>
    maskSecrets(name) === name ? name : `${maskSecrets(name)} #${index}`;
  return Object.fromEntries(Object.entries(value).map(([name, member], index) => [key(name, index), masked(member)]));
}

function summary(template: string, call: Call): string {
  return template.replace(PLACEHOLDER, (_, name: string) => {
    const value = call.arguments[name];
    const text = value === undefined ? "(not given)" : shown(value);
    return text.length > LONGEST_IN_SUMMARY ? `${text.slice(0, LONGEST_IN_SUMMARY).toWellFormed()}…` : text;
  });
}
