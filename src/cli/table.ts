import { styleText } from "node:util";
import type { Verdict } from "../core/decision.ts";
import { visible } from "../core/text.ts";

type Style = "green" | "yellow" | "red" | "bold" | "dim";
export type Cell = string | { readonly text: string; readonly style: Style };

export const VERDICT_STYLE = { allow: "green", ask: "yellow", deny: "red" } as const satisfies Record<Verdict, Style>;

/** One long cell pushes its own row out, and not the whole table. */
const WIDEST_COLUMN = 64;

/** Text for stdout, with nothing in it that a terminal would obey, and coloured only on one. */
export function styled(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, visible(text)) : visible(text);
}

/** Aligned lines, each indented by two blanks. Cells may hold anybody's text. */
export function table(heading: readonly string[], rows: readonly (readonly Cell[])[]): string[] {
  const all = [heading.map((text): Cell => ({ text, style: "dim" })), ...rows];
  const widthOf = (cell: Cell = ""): number => visible(typeof cell === "string" ? cell : cell.text).length;
  const widths = heading.map((_, column) =>
    all
      .map((row) => widthOf(row[column]))
      .reduce((most, width) => (width > WIDEST_COLUMN ? most : Math.max(most, width))),
  );
  const padded = (cell: Cell, column: number): string =>
    (typeof cell === "string" ? visible(cell) : styled(cell.style, cell.text)) +
    " ".repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)));
  return all.map((row) => `  ${row.map(padded).join("  ")}`.trimEnd());
}
