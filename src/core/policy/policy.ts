import type { KeyObject } from "node:crypto";
import { sha256 } from "../hash.ts";
import { LIMITS } from "../limits.ts";
import { topLevelArguments } from "../schema/describe.ts";
import { readPublicKey } from "../session/signature.ts";
import { didYouMean } from "../spelling.ts";
import type { ToolDefinition } from "./definitions.ts";
import type { PolicyDocument, ToolEntry } from "./document.ts";
import { at, PolicyFault } from "./fault.ts";
import { isGlob, matchesGlob } from "./glob.ts";
import { domainList } from "./guards.ts";
import type { PolicySource } from "./load.ts";
import { Rules } from "./rules.ts";
import { compileTool, type Tool, type ToolContext } from "./tool.ts";

interface Materials {
  readonly source: PolicySource;
  readonly folder: string;
  readonly definitions: ReadonlyMap<string, ToolDefinition>;
  /** The policy's text and that of each file that it imports. */
  readonly texts: readonly string[];
}

const STRICTNESS = ["read", "write", "destructive"];

/** A checked policy, compiled for deciding. */
export class Policy {
  readonly source: PolicySource;
  /** Tools known by name: those with an exact entry, and defined ones that a glob covers. */
  readonly named = new Map<string, Tool>();
  /** Glob entries, the one that wins first. */
  readonly families: readonly Tool[];
  /** Served tools whose definitions cannot be enforced, with the cause. They count as unknown. */
  readonly unusable = new Map<string, string>();
  readonly rules: Rules;
  readonly approvers: readonly KeyObject[] | undefined;
  readonly approvalMs: number;
  readonly sessionMs: number;
  readonly trustsUser: boolean;
  /** Whether some decision can turn on what a tool vouches for. If not, sessions skip the bookkeeping. */
  readonly usesTrust: boolean;
  /** Whether some decision can turn on which links a session has seen. */
  readonly usesSeenLinks: boolean;
  readonly hasPrivateTools: boolean;
  private readonly texts: readonly string[];
  private digest: string | undefined;

  constructor(
    readonly document: PolicyDocument,
    { source, folder, definitions, texts }: Materials,
  ) {
    this.source = source;
    this.texts = texts;
    const domains = { list: domainList(document.domains, []), anyHost: document.domains?.includes("*") ?? false };
    const context: ToolContext = { folder, domains, mayLackDefinition: source.served !== undefined };
    const entries = Object.entries(document.tools);
    this.families = entries
      .filter(([pattern]) => isGlob(pattern))
      .sort(byPrecedence)
      .map(([pattern, entry]) => compileTool(pattern, entry, undefined, familyContext(pattern, definitions, context)));
    for (const [name, entry] of entries) {
      if (!isGlob(name)) this.named.set(name, compileTool(name, entry, definitions.get(name)?.schema, context));
    }
    for (const [name, definition] of definitions) if (!this.named.has(name)) this.define(name, definition, context);
    for (const definition of source.served ?? []) {
      if (!definitions.has(definition.name)) this.defineServed(definition, context);
    }

    const tools = [...this.named.values(), ...this.families];
    checkScopes(tools);
    this.rules = new Rules(document.rules ?? [], this.named, this.families);
    this.approvers = document.approvers?.map((key, index) => at(["approvers", index], () => readPublicKey(key)));
    this.approvalMs = (document.approvalSeconds ?? 900) * 1000;
    this.sessionMs = (document.sessionSeconds ?? 86_400) * 1000;
    this.trustsUser = document.userInput !== "untrusted";
    this.usesTrust = tools.some((tool) => typeof tool.whenTainted !== "string");
    this.hasPrivateTools = tools.some((tool) => tool.private !== false);
    const fetchers = tools.filter((tool) => tool.effect === "read" && tool.arguments.takesLinks);
    this.usesSeenLinks =
      fetchers.some((tool) => tool.arguments.takesAnyHost) || (fetchers.length > 0 && this.hasPrivateTools);
  }

  /** Identifies the policy and its imports in the audit log. */
  get hash(): string {
    this.digest ??= sha256(this.texts.join(""));
    return this.digest;
  }

  tool(name: string): Tool | undefined {
    const named = this.named.get(name);
    if (named || name.length > LIMITS.nameCharacters || this.unusable.has(name)) return named;
    return this.families.find((family) => matchesGlob(family.entry, name));
  }

  private define(name: string, definition: ToolDefinition, context: ToolContext): void {
    const entry = this.tool(name)?.entry;
    if (entry === undefined) return;
    // A glob's own compilation has checked the names that it uses.
    const own = isGlob(entry) ? { ...context, family: { known: undefined } } : context;
    this.named.set(name, compileTool(entry, this.document.tools[entry] as ToolEntry, definition.schema, own));
  }

  /** A server's one bad definition costs that tool, not the whole policy. */
  private defineServed(definition: ToolDefinition, context: ToolContext): void {
    try {
      this.define(definition.name, definition, context);
    } catch (error) {
      if (!(error instanceof PolicyFault)) throw error;
      this.named.delete(definition.name);
      this.unusable.set(definition.name, error.message);
    }
  }
}

function familyContext(pattern: string, definitions: Materials["definitions"], context: ToolContext): ToolContext {
  const members = [...definitions].filter(([name]) => matchesGlob(pattern, name));
  if (members.length === 0 || context.mayLackDefinition) return context;
  const known = at(
    ["tools", pattern],
    () => new Map(members.flatMap(([, { schema }]) => [...topLevelArguments(schema)])),
  );
  return { ...context, mayLackDefinition: true, family: { known } };
}

/** Longest first. A tie goes to the stricter effect and then the alphabet, so the order of entries never matters. */
function byPrecedence([a, first]: [string, ToolEntry], [b, second]: [string, ToolEntry]): number {
  const stricter = STRICTNESS.indexOf(second.effect) - STRICTNESS.indexOf(first.effect);
  return b.length - a.length || stricter || (a < b ? -1 : 1);
}

/** A field that vouches `for` an argument which no tool has is a spelling mistake. */
function checkScopes(tools: readonly Tool[]): void {
  if (tools.some((tool) => tool.arguments.known === undefined)) return;
  const names = new Set(tools.flatMap((tool) => [...(tool.arguments.known?.keys() ?? [])]));
  for (const field of tools.flatMap((tool) => tool.trustedFields)) {
    const stray = field.for?.find((name) => !names.has(name));
    if (stray === undefined) continue;
    throw new PolicyFault([...field.place, "for"], `no tool has an argument \`${stray}\`${didYouMean(stray, names)}`);
  }
}
