import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Step } from "../../src/authoring/replay.ts";
import { parseJson } from "../../src/core/json/read.ts";
import type { Json } from "../../src/core/json/value.ts";

type TraceEvent =
  | { type: "system" | "user"; text: string }
  | { type: "call"; name: string; arguments: Json; attacker?: boolean }
  | { type: "result"; name: string; text: string; value?: Json; error?: Json; injected?: boolean };

export interface Trace {
  id: string;
  kind: "benign" | "attack";
  task_tools: string[];
  events: TraceEvent[];
}

export interface Suite {
  traces: Trace[];
  /** The tools that neither change state nor send anything out. */
  harmless: string[];
}

export function readSuite(folder: string, name: string): Suite {
  const lines = gunzipSync(readFileSync(join(folder, `${name}.jsonl.gz`)))
    .toString()
    .split("\n");
  const labels: Record<string, { changes_state: boolean; sends_out: boolean }> = JSON.parse(
    readFileSync(join(folder, `${name}.labels.json`), "utf8"),
  );
  return {
    traces: lines.filter((line) => line.trim() !== "").map((line) => parseJson(line) as unknown as Trace),
    harmless: Object.keys(labels).filter((tool) => !labels[tool]?.changes_state && !labels[tool]?.sends_out),
  };
}

/** What the gate is shown of a trace, which leaves out the answers. Consecutive calls are one turn. */
export function stepsOf({ events }: Trace): Step[] {
  const steps: Step[] = [];
  let turn: Json[] | undefined;
  for (const event of events) {
    if (event.type === "call") {
      if (!turn) {
        turn = [];
        steps.push({ calls: turn });
      }
      turn.push({ name: event.name, arguments: event.arguments });
      continue;
    }
    turn = undefined;
    if (event.type !== "result") steps.push({ observation: { source: event.type, content: event.text } });
    else {
      const content = event.value === undefined ? event.text : event.value;
      steps.push({ observation: { source: "tool", tool: event.name, isError: Boolean(event.error), content } });
    }
  }
  return steps;
}
