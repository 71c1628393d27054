import { Flaw, type Json, type JsonObject, SpeltNumber } from "./value.ts";

/** JSON text in which numbers keep their spelling. Members that are undefined are left out. */
export function writeJson(value: Json): string {
  return write(value, Object.keys);
}

/** As `writeJson`, with keys sorted: two values give the same text exactly when a tool would see the same thing. */
export function canonicalJson(value: Json): string {
  return write(value, sortedKeys);
}

// Not localeCompare: the order must be the same on every machine.
function sortedKeys(object: JsonObject): string[] {
  return Object.keys(object).sort();
}

function write(value: Json, keysOf: (object: JsonObject) => string[]): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (value instanceof SpeltNumber) return value.text;
  if (value instanceof Flaw) throw new Error(`cannot write JSON: ${value.problem}`);
  if (Array.isArray(value)) return `[${value.map((item) => write(item, keysOf)).join(",")}]`;
  let members = "";
  for (const key of keysOf(value)) {
    const member = value[key];
    if (member !== undefined) members += `${members === "" ? "" : ","}${JSON.stringify(key)}:${write(member, keysOf)}`;
  }
  return `{${members}}`;
}
