import { standsWholeAt } from "../trust/borders.ts";
import { checkCommand } from "./command.ts";
import type { Objection } from "./objection.ts";
import { isNamed } from "./shell/tables.ts";

/** A command of bare words at the start of a line, and the operator after it. Any shell reads it the same way. */
const LEADING_COMMAND = /^([\w./:=@,+-][\w ./:=@,+-]*?)(?: 2>&1)?(?:$| ?(&&|\|\||;|\|(?!&)) ?)/;
const MOST_LEADING = 20;
const MOST_PLACES = 100;
/** How much of the text on each side of a command is looked at. */
const CONTEXT = 200;
const NEGATION = /(?:\b(?:not|never|avoid|without|dont|instead of)|n['’]t)\b/i;
const CLAUSE_BREAK = /[.,;!?] |\n| but | so /;
/** In prose, a command stands between words like these. Any other neighbour may be a part of it. */
const LEADS =
  "run rerun running execute use using try do call with via and then please just first now also sure that until if";
const FOLLOWS =
  "and but or then so to for in on at as from with without except using inside here before after afterwards when " +
  "whenever while until if because once first again now please too pass passes fails works succeeds is should must still";
const CLAUSE_START = /(?:^|[(:,;.!?]|&&|command is)$/;
/** The `run` of `npm run deploy` is not the person's verb. */
const RUNNER = /\b(?:npm|pnpm|yarn|bun|deno|uv|poetry|pipenv|pipx|cargo|go|docker|podman|compose|kubectl) run$/;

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

/** Standing whole is not enough: so do `git push` in "git push origin topic" and `shutdown` in "fix the shutdown". */
function readsAsCommand(before: string, command: string, after: string): boolean {
  if (NEGATION.test(before.split(CLAUSE_BREAK).at(-1) ?? "")) return false;
  const row = before.slice(before.lastIndexOf("\n") + 1);
  const starts = /(?:^[ $>]*|`|&& )$/.test(row);
  const ends = /^(?: *(?:\r?\n|$)|`| &&)/.test(after);
  if (row.split("`").length % 2 === 0) return starts && ends;
  if (holdsProse(command)) return false;
  if (starts && ends) return true;

  const quote = /["'“‘]?$/.exec(row)?.[0] ?? "";
  const lead = row
    .slice(0, row.length - quote.length)
    .replace(/^ *(?:[-*$>]|\d+\)) /, "")
    .trimEnd();
  if (RUNNER.test(lead) || !(CLAUSE_START.test(lead) || isAmong(LEADS, lead.slice(lead.lastIndexOf(" ") + 1))))
    return false;
  if (!command.includes(" ") && !/\b(?:run|rerun|execute):?$/i.test(lead)) return false;
  if (quote) return /^["'”’]/.test(after);
  const next = /^ +([a-z]+)(?:[,.:;!?]?(?:\s|$))/i.exec(after)?.[1] ?? "";
  return ends || /^(?:(?:\)?[,.;!?]+|\))(?:\s|$)| [(—])/.test(after) || isAmong(FOLLOWS, next);
}

/** "rm -r build and keep src" is a sentence. As a command it would remove `src`. */
function holdsProse(command: string): boolean {
  const [, ...words] = command.replace(/"[^"]*"|'[^']*'/g, "_").split(/\s+/);
  return words.some((word) => isAmong(FOLLOWS, word) || /^not$|\w[,.!?]$/i.test(word));
}

function isAmong(words: string, word: string): boolean {
  return isNamed(words, word.toLowerCase());
}
