// Equality as JSON Schema has it: numbers by value, objects in any order.
import { numberValue } from "../json/value.ts";
import { isKeywords } from "./document.ts";

/** V8 hashes a longer string by its length alone, which would make a set of them quadratic. */
const LONGEST_HASHED = 16_000;

function spell(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spell).join()}]`;
  if (!isKeywords(value)) return String(numberValue(value) ?? JSON.stringify(value));
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${spell(value[key])}`).join()}}`;
}

function fingerprint(value: unknown): string {
  const text = spell(value);
  if (text.length <= LONGEST_HASHED) return text;
  return `#${process.getBuiltinModule("node:crypto").createHash("sha256").update(text).digest("base64")}`;
}

export function allDiffer(values: unknown[]): boolean {
  return new Set(values.map(fingerprint)).size === values.length;
}

function isNested(value: unknown): boolean {
  return Array.isArray(value) || isKeywords(value);
}

export function memberOf(values: unknown[]): (value: unknown) => boolean {
  const members = new Set(values);
  const nested = values.filter(isNested).map(fingerprint);
  return (value) =>
    members.has(numberValue(value) ?? value) ||
    (nested.length > 0 && isNested(value) && nested.includes(fingerprint(value)));
}
