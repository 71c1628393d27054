import type { Argument, Card } from "./card.ts";

export interface Screen {
  readonly columns: number;
  readonly rows: number;
  /** Makes a row stand out. */
  readonly stress: (row: string) => string;
}

/** Starts each row that continues a line, so that a value cannot pad itself into looking like a line of its own. */
const GUTTER = "    | ";
const NARROWEST = 20;
/** The prompt may wrap. */
const PROMPT_ROWS = 2;
/** No character before the Hangul Jamo block takes two cells. */
const FIRST_WIDE = "\u1100";

/** The whole call. */
export function inFull(card: Card, screen: Screen): string[] {
  const wrap = (line: string): string[] => wrapped(line, screen);
  return [
    ...wrap(card.title),
    ...card.arguments.flatMap((argument) => wrap(lineOf(argument)).map((row) => marked(row, argument, screen))),
    ...card.reasons.flatMap(wrap),
    ...wrap(`Tool ${card.tool} in session ${card.session}, until ${card.expiresAt}`),
    ...wrap(`Id ${card.id}`),
  ];
}

/** The whole call, and if its top would scroll away before the prompt, an outline that does fit. */
export function beforePrompt(card: Card, screen: Screen): string[] {
  const rows = inFull(card, screen);
  return rows.length + PROMPT_ROWS <= screen.rows ? rows : [...rows, "", ...outline(card, rows.length, screen)];
}

function outline(card: Card, length: number, screen: Screen): string[] {
  const notice = `This call does not fit on the screen: scroll up to read all ${length} lines. In short:`;
  const head = [...wrapped(notice, screen).map(screen.stress), clipped(`Run ${card.tool}`, screen)];
  const reason = card.reasons.slice(0, 1).map((line) => clipped(line, screen));
  const tally = (left: readonly Argument[]): string[] => {
    const doubted = left.filter((argument) => argument.doubted).length;
    return wrapped(`  and ${left.length} more arguments, ${doubted} with no trusted source`, screen).map(screen.stress);
  };
  const room = Math.max(0, screen.rows - PROMPT_ROWS - head.length - reason.length - tally(card.arguments).length);
  const ranked = card.arguments.toSorted((a, b) => Number(b.doubted) - Number(a.doubted));
  const kept = ranked.slice(0, room).map((argument) => marked(clipped(lineOf(argument), screen), argument, screen));
  return [...head, ...kept, ...(ranked.length > room ? tally(ranked.slice(room)) : []), ...reason];
}

function lineOf({ name, value, doubted }: Argument): string {
  return `  ${name}${doubted ? " [no trusted source]" : ""}: ${value}`;
}

function marked(row: string, { doubted }: Argument, screen: Screen): string {
  return doubted ? screen.stress(row) : row;
}

/** One row, which says how much it leaves out. */
function clipped(line: string, screen: Screen): string {
  if (wrapped(line, screen).length === 1) return line;
  const note = (count: number): string => `... (${count} more)`;
  const [start = ""] = wrapped(line, screen, note(line.length).length);
  return start + note(line.length - start.length);
}

/** Counts every character that might be wide as wide: a row may come out short, but the terminal never breaks it. */
function wrapped(line: string, { columns }: Screen, spare = 0): string[] {
  const width = Math.max(columns, NARROWEST) - spare;
  const rows: string[] = [];
  let row = "";
  let used = 0;
  for (const character of line) {
    const cells = character < FIRST_WIDE ? 1 : 2;
    if (used + cells > width) {
      const word = lastWord(row, width);
      rows.push(row.slice(0, row.length - word.length));
      row = GUTTER + word;
      used = row.length;
    }
    row += character;
    used += cells;
  }
  return [...rows, row];
}

/** The unfinished word at the end of a row, if it is short and plain enough to move to the next. */
function lastWord(row: string, width: number): string {
  const word = row.slice(row.lastIndexOf(" ") + 1);
  return word.length < width / 3 && /^[!-~]*$/.test(word) ? word : "";
}
