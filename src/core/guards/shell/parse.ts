import type { Command, HereDoc, ParsedScript, Redirection, SyntaxNode, Word, WordPart } from "unbash";
import { unbash } from "../../libraries.ts";
import { describeWord, type ShellWord } from "./word.ts";

export interface ShellRedirect {
  readonly target: ShellWord;
  readonly writes: boolean;
}

/** One program with its arguments. Redirects of a whole group appear as a command without words. */
export interface SimpleCommand {
  readonly words: readonly ShellWord[];
  /** Only those that open a file: not `2>&1` or a here-document. */
  readonly redirects: readonly ShellRedirect[];
}

export interface ShellLine {
  /** Every command that was found, those in substitutions and groups included. */
  readonly commands: SimpleCommand[];
  /** Names the first syntax whose effect `commands` does not show. When it is set, the line may do anything. */
  unjudged?: string;
  /** Set when the line is not valid Bash, or is nested too deeply to read. */
  broken?: true;
}

/** In nodes of the tree, of which a substitution takes five. */
const MAX_NESTING = 64;
/** The parser reads the rest of the line again for each of these that is open. */
const OPENER = /[$<>]\(|\$\{|<</;
const MAX_OPENERS = 100;
/** Shells and terminals disagree on these. A carriage return is part of a word to Bash, and Enter to a terminal. */
const CONTROL_CHARACTER = /[^\P{Cc}\t\n]/u;
/** Variables that steer the shell or a program have capitals or an underscore, but for zsh's `path` and its kin. */
const LOOP_VARIABLE = /^[a-z][a-z\d]*(?<!path)$/;
/** What may follow the name in `${name…}`. The other forms assign, or evaluate a value as code. */
const PLAIN_PARAMETER = /^\$\{#?(?:\w+|[?#$@*])(?:(?::?[-+]|##?|%%?|\/\/?)[\w ./*?:,=@%+~-]*)?\}$/;

/** Lists what a Bash line runs and opens. Undefined if it cannot be parsed. */
export function parseShell(source: string): Omit<ShellLine, "broken"> | undefined {
  if (source.includes("\0")) return undefined;
  if (source.split(OPENER, MAX_OPENERS + 2).length > MAX_OPENERS + 1) {
    return { commands: [], unjudged: `more than ${MAX_OPENERS} substitutions and here-documents` };
  }
  const line: ShellLine = { commands: [] };
  if (CONTROL_CHARACTER.test(source)) line.unjudged = "a control character";
  // Bash joins such lines before it reads them, so the break can hide in the middle of `$(` or any other operator.
  if (/[^ \t]\\\n/.test(source)) line.unjudged = "a line continuation with no blank before it";
  try {
    visit(unbash().parse(source), line, 0);
  } catch {
    return undefined;
  }
  return line.broken ? undefined : line;
}

function visit(node: SyntaxNode, line: ShellLine, depth: number): void {
  if (depth > MAX_NESTING || (node.type === "Script" && (node as ParsedScript).errors?.length)) line.broken = true;
  if (line.broken) return;
  line.unjudged ??= unjudgedSyntax(node);
  if (node.type === "Command") line.commands.push(describeCommand(node));
  if (node.type === "Redirected") line.commands.push({ words: [], redirects: node.redirects.flatMap(openedFile) });
  unbash().forEachChild(node, (child) => visit(child, line, depth + 1));
}

/** Anything that is not named here as understood is unjudged, including what a later parser may add. */
function unjudgedSyntax(node: SyntaxNode): string | undefined {
  switch (node.type) {
    case "Script":
    case "Statement":
    case "CompoundList":
    case "AndOr":
    case "Pipeline":
    case "Negation":
    case "Time":
    case "Subshell":
    case "BraceGroup":
    case "If":
    case "Elif":
    case "While":
    case "Redirected":
    case "Command":
    case "Redirect":
    case "HereString":
    case "HereDocDelimiter":
    case "HereDocBody":
    case "SingleQuoted":
    case "DoubleQuoted":
    case "SimpleExpansion":
    case "Default":
    case "Remove":
    case "Replace":
      return undefined;
    case "Word":
      return node.parts ? undefined : hiddenExpansion(node);
    case "Literal":
      return hiddenExpansion(node);
    case "Glob":
    case "BraceExpansion":
      // Braces are expanded first, and can put together an expansion that the parser never saw.
      return /[$`\\'"()]/.test(node.text) ? "quotes or expansions inside a pattern" : undefined;
    case "AnsiCQuoted":
      // A shell without this form ends the string at `\'`, and Bash cuts it at a NUL.
      return /^\$'(?:[^\\]|\\[\\abefnrtv])*'$/.test(node.text) ? undefined : "a coded character in `$'…'`";
    case "ParameterExpansion":
      return PLAIN_PARAMETER.test(node.text) ? undefined : "a parameter expansion that may assign or evaluate";
    case "CommandExpansion":
    case "ProcessSubstitution":
      return node.script && /^(?:[$<>]\((?!\()|`[^\\]*$)/.test(node.text) ? undefined : "an unusual substitution";
    case "HereDoc":
      return isPlainHereDoc(node) ? undefined : "an unusual here-document";
    case "FileDescriptor":
      // Other shells read `12>` as an argument and a redirect.
      return node.end - node.pos === 1 ? undefined : "a file descriptor above 9";
    case "For":
      return LOOP_VARIABLE.test(node.name.text) ? undefined : "a loop variable that may steer other programs";
    case "Assignment":
    case "FileDescriptorVariable":
      return "a variable assignment";
    case "Function":
      return "a function definition";
    case "ArithmeticExpansion":
    case "ArithmeticCommand":
    case "ArithmeticFor":
    case "TestCommand":
      return "arithmetic or `[[`, which can evaluate a value as code";
    default:
      return "uncommon shell syntax";
  }
}

/** A second opinion on text that the parser calls literal. */
function hiddenExpansion({ text }: Word | WordPart): string | undefined {
  return /`|\$[\w({[]/.test(text.replace(/\\./gs, "  ")) ? "an unusual expansion" : undefined;
}

function isPlainHereDoc({ delimiter, body, closing }: HereDoc): boolean {
  if (!delimiter || !closing || !/^(?:\\?[\w-]+|'[\w-]+'|"[\w-]+")$/.test(delimiter.text)) return false;
  // Inside `$(…)`, Bash also ends the document at a line that only starts with the delimiter and has a `)`.
  if (body.text.split("\n").some((row) => row.trimStart().startsWith(delimiter.value) && row.includes(")")))
    return false;
  return delimiter.quoted || !body.text.includes("\\\n");
}

function describeCommand({ name, args, redirects }: Command): SimpleCommand {
  return { words: name ? [name, ...args].map(describeWord) : [], redirects: redirects.flatMap(openedFile) };
}

function openedFile(redirect: Redirection): ShellRedirect[] {
  if (redirect.type !== "Redirect" || !redirect.target) return [];
  const { operator, target, descriptor } = redirect;
  // A file that is opened for reading and put on descriptor 1 or 2 can be overwritten by way of `>/dev/stdout`.
  if (operator.endsWith("&") && /^[12-]$/.test(target.text)) return [];
  const isOutput = descriptor?.type === "FileDescriptor" && (descriptor.value === 1 || descriptor.value === 2);
  return [{ target: describeWord(target), writes: operator !== "<" || isOutput }];
}
