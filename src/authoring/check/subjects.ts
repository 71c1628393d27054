// A policy's tools, with what the risk reports need to know of each argument.
import { checkCondition } from "../../core/policy/condition/check.ts";
import type { RuleEntry, ToolEntry, TypeOptions } from "../../core/policy/document.ts";
import type { Place } from "../../core/policy/fault.ts";
import { matchesGlob } from "../../core/policy/glob.ts";
import type { Policy } from "../../core/policy/policy.ts";
import type { Tool } from "../../core/policy/tool.ts";
import { topLevelArguments } from "../../core/schema/describe.ts";
import { type Kind, kindOf, takesText } from "../names.ts";

export interface Argument {
  readonly name: string;
  readonly kind: Kind | undefined;
  /** The entry's type for it, and each type inside that. */
  readonly types: readonly TypeOptions[];
  /** Whether it takes any text at all: no guard, pattern, list of values or rule narrows it. */
  readonly isFree: boolean;
  /** Whether a rule looks at it. The reports take that as the author's answer to the risk. */
  readonly isRuled: boolean;
}

export interface Subject {
  /** A tool's name, or a glob. */
  readonly name: string;
  readonly tool: Tool;
  readonly entry: ToolEntry;
  readonly place: Place;
  readonly arguments: readonly Argument[];
  readonly rules: readonly RuleEntry[];
}

export const GUARD_TYPES = ["url", "email", "path", "command"];

export function subjectsOf(policy: Policy): Subject[] {
  const rules = policy.document.rules ?? [];
  const anyTool = [{ name: "*", arguments: undefined }];
  const reads = new Map(rules.map((rule) => [rule, checkCondition(rule.when, anyTool).reads.args]));
  const tools = [...policy.named, ...policy.families.map((family) => [family.entry, family] as const)];
  return tools.map(([name, tool]) => {
    const own = rules.filter((rule) => covers(rule, name));
    const isRuled = (argument: string): boolean => own.some((rule) => reads.get(rule)?.has(argument) ?? true);
    const entry = policy.document.tools[tool.entry] as ToolEntry;
    return { name, tool, entry, place: ["tools", tool.entry], rules: own, arguments: argumentsOf(name, tool, isRuled) };
  });
}

export function covers({ tools = ["*"] }: RuleEntry, name: string): boolean {
  return tools.some((pattern) => matchesGlob(pattern, name));
}

function argumentsOf(toolName: string, tool: Tool, isRuled: (argument: string) => boolean): Argument[] {
  const { declared } = tool.arguments;
  // Of a tool that takes other arguments too, the declared ones are all that is known.
  const known = tool.arguments.known ?? topLevelArguments({ required: [...declared.keys()] });
  return Array.from(known, ([name, summary]) => {
    const types = declared.get(name) ?? [];
    const isFree = takesText(summary) && !isRuled(name) && (types.length === 0 || types.some(isFreeText));
    return { name, kind: kindOf(toolName, name, known), types, isFree, isRuled: isRuled(name) };
  });
}

function isFreeText({ type, enum: values, pattern, items }: TypeOptions): boolean {
  return values === undefined && (type === "string" ? pattern === undefined : type === "list" && items === undefined);
}

/** Whether, in a tainted session, the model may choose an argument's value and nobody is asked. */
export function passesUnasked({ tool, rules }: Subject, argument: string): boolean {
  if (tool.effect === "destructive" || rules.some(({ when }) => /\btainted\b/.test(when))) return false;
  if (typeof tool.whenTainted === "string") return tool.whenTainted === "allow";
  const ways = canHold(tool) ? tool.whenTainted.get(argument) : undefined;
  return ways !== undefined && (ways.any || ways.text || ways.types.some((type) => !type.listsValues));
}

/** As a rule an `allowIf` holds only if a trusted party or the policy chose one of the call's values. */
export function canHold({ whenTainted, needsSource }: Tool): boolean {
  if (typeof whenTainted === "string" || !needsSource) return true;
  return [...whenTainted.values()].some(({ source, types }) => source || types.some((type) => type.listsValues));
}

/** Whether a tool takes arguments that neither the policy nor a definition names, and that no rule looks at. */
export function takesAnything({ entry, tool, rules }: Subject): boolean {
  return entry.args === "any" && tool.arguments.known === undefined && rules.length === 0;
}
