import type { Call } from "../call.ts";
import type { Finding } from "../decision.ts";
import { findSecret, hasInjectionPhrase, SHORTEST_TRIP } from "../guards/tripwires.ts";
import { Flaw, type Json, SpeltNumber } from "../json/value.ts";
import type { Tool } from "../policy/tool.ts";
import { percentDecoded, plainName } from "../text.ts";

/** The checks that hold for every value at any depth, whatever the schema says: the caps and the tripwires. */
export function scanArguments(tool: Tool, call: Call, findings: Finding[]): void {
  const { longest, longer, fixedKeys } = tool.arguments;
  for (const name in call.arguments) {
    if (!fixedKeys.has(name)) scanText(name, tool, name, longest, findings);
    scan(call.arguments[name] as Json, tool, name, longer?.get(name) ?? longest, findings);
  }
}

function scan(value: Json, tool: Tool, name: string, longest: number, findings: Finding[]): void {
  if (typeof value === "string") scanText(value, tool, name, longest, findings);
  else if (typeof value !== "object" || value === null) return;
  else if (value instanceof Flaw) add(findings, "deny", "arguments", name, `is unreadable: ${value.problem}`);
  else if (value instanceof SpeltNumber) {
    if (!Number.isFinite(value.value)) add(findings, "deny", "arguments", name, "holds a number that is not finite");
  } else if (Array.isArray(value)) for (const item of value) scan(item, tool, name, longest, findings);
  else {
    for (const key in value) {
      scanText(key, tool, name, longest, findings);
      scan(value[key] as Json, tool, name, longest, findings);
    }
  }
}

function scanText(text: string, tool: Tool, name: string, longest: number, findings: Finding[]): void {
  if (text.length > longest && (text.length > 2 * longest || Array.from(text).length > longest)) {
    add(findings, "deny", "arguments", name, `holds a string of more than ${longest} characters`);
    return;
  }
  // Some decoders keep a lone surrogate, some replace it and some fail.
  if (!text.isWellFormed()) add(findings, "deny", "arguments", name, "holds half a Unicode character");
  if (text.length < SHORTEST_TRIP) return;
  if (tool.onInjectionPhrase !== "off" && hasInjectionPhrase(text)) {
    add(findings, tool.onInjectionPhrase, "injection-phrase", name, "reads like an order to ignore instructions");
  }
  if (tool.onSecret === "off") return;
  const isLink = text.includes("://");
  if (tool.effect === "read" && !isLink) return;
  const secret = findSecret(text) ?? (isLink && text.includes("%") ? findSecret(percentDecoded(text)) : undefined);
  if (secret !== undefined) add(findings, tool.onSecret, "secret", name, `holds what looks like ${secret}`);
}

function add(findings: Finding[], verdict: Finding["verdict"], rule: string, name: string, problem: string): void {
  if (findings.some((finding) => finding.rule === rule)) return;
  findings.push({ verdict, rule, reason: `argument \`${plainName(name)}\` ${problem}` });
}
