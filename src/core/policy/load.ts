import { dirname, resolve } from "node:path";
import { CORE_SCHEMA, load, mergeTag, YAMLException } from "js-yaml";
import * as v from "valibot";
import { visible } from "../text.ts";
import { readDefinitions, type ToolDefinition } from "./definitions.ts";
import { type PolicyDocument, policySchema } from "./document.ts";
import { at, type Place, PolicyFault } from "./fault.ts";
import { lineAt, lineOf } from "./locate.ts";
import { Policy } from "./policy.ts";
import { findMisreading, likelyCause } from "./syntax.ts";

/** A policy that cannot be used. The message has one line for each problem: file, line, place and cause. */
export class PolicyError extends Error {}

export interface PolicySource {
  readonly file: string;
  readonly text: string;
  /** Reads a file that the policy imports, by its absolute path. */
  readonly readText: (path: string) => string;
  /**
   * Given by a way in that learns tool definitions while it runs, such as the MCP proxy, even when it has none yet.
   * The policy may then name arguments of tools that nothing defines so far.
   */
  readonly served?: readonly ToolDefinition[];
}

const MOST_PROBLEMS_SHOWN = 10;
/** Aliases can make a small file stand for a vast one. */
const MOST_VALUES = 1_000_000;

export function loadPolicy(source: PolicySource): Policy {
  const { file, text } = source;
  const describe = (place: Place, problem: string): string => describeAt(source, place, problem);
  const document = parse(file, text);
  const checked = v.safeParse(policySchema, document, { abortPipeEarly: true });
  if (!checked.success) {
    const problems = checked.issues.slice(0, MOST_PROBLEMS_SHOWN).map((issue) => ({
      place: issue.path?.map((step) => step.key as string | number) ?? [],
      issue,
    }));
    // A misspelt key is also a missing one, and the spelling is the cause.
    problems.sort((a, b) => Number(a.issue.input === undefined) - Number(b.issue.input === undefined));
    throw new PolicyError(
      problems.map(({ place, issue }) => describe(place, issue.message + quotingHint(issue))).join("\n"),
    );
  }
  try {
    const folder = dirname(resolve(file));
    const { definitions, texts } = readImports(document as PolicyDocument, folder, source);
    return new Policy(document as PolicyDocument, { source, folder, definitions, texts: [text, ...texts] });
  } catch (error) {
    throw error instanceof PolicyFault ? new PolicyError(describe(error.place, error.message)) : error;
  }
}

/** One line in the form that editors can follow: `file:line: place: problem`. */
export function describeAt(source: PolicySource, place: Place, problem: string): string {
  const path = place.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`)).join("");
  return visible(`${source.file}:${lineOf(source, place)}: ${path === "" ? "" : `${path.slice(1)}: `}${problem}`);
}

function quotingHint({ input, expected }: v.BaseIssue<unknown>): string {
  const isQuotedNumber =
    typeof input === "string" && /^-?\d[\d.]*$/.test(input) && /^(?:number|1)$/.test(expected ?? "");
  return isQuotedNumber ? "; write it without quotes" : "";
}

function parse(file: string, text: string): unknown {
  let document: unknown;
  try {
    document = load(text, { schema: CORE_SCHEMA.withTags(mergeTag) });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const stop = error.mark?.line ?? 0;
    const { line, cause } = likelyCause(text, stop) ?? { line: stop };
    const problem = `not valid YAML or JSON: ${error.reason}${cause ? `; ${cause}` : ""}`;
    throw new PolicyError(visible(`${file}:${line + 1}: ${problem}`));
  }
  const misread = findMisreading(text);
  if (misread) throw new PolicyError(`${file}:${lineAt({ text }, misread.offset)}: ${misread.problem}`);
  const values = [document];
  for (const value of values) {
    if (values.length > MOST_VALUES) throw new PolicyError(`${file}:1: holds over ${MOST_VALUES} values, or itself`);
    if (typeof value === "object" && value !== null) for (const member of Object.values(value)) values.push(member);
  }
  return document;
}

function readImports(
  document: PolicyDocument,
  folder: string,
  source: PolicySource,
): { definitions: Map<string, ToolDefinition>; texts: string[] } {
  const definitions = new Map<string, ToolDefinition>();
  const texts = (document.import ?? []).map((entry, index) =>
    at(["import", index], () => {
      const { file, prefix = "" } = typeof entry === "string" ? { file: entry } : entry;
      const text = source.readText(resolve(folder, file));
      for (const definition of readDefinitions(parseImport(file, text))) {
        const name = prefix + definition.name;
        if (definitions.has(name)) throw new Error(`\`${name}\` is imported twice; give one file a \`prefix\``);
        definitions.set(name, definition);
      }
      return text;
    }),
  );
  return { definitions, texts };
}

function parseImport(file: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${file} is not valid JSON: ${(error as Error).message}`);
  }
}
