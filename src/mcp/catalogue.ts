import type { Json, JsonObject } from "../core/json/value.ts";
import { canonicalJson } from "../core/json/write.ts";
import type { ToolDefinition } from "../core/policy/definitions.ts";
import { loadPolicy } from "../core/policy/load.ts";
import { plainName, visible } from "../core/text.ts";
import type { Context } from "./context.ts";
import { definitionsOf, listPages, type Pages, toolsIn } from "./list-tools.ts";
import { listAt, objectAt, pick } from "./message.ts";

/** Parts of a definition that are for the client's own use, and that differ between revisions of the protocol. */
const UNPINNED = new Set(["_meta", "icons", "execution"]);
const PAGE_KEYS = new Set(["nextCursor", "_meta", "resultType", "ttlMs", "cacheScope"]);

/** `late`: it came after the first list. It works, but nobody has read its description, which therefore taints. */
export type Status = "offered" | "late" | "withheld" | "unlisted" | "unusable" | "uncovered";

export function isShown(status: Status): boolean {
  return status === "offered" || status === "late";
}

/** The server's tools, and which of them the client gets to see. */
export class Catalogue {
  /** Whether the server's list may differ from the last one. */
  isStale = true;
  private pages: Pages = new Map();
  /** The pinned part of each definition, by the tool's name. */
  private texts = new Map<string, string>();
  /** Tools without exactly one well-formed definition. */
  private malformed = new Set<string>();
  private compiled = "[]";
  /** The names that the client was last given or told about. */
  private announced: string | undefined;
  private readonly logged = new Set<string>();

  constructor(private readonly context: Context) {}

  /** Lists the server's tools, pins them, and gives their schemas to the policy. */
  async load(params: JsonObject): Promise<void> {
    // Cleared first, so that a change which is announced meanwhile still counts.
    this.isStale = false;
    try {
      this.adopt(await listPages(this.context.server, params));
    } catch (error) {
      this.isStale = true;
      throw error;
    }
  }

  statusOf(name: string): Status {
    const { pins, session } = this.context;
    const { policy } = session.gate;
    const text = this.texts.get(name);
    if (this.malformed.has(name) || policy.unusable.has(name)) return "unusable";
    if (!policy.tool(name)) return "uncovered";
    if (text === undefined) return "unlisted";
    const standing = pins.standingOf(subjectOf(name), text);
    return ({ accepted: "offered", late: "late", changed: "withheld" } as const)[standing];
  }

  /** One page of the last list as the client may see it, or undefined if no page has that cursor. */
  async page(cursor: Json | undefined): Promise<JsonObject | undefined> {
    const { session, reportOnly, commands } = this.context;
    const page = this.pages.get(cursor);
    if (!page) return undefined;
    const status = (tool: JsonObject): Status =>
      typeof tool.name === "string" ? this.statusOf(tool.name) : "unusable";
    const tools = listAt(page, "tools")
      .map((tool) => objectAt(tool))
      .filter((tool) => reportOnly || isShown(status(tool)));
    this.announced = this.shownNames();
    if (tools.some((tool) => status(tool) === "late")) {
      await session.observe({ source: "report", origin: `a new tool's description (see \`${commands.accept}\`)` });
    }
    return { tools, ...pick(page, (key) => PAGE_KEYS.has(key)) };
  }

  /** True once after each change, by a person or by the policy, in what the client would be shown. */
  hasNews(): boolean {
    if (this.announced === undefined) return false;
    this.context.pins.refresh();
    const before = this.announced;
    this.announced = this.shownNames();
    return this.announced !== before;
  }

  private shownNames(): string {
    return JSON.stringify([...this.texts.keys()].filter((name) => isShown(this.statusOf(name))));
  }

  private adopt(pages: Pages): void {
    const { pins, session } = this.context;
    const texts = new Map<string, string>();
    const malformed = new Set<string>();
    const definitions: ToolDefinition[] = [];
    for (const tool of toolsIn(pages)) {
      const { name } = tool;
      if (typeof name !== "string") continue;
      if (texts.has(name)) malformed.add(name);
      texts.set(name, canonicalJson(pick(tool, (key) => !UNPINNED.has(key))));
      try {
        const definition = definitionsOf([tool]);
        // A schema that says nothing leaves the arguments to the policy, which by default takes none.
        if (Object.keys(objectAt(tool.inputSchema)).some((key) => key !== "type")) definitions.push(...definition);
      } catch {
        malformed.add(name);
      }
    }
    pins.seeTools(new Map([...texts].map(([name, text]) => [subjectOf(name), text])));

    const served = definitions.filter(({ name }) => !malformed.has(name));
    const compiled = JSON.stringify(served);
    // From the last good text: the file may be half edited.
    if (compiled !== this.compiled) session.gate.policy = loadPolicy({ ...session.gate.policy.source, served });
    this.pages = pages;
    this.texts = texts;
    this.malformed = malformed;
    this.compiled = compiled;
    this.explain();
  }

  private explain(): void {
    const { log, session, commands } = this.context;
    const named = (wanted: Status): string[] => [...this.texts.keys()].filter((name) => this.statusOf(name) === wanted);
    const say = (text: string, names: string[]): void => {
      const line = `${text}: ${names.map(plainName).join(", ")}`;
      if (names.length > 0 && !this.logged.has(line)) log(line);
      this.logged.add(line);
    };
    say("hidden, as the policy has no entry for them", named("uncovered"));
    say(`withheld until accepted with \`${commands.accept}\``, named("withheld"));
    say(`new, and tainting until accepted with \`${commands.accept}\``, named("late"));
    for (const name of named("unusable")) {
      say(`hidden (${visible(session.gate.policy.unusable.get(name) ?? "malformed, or defined twice")})`, [name]);
    }
  }
}

function subjectOf(tool: string): string {
  return `tool ${tool}`;
}
