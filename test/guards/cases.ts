import { readFileSync } from "node:fs";

/** The model-labelled rows of cases.jsonl for one guard: `{value, expect: "allow" | "stop", why}`. */
export function casesFor(guard) {
  const rows = readFileSync(new URL("cases.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n");
  return rows.map((row) => JSON.parse(row)).filter((row) => row.guard === guard);
}

/** What becomes of a guard's answer under `otherwise: ask`. */
export function outcome(objection) {
  if (!objection) return "allow";
  return objection.wellFormed ? "ask" : "deny";
}
