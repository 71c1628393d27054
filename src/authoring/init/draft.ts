// Writes a commented policy for a set of tool definitions. Names and descriptions are a stranger's text.
import { LIMITS } from "../../core/limits.ts";
import type { ToolDefinition } from "../../core/policy/definitions.ts";
import { isGlob } from "../../core/policy/glob.ts";
import { compileSchema, SchemaError } from "../../core/schema/compile.ts";
import { closeTopLevel } from "../../core/schema/describe.ts";
import { visible } from "../../core/text.ts";
import { shortened } from "../wording.ts";
import { type Guard, type Proposal, proposeArguments, takesMore } from "./arguments.ts";
import { proposeEffect, seemsPrivate } from "./labels.ts";

export interface Surroundings {
  /** A file that holds the definitions, by its absolute path. Without one, the policy spells the arguments out. */
  readonly file?: string;
  /** The absolute folders that paths may lie in. */
  readonly roots: readonly string[];
}

const LONGEST_DESCRIPTION = 100;
/** YAML 1.1 tools, an editor's among them, read these as booleans or null. */
const KEYWORD = /^(?:true|false|null|yes|no|on|off|y|n)$/i;
const OUT_OF_REACH = '["**/.env*", "**/.ssh", "**/.git", "**/callgate.yaml"]';

const HEADER = `# Proposed by \`callgate init\` from the tools' names, arguments and hints. Read each entry, above all those marked
# "unsure", and run \`callgate check\` after each change. A tool that has no entry here is denied.
#
# effect: a \`read\` always runs, a \`write\` asks once untrusted content has been read, a \`destructive\` always asks.
# Every output counts as untrusted. Add \`output: trusted\` only where no outsider can write to what a tool returns.
version: 1`;

export function draftPolicy(definitions: readonly ToolDefinition[], { file, roots }: Surroundings): string {
  // One definition that cannot be enforced would stop a policy that imports it.
  const imported = definitions.some(whyUnenforceable) ? undefined : file;
  const draft = new Draft(imported !== undefined, roots);
  const entries = definitions.map((definition) =>
    draft
      .entry(definition)
      .map((line) => `  ${line}`)
      .join("\n"),
  );
  const paragraphs = [
    HEADER,
    imported &&
      `# Arguments are checked against this file. The path may be relative to the policy.\nimport: [${quoted(imported)}]`,
    draft.used.has("url") &&
      "# A `url` must begin with https://. List the sites that pass, with their subdomains; any other asks.\ndomains: []",
    `tools:${definitions.every(whyUnnameable) ? " {}" : ""}\n${entries.join("\n\n")}`,
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

class Draft {
  /** The guards that have been written so far. */
  readonly used = new Set<Guard>();

  constructor(
    private readonly imports: boolean,
    private readonly roots: readonly string[],
  ) {}

  entry(tool: ToolDefinition): string[] {
    const unnameable = whyUnnameable(tool);
    if (unnameable) return [`# Left out, and so denied: ${excerpt(tool.name)}, because ${unnameable}.`];
    const proposals = proposeArguments(tool);
    const kinds = proposals.flatMap(({ kind }) => kind ?? []);
    const { effect, doubt } = proposeEffect(
      tool,
      kinds,
      proposals.flatMap(({ guard }) => guard ?? []),
    );
    const problem = whyUnenforceable(tool);
    const body = [
      `effect: ${effect}${doubt ? ` # unsure: ${doubt}` : ""}`,
      ...(seemsPrivate(tool.name, effect, kinds) ? ["private: true # a guess; remove it if the output is public"] : []),
      ...(problem ? [`# \`callgate mcp\` will deny this tool: ${excerpt(problem)}`] : []),
      ...this.arguments(tool, proposals),
    ];
    const description = tool.description?.trim() ? [`# ${excerpt(tool.description)}`] : [];
    return [...description, `${key(tool.name)}:`, ...body.map((line) => `  ${line}`)];
  }

  private arguments(tool: ToolDefinition, proposals: readonly Proposal[]): string[] {
    const written = proposals.filter(({ guard, type }) => (this.imports ? guard : type));
    const isOpen = !this.imports && (written.length < proposals.length || takesMore(tool.schema));
    const unguarded = proposals.filter(({ kind, guard }) => kind && !guard);
    return [
      ...unguarded.map(
        ({ name, kind }) => `# unsure: ${excerpt(name)} seems to steer the tool (${kind}), and has no guard`,
      ),
      ...(written.length > 0 ? ["args:"] : []),
      ...written.map((proposal) => `  ${key(proposal.name)}: ${this.type(proposal)}`),
      ...(isOpen ? ["otherArgs: any # for those that only the tool's own definition can describe"] : []),
    ];
  }

  private type({ type, guard, optional, nullable }: Proposal): string {
    // An imported definition says for itself what may be absent, null or a list.
    const presence = this.imports ? [] : [optional && "optional: true", nullable && "nullable: true"].filter(Boolean);
    const own = guard ? this.guard(guard) : [`type: ${type}`];
    const options = guard && type === "list" && !this.imports ? ["type: list", `items: ${flow(own)}`] : own;
    return flow([...options, ...(presence as string[])]);
  }

  private guard(guard: Guard): string[] {
    // The first path names its lists and the others refer to them, so that there is one place to edit.
    const shared = (name: string, list: string): string =>
      this.used.has(guard) ? `${name}: *${name}` : `${name}: &${name} ${list}`;
    const options = {
      url: ["otherwise: ask"],
      email: [],
      path: [
        shared("roots", `[${this.roots.map(quoted).join(", ")}]`),
        shared("except", OUT_OF_REACH),
        "otherwise: ask",
      ],
      command: ["allow: [ls, pwd, git status]", "otherwise: ask"],
    }[guard];
    this.used.add(guard);
    return [`type: ${guard}`, ...options];
  }
}

function flow(options: readonly string[]): string {
  return options.length === 1 ? String(options[0]).slice("type: ".length) : `{ ${options.join(", ")} }`;
}

function whyUnnameable({ name }: ToolDefinition): string | undefined {
  if (isGlob(name)) return "the * in its name would cover other tools too";
  return name.length > LIMITS.nameCharacters ? `its name is over ${LIMITS.nameCharacters} characters long` : undefined;
}

function whyUnenforceable({ schema }: ToolDefinition): string | undefined {
  try {
    compileSchema(closeTopLevel(schema));
    return undefined;
  } catch (error) {
    if (error instanceof SchemaError) return error.message;
    throw error;
  }
}

function key(name: string): string {
  return /^[a-z_][\w.-]*$/i.test(name) && !KEYWORD.test(name) ? name : quoted(name);
}

/** A YAML string in plain ASCII, so that a look-alike or hidden character shows. */
function quoted(text: string): string {
  return JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** For a comment: one line, in quotes, so that it reads neither as our advice nor as an order to an editor. */
function excerpt(text: string): string {
  const words = text.slice(0, 1000).trim().replace(/\s+/g, " ").replaceAll('"', "'");
  return `"${visible(shortened(words, LONGEST_DESCRIPTION))}"`;
}
