import type { Assignment, Command, Redirection, SyntaxNode, Word, WordPart } from "unbash";
import { parseShell } from "../guards/shell/parse.ts";
import { describeWord, type ShellWord } from "../guards/shell/word.ts";
import { unbash } from "../libraries.ts";
import { absolute, type Place } from "./place.ts";

// The command guard refuses what it cannot follow. In a clean session a line may be anything and still deserves no
// prompt, so this reader follows what it can: `cd`, variables, braces and loops.

/** Stands in a word for the part that is not known before the line runs. */
export const UNKNOWN = "\uE000";
const MOST_VALUES = 64;
const MOST_FOLDERS = 16;

export interface Operand {
  readonly word: ShellWord;
  /** What it may expand to, with its patterns left in. */
  readonly values: readonly string[];
}

/** One simple command. The redirects of a whole group are a step without words. */
export interface Step {
  readonly words: readonly Operand[];
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** The text of its here-documents and here-strings. */
  readonly fed: readonly string[];
  /** The folders that it may run in. */
  readonly folders: readonly string[];
}

export interface Steps {
  readonly steps: readonly Step[];
  /** The variables that the line takes from its environment. */
  readonly inherited: ReadonlySet<string>;
}

/** Undefined for a line that is not Bash, or is too deep to read. */
export function readSteps(line: string, folders: readonly string[], place: Place): Steps | undefined {
  const parsed = parseShell(line);
  if (!parsed || (parsed.unjudged && parsed.commands.length === 0)) return undefined;
  const reader = new Reader(folders, place);
  reader.visit(unbash().parse(line));
  return reader;
}

class Reader implements Steps {
  readonly steps: Step[] = [];
  readonly inherited = new Set<string>();
  private readonly variables = new Map<string, string[]>();

  constructor(
    private folders: readonly string[],
    private readonly place: Place,
  ) {}

  visit(node: SyntaxNode): void {
    const before = this.folders;
    const inOrder =
      node.type === "AndOr" ? !node.operators.includes("||") : /^(?:Script|CompoundList)$/.test(node.type);
    if (node.type === "For") this.assign(node.name.text, node.wordlist?.flatMap((word) => this.expand(word)) ?? []);
    if (node.type === "Redirected") this.addStep([], node.redirects);
    unbash().forEachChild(node, (child) => {
      this.visit(child);
      if (!inOrder && node.type !== "Statement") this.mayAlsoBeIn(before);
    });
    if (node.type === "Assignment") {
      const { value } = node;
      this.assign(
        node.name,
        (value.type === "Word" ? [value] : value.elements).flatMap((word) => this.expand(word)),
      );
    }
    if (node.type === "Command") this.addCommand(node);
    else if (node.type === "Subshell" || node.type === "CommandExpansion") this.folders = before;
    // A `cd` in a chain may have been skipped.
    else if (node.type === "AndOr") this.mayAlsoBeIn(before);
  }

  private mayAlsoBeIn(folders: readonly string[]): void {
    if (folders !== this.folders) this.folders = [...new Set([...folders, ...this.folders])].slice(0, MOST_FOLDERS);
  }

  private assign(name: string, values: string[]): void {
    this.variables.set(name, [...values, ...(this.variables.get(name) ?? [])].slice(0, MOST_VALUES));
  }

  private addCommand({ name, args, redirects }: Command): void {
    const words = (name ? [name, ...args] : []).map((word) => ({
      word: describeWord(word),
      values: this.expand(word),
    }));
    this.addStep(words, redirects);
    if (!/^(?:cd|pushd)$/.test(words[0]?.word.text ?? "")) return;
    const { home, disk } = this.place;
    const before = this.folders;
    const targets = words.slice(1).find(({ word }) => !word.text.startsWith("-"))?.values ?? [home];
    this.folders = before.flatMap((from) => targets.map((to) => absolute(to, from, home))).slice(0, MOST_FOLDERS);
    if (words[1]?.word.text === "-") this.mayAlsoBeIn([this.place.cwd]);
    else if (!this.folders.every((folder) => disk.list(folder))) this.mayAlsoBeIn(before);
  }

  private addStep(words: Operand[], redirects: readonly Redirection[]): void {
    const step = { words, inputs: [] as string[], outputs: [] as string[], fed: [] as string[], folders: this.folders };
    for (const redirect of redirects) {
      if (redirect.type === "HereDoc") step.fed.push(redirect.body.text);
      else if (redirect.target && !(redirect.operator.endsWith("&") && /^[\d-]$/.test(redirect.target.text))) {
        const list = redirect.type === "HereString" ? step.fed : redirect.operator === "<" ? step.inputs : step.outputs;
        list.push(...this.expand(redirect.target));
      }
    }
    this.steps.push(step);
  }

  private expand(word: Word | Assignment): string[] {
    if (word.type === "Assignment") return [word.text];
    return word.parts ? this.join(word.parts) : [word.value];
  }

  private join(parts: readonly WordPart[]): string[] {
    let values = [""];
    for (const part of parts) {
      const endings = this.valuesOf(part);
      values = values.flatMap((start) => endings.map((end) => start + end)).slice(0, MOST_VALUES);
    }
    return values;
  }

  private valuesOf(part: WordPart): readonly string[] {
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
      case "AnsiCQuoted":
        return [part.value];
      case "DoubleQuoted":
        return this.join(part.parts);
      case "Glob":
        return [part.text];
      case "BraceExpansion":
        return /^\{[^{}]*,[^{}]*\}$/.test(part.text) ? part.text.slice(1, -1).split(",") : ["*"];
      case "SimpleExpansion":
        return this.variable(part.text.slice(1));
      case "ParameterExpansion":
        if (part.operation?.type === "Default") {
          return [...this.variable(part.parameter), ...this.expand(part.operation.operand)];
        }
        return [...this.variable(part.parameter), ...(part.text === `\${${part.parameter}}` ? [] : [UNKNOWN])];
      default:
        return /^(?:\$\(pwd\)|`pwd`)$/.test(part.text) ? this.folders : [UNKNOWN];
    }
  }

  private variable(name: string): readonly string[] {
    const assigned = this.variables.get(name);
    if (assigned?.length) return assigned;
    this.inherited.add(name);
    return name === "PWD" ? this.folders : [(name === "HOME" ? this.place.home : this.place.env[name]) ?? UNKNOWN];
  }
}
