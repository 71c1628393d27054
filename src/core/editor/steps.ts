import type { Assignment, Command, Redirection, SyntaxNode, Word, WordPart } from "unbash";
import { parseShell } from "../guards/shell/parse.ts";
import { describeWord, type ShellWord } from "../guards/shell/word.ts";
import { unbash } from "../libraries.ts";
import { absolute, type Place } from "./place.ts";
import { isDiscard, runsInOrder, soleCommand } from "./syntax.ts";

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
  /** The words of the command whose output it is, if it is nothing else. */
  readonly printedBy?: readonly string[];
}

/** One simple command. The redirects of a whole group are a step without words. */
export interface Step {
  readonly words: readonly Operand[];
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** The text of its here-documents and here-strings. */
  readonly fed: readonly string[];
  /** The words of the command whose output is its input, if that is nothing else. */
  readonly pipedFrom: readonly string[] | undefined;
  /** The folders that it may run in. */
  readonly folders: readonly string[];
}

export interface Steps {
  readonly steps: readonly Step[];
  /** The variables that the line takes from its environment. */
  readonly inherited: ReadonlySet<string>;
  /** False if there were too many values or folders to keep. */
  readonly isWhole: boolean;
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
  isWhole = true;
  private readonly pipes = new Map<SyntaxNode, SyntaxNode | undefined>();
  private readonly variables = new Map<string, string[]>();
  /** Variables of loops that have ended. A loop may have been skipped, or run in a subshell, and so set nothing. */
  private readonly doubtful = new Set<string>();

  constructor(
    private folders: readonly string[],
    private readonly place: Place,
  ) {}

  visit(node: SyntaxNode): void {
    const before = this.folders;
    if (node.type === "For") this.assign(node.name.text, node.wordlist?.flatMap((word) => this.expand(word)) ?? []);
    if (node.type === "Redirected") this.addStep([], node.redirects);
    if (node.type === "Pipeline" && !node.operators.includes("|&")) {
      for (const [at, command] of node.commands.entries()) this.pipes.set(command, node.commands[at - 1]);
    }
    unbash().forEachChild(node, (child) => {
      this.visit(child);
      if (!runsInOrder(node)) this.mayAlsoBeIn(before);
    });
    if (node.type === "Assignment") {
      const { value } = node;
      this.assign(
        node.name,
        (value.type === "Word" ? [value] : value.elements).flatMap((word) => this.expand(word)),
      );
    }
    if (node.type === "For") this.doubtful.add(node.name.text);
    if (node.type === "Command") this.addCommand(node);
    else if (node.type === "Subshell" || node.type === "CommandExpansion") this.folders = before;
    // A `cd` in a chain may have been skipped.
    else if (node.type === "AndOr") this.mayAlsoBeIn(before);
  }

  private mayAlsoBeIn(folders: readonly string[]): void {
    if (folders !== this.folders) this.folders = this.atMost(MOST_FOLDERS, [...folders, ...this.folders]);
  }

  private atMost(most: number, values: readonly string[]): string[] {
    const distinct = [...new Set(values)];
    if (distinct.length > most) this.isWhole = false;
    return distinct.slice(0, most);
  }

  private assign(name: string, values: string[]): void {
    this.doubtful.delete(name);
    this.variables.set(name, this.atMost(MOST_VALUES, [...values, ...(this.variables.get(name) ?? [])]));
  }

  private addCommand(command: Command): void {
    const { name, args, redirects } = command;
    const words = (name ? [name, ...args] : []).map((word) => ({
      word: describeWord(word),
      values: this.expand(word),
      printedBy: this.wordsOf(word),
    }));
    this.addStep(words, redirects, this.wordsOf(this.pipes.get(command)));
    if (!/^(?:cd|pushd)$/.test(words[0]?.word.text ?? "")) return;
    const { home, disk } = this.place;
    const before = this.folders;
    const targets = words.slice(1).find(({ word }) => !word.text.startsWith("-"))?.values ?? [home];
    this.folders = this.atMost(
      MOST_FOLDERS,
      before.flatMap((from) => targets.map((to) => absolute(to, from, home))),
    );
    if (words[1]?.word.text === "-") this.mayAlsoBeIn([this.place.cwd]);
    else if (!this.folders.every((folder) => disk.list(folder))) this.mayAlsoBeIn(before);
  }

  private wordsOf(node: SyntaxNode | undefined): string[] | undefined {
    const command = node && soleCommand(node);
    return command?.name && [command.name, ...command.args].flatMap((word) => this.expand(word));
  }

  private addStep(words: Operand[], redirects: readonly Redirection[], piped?: readonly string[]): void {
    const step = { words, inputs: [] as string[], outputs: [] as string[], fed: [] as string[], folders: this.folders };
    for (const redirect of redirects) {
      if (redirect.type === "HereDoc") step.fed.push(redirect.body.text);
      else if (redirect.target && !(redirect.operator.endsWith("&") && /^[\d-]$/.test(redirect.target.text))) {
        const list = redirect.type === "HereString" ? step.fed : redirect.operator === "<" ? step.inputs : step.outputs;
        list.push(...this.expand(redirect.target));
      }
    }
    this.steps.push({ ...step, pipedFrom: redirects.every(isDiscard) ? piped : undefined });
  }

  private expand(word: Word | Assignment): string[] {
    if (word.type === "Assignment") return [word.text];
    const values = word.parts ? this.join(word.parts) : [word.value];
    // `~ana`, `~+` and `~-` are folders too.
    return word.text.startsWith("~") ? values.map((value) => value.replace(/^~[^/]+/, UNKNOWN)) : values;
  }

  private join(parts: readonly WordPart[]): string[] {
    let values = [""];
    for (const part of parts) {
      const endings = this.valuesOf(part);
      values = this.atMost(
        MOST_VALUES,
        values.flatMap((start) => endings.map((end) => start + end)),
      );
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
        if (/^\{[\w-]+(?:\.\.[\w-]+)+\}$/.test(part.text)) return ["*"];
        return /^\{[^{}]*\}$/.test(part.text) ? part.text.slice(1, -1).split(",") : ["*", UNKNOWN];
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
    const assigned = this.variables.get(name) ?? [];
    if (assigned.length > 0 && !this.doubtful.has(name)) return assigned;
    this.inherited.add(name);
    if (name === "PWD") return [...assigned, ...this.folders];
    return [...assigned, (name === "HOME" ? this.place.home : this.place.env[name]) ?? UNKNOWN];
  }
}
