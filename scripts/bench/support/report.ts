/** Three significant digits, or all the digits of a whole part that has more. */
export function figure(value: number): string {
  return Math.abs(value) >= 100 ? Math.round(value).toLocaleString("en-US") : value.toPrecision(3);
}

export function times(ratio: number): string {
  return `${figure(ratio)}×`;
}

/** Prints aligned columns: the first to the left and the others to the right. */
export function table(head: readonly string[], rows: readonly (readonly (string | number)[])[]): void {
  const cells = [head, ...rows].map((row) => row.map((cell) => (typeof cell === "number" ? figure(cell) : cell)));
  const width = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const lines = cells.map((row) =>
    row.map((cell, at) => (at === 0 ? cell.padEnd(width(at)) : cell.padStart(width(at)))),
  );
  console.log(`${lines.map((line) => line.join("  ").trimEnd()).join("\n")}\n`);
}

/** Two cells for a table: the goal, and whether the value meets it. */
export function goal(value: number, relation: "≥" | "≤" | "<", target: number, unit: string): [string, string] {
  const met = { "≥": value >= target, "≤": value <= target, "<": value < target }[relation];
  return [`${relation} ${target}${unit}`, met ? "met" : "MISSED"];
}

/** Cells for the times of an input and of one ten times its size. Quadratic would be 100×; 15× leaves room for noise. */
export function linear(time: number, timeOfTenfold: number): string[] {
  return [times(timeOfTenfold / time), ...goal(timeOfTenfold / time, "≤", 15, "×")];
}

/** A row of a table of goals. */
export function goalRow(name: string, ...claim: Parameters<typeof goal>): string[] {
  const [value, , , unit] = claim;
  return [name, `${figure(value)}${unit}`, ...goal(...claim)];
}

export function goals(rows: readonly string[][]): void {
  table(["", "result", "goal"], rows);
}
