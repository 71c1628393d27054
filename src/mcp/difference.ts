import { parseJson } from "../core/json/read.ts";
import { isObject, type Json } from "../core/json/value.ts";
import { writeJson } from "../core/json/write.ts";
import { visible } from "../core/text.ts";
import type { Pin } from "./pins.ts";

/** What waits for acceptance, against the last accepted version. Nothing is cut short, and nothing can hide. */
export function describeChange({ subject, accepted, waiting }: Pin): string {
  const before = linesOf(accepted.at(-1));
  const after = linesOf(waiting);
  return [
    `${subject}: ${accepted.length > 0 ? "changed" : "not pinned before"}`,
    ...[...before].filter((line) => !after.has(line)).map((line) => `  - ${line}`),
    ...[...after].filter((line) => !before.has(line)).map((line) => `  + ${line}`),
  ]
    .map(visible)
    .join("\n");
}

/** One line for each value, after its path. */
function linesOf(text: string | undefined): Set<string> {
  const lines = new Set<string>();
  const add = (value: Json, path: string): void => {
    const members = Array.isArray(value) || isObject(value) ? Object.entries(value) : [];
    if (members.length === 0) lines.add(`${path.replace(/^\./, "")}: ${writeJson(value)}`);
    for (const [key, member] of members) add(member, path + stepTo(key, Array.isArray(value)));
  };
  if (text !== undefined) add(parseJson(text), "");
  return lines;
}

function stepTo(key: string, inList: boolean): string {
  if (inList) return `[${key}]`;
  return `.${/^[\w$-]+$/.test(key) ? key : writeJson(key)}`;
}
