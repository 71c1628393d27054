// Proposes a type for each of a tool's arguments.
import { LIMITS } from "../../core/limits.ts";
import type { ToolDefinition } from "../../core/policy/definitions.ts";
import type { TypeName } from "../../core/policy/document.ts";
import { type ArgumentSummary, topLevelArguments } from "../../core/schema/describe.ts";
import { isKeywords, type JsonSchema, type Keywords, listOf, partsOf, reachable } from "../../core/schema/document.ts";
import { type Kind, kindOf } from "../names.ts";

export type Guard = "url" | "email" | "path" | "command";

export interface Proposal {
  readonly name: string;
  readonly kind: Kind | undefined;
  /** Undefined where no type of the policy language takes all that the definition does. */
  readonly type: TypeName | undefined;
  /** On the value, or on each item of a list. */
  readonly guard: Guard | undefined;
  readonly optional: boolean;
  readonly nullable: boolean;
}

const GUARDS: readonly Guard[] = ["url", "email", "path", "command"];
const TYPES: Record<string, TypeName> = {
  string: "string",
  integer: "int",
  number: "number",
  boolean: "bool",
  array: "list",
};

export function proposeArguments({ name: tool, schema }: ToolDefinition): Proposal[] {
  const known = topLevelArguments(schema);
  const required = new Set(isKeywords(schema) ? listOf(schema.required) : []);
  return Array.from(known, ([name, summary]) => {
    const kind = kindOf(tool, name, known);
    const type = name.length > LIMITS.nameCharacters ? undefined : typeOf(summary);
    // The items of a command's list are its words, and not commands.
    const holdsText = type === "string" || (type === "list" && kind !== "command" && listsText(schema, name));
    const guard = holdsText ? GUARDS.find((candidate) => candidate === kind) : undefined;
    return { name, kind, type, guard, optional: !required.has(name), nullable: summary.types.has("null") };
  });
}

/** Whether a definition expressly takes arguments that it does not name. */
export function takesMore(schema: JsonSchema): boolean {
  const opens = (part: Keywords): unknown =>
    part.additionalProperties || part.unevaluatedProperties || part.patternProperties;
  return partsIn(schema, schema).some(opens);
}

function typeOf({ types }: ArgumentSummary): TypeName | undefined {
  const [only = "", ...more] = [...types].filter((type) => type !== "null");
  return more.length === 0 ? TYPES[only] : undefined;
}

function listsText(root: JsonSchema, name: string): boolean {
  const within = (schemas: unknown[]): Keywords[] => schemas.flatMap((schema) => partsIn(schema, root));
  const lists = within(within([root]).map(({ properties }) => isKeywords(properties) && properties[name]));
  const types = within(lists.map(({ items }) => items)).flatMap(({ type }) => type ?? []);
  return types.length > 0 && types.every((type) => type === "string");
}

function partsIn(schema: unknown, root: JsonSchema): Keywords[] {
  return [...reachable(schema, (part) => partsOf(part, root))];
}
