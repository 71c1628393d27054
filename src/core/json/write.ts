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

/** Whether a string is printable ASCII that JSON writes as it is. */
export function isPlainText(text: string): boolean {
  return !MAY_NEED_ESCAPE.test(text);
}

/** A string as JSON. Most need no escape, and finding that out is several times quicker than `JSON.stringify`. */
export function quoted(text: string): string {
  return isPlainText(text) ? `"${text}"` : JSON.stringify(text);
}

function write(value: Json, sorted: boolean): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value !== "object" || value === null) return `${value}`;
  if (value instanceof SpeltNumber) return value.text;
  if (value instanceof Flaw) throw new Error(`cannot write JSON: ${value.problem}`);
  if (Array.isArray(value)) return `[${value.map((item) => write(item, sorted)).join(",")}]`;
  const keys = Object.keys(value);
  let text = "";
  for (const { key, first, later } of sorted ? sortedLayout(keys) : keys.map(placeOf)) {
    const member = value[key];
    if (member !== undefined) text += (text === "" ? first : later) + write(member, sorted);
  }
  return text === "" ? "{}" : `${text}}`;
}

/** A key, with the text that goes before its value. */
interface Place {
  readonly key: string;
  readonly first: string;
  readonly later: string;
}

function placeOf(key: string): Place {
  const label = quoted(key);
  return { key, first: `{${label}:`, later: `,${label}:` };
}

/** By first key. A tool's calls mostly have the same keys, and sorting and quoting them is half the work of writing one. */
const layouts = new Map<string | undefined, { keys: string[]; places: Place[] }[]>();
const MOST_LAYOUTS = 256;
const MOST_ALIKE = 8;
const LONGEST_REMEMBERED = 512;

/** In the order of UTF-16 code units, which is the same on every machine. */
function sortedLayout(keys: string[]): Place[] {
  const alike = layouts.get(keys[0]) ?? [];
  for (const layout of alike) {
    if (layout.keys.length === keys.length && layout.keys.every((key, at) => key === keys[at])) return layout.places;
  }
  const places = keys.toSorted().map(placeOf);
  if (layouts.size >= MOST_LAYOUTS) layouts.clear();
  if (keys.join().length <= LONGEST_REMEMBERED)
    layouts.set(keys[0], [{ keys, places }, ...alike.slice(0, MOST_ALIKE - 1)]);
  return places;
}
