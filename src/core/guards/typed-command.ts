import { standsWholeAt } from "../trust/borders.ts";
import { checkCommand } from "./command.ts";
import type { Objection } from "./objection.ts";

/** A command of bare words at the start of a line, and the operator after it. Any shell reads it the same way. */
const LEADING_COMMAND = /^([\w./:=@,+-][\w ./:=@,+-]*?)(?: 2>&1)?(?:$| ?(&&|\|\||;|\|(?!&)) ?)/;
const MOST_LEADING = 20;
const MOST_PLACES = 100;
/** How much of the text on each side of a command is looked at. */
const CONTEXT = 200;
const NEGATION = /(?:\b(?:not|never|avoid|without|dont|instead of)|n['’]t)\b/i;
const CLAUSE_BREAK = /[.,;!?] |\n| but /;
/** An option, a path, a file name, a number or an operator: the command goes on. */
const MORE_COMMAND = /^ +(?:-\S|[|<>~$*]|\d+\b|\.+(?:\s|$)|\S*(?:[/=]|\w\.\w))/;

/**
 * As `checkCommand`, but a command that the user typed needs no entry. It passes as the whole line, or among the first
 * commands of one, as in `cd web && npm test 2>&1 | tail`. Never after a pipe, where the model would choose its input.
 */
export function checkTypedCommand(
  line: string,
  lists: { allow: readonly string[] },
  requests: readonly string[],
): Objection | undefined {
  const objection = checkCommand(line, lists);
  const isTyped = (command: string): boolean => requests.some((request) => isTypedIn(request, command));
  if (!objection?.wellFormed) return objection;
  let rest = line.trim();
  if (isTyped(rest)) return undefined;
  for (let count = 0; count < MOST_LEADING; count++) {
    const [piece, command = "", operator] = LEADING_COMMAND.exec(rest) ?? [];
    if (piece === undefined || (!isTyped(command.trim()) && checkCommand(command, lists))) break;
    rest = rest.slice(piece.length);
    if (rest === "") return undefined;
    if (operator === "|") break;
  }
  return checkCommand(rest, lists) && objection;
}

function isTypedIn(text: string, command: string): boolean {
  let at = text.indexOf(command);
  for (let places = 0; at >= 0 && places < MOST_PLACES; places++, at = text.indexOf(command, at + 1)) {
    const before = text.slice(Math.max(0, at - CONTEXT), at);
    const after = text.slice(at + command.length, at + command.length + CONTEXT);
    if (standsWholeAt(text, command, at) && readsAsCommand(before, command, after)) return true;
  }
  return false;
}

/** Standing whole is not enough: so do `git push` in "git push --dry-run" and `shutdown` in "fix the shutdown". */
function readsAsCommand(before: string, command: string, after: string): boolean {
  if (NEGATION.test(before.split(CLAUSE_BREAK).at(-1) ?? "")) return false;
  const row = before.slice(before.lastIndexOf("\n") + 1);
  const starts = /(?:^[ $>]*|[`"']|&& )$/.test(row);
  const ends = /^(?: *(?:\r?\n|$)|[`"']| &&)/.test(after);
  const inCodeSpan = row.split("`").length % 2 === 0;
  if (inCodeSpan || (starts && ends)) return starts && ends;
  if (MORE_COMMAND.test(after) || /(?:^| )(?:-\S+|\|) $/.test(row)) return false;
  return command.includes(" ") || /\b(?:run|rerun|execute) $/i.test(row);
}
