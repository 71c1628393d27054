import { Flaw, type Json, SpeltNumber } from "./value.ts";

/** JSON text in which numbers keep their spelling. Members that are undefined are left out. */
export function writeJson(value: Json): string {
  return write(value, false);
}

/** As `writeJson`, with keys sorted: two values give the same text exactly when a tool would see the same thing. */
export function canonicalJson(value: Json): string {
  return write(value, true);
}

const MAY_NEED_ESCAPE = /[^ !#-[\]-~]/;

/** A string as JSON. Most need no escape, and finding that out is several times quicker than `JSON.stringify`. */
export function quoted(text: string): string {
  return MAY_NEED_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`;
}

function write(value: Json, sorted: boolean): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value !== "object" || value === null) return `${value}`;
  if (value instanceof SpeltNumber) return value.text;
  if (value instanceof Flaw) throw new Error(`cannot write JSON: ${value.problem}`);
  if (Array.isArray(value)) return `[${value.map((item) => write(item, sorted)).join(",")}]`;
  const keys = Object.keys(value);
  let members = "";
  for (const key of sorted ? keys.sort() : keys) {
    const member = value[key];
    if (member !== undefined) members += `${members === "" ? "" : ","}${quoted(key)}:${write(member, sorted)}`;
  }
  return `{${members}}`;
}
