import type { Json, JsonObject } from "./value.ts";

// Messages repeat their keys. Recognising one by its bytes costs no copy and no hashing of a new string, and gives the
// engine a name under which it already knows how to store. A key that is not recognised only takes longer.

const LONGEST_REMEMBERED = 32;

interface Key {
  readonly name: string;
  /** Its bytes with the closing quote, four to a number, and which bits of the last number count. */
  readonly words: readonly number[];
  readonly lastBits: number;
}

const known: (Key | undefined)[] = new Array(1024).fill(undefined);
let clashes = 0;

/** By the first four bytes. The position in its object tells `start_day` from a `start_time` beside it. */
function slotOf(view: DataView, start: number, position: number): number {
  return Math.imul(view.getInt32(start, true) + position, 0x9e3779b1) >>> 22;
}

/** The name of the key whose text begins at `start`, if it is a known one. */
export function knownKeyAt(view: DataView, start: number, end: number, position: number): string | undefined {
  const key = start + 4 <= end ? known[slotOf(view, start, position)] : undefined;
  if (!key || start + 4 * key.words.length > end) return undefined;
  const last = key.words.length - 1;
  for (let at = 0; at < last; at++) if (view.getInt32(start + 4 * at, true) !== key.words[at]) return undefined;
  return (view.getInt32(start + 4 * last, true) & key.lastBits) === key.words[last] ? key.name : undefined;
}

/** `name` must stand at `start` in plain ASCII, without escapes. */
export function rememberKey(name: string, view: DataView, start: number, position: number): void {
  if (name.length > LONGEST_REMEMBERED || start + name.length + 4 > view.byteLength) return;
  const slot = slotOf(view, start, position);
  // Two keys that share a slot would otherwise replace each other at every turn.
  if (known[slot] && ++clashes % 16 !== 0) return;
  const lastBits = (-1 >>> (24 - 8 * (name.length % 4))) | 0;
  const words: number[] = [];
  for (let at = 0; at <= name.length; at += 4) {
    words.push(view.getInt32(start + at, true) & (at + 4 > name.length ? lastBits : -1));
  }
  // Passing through an object gives the engine's own copy of the name, which holds on to none of the input.
  known[slot] = { name: Object.keys({ [name]: 0 })[0] as string, words, lastBits };
}

/** `object[name] = value`. The engine does that several times faster where the name is written out, as these common ones are. */
export function put(object: JsonObject, name: string, value: Json): void {
  if (name === "jsonrpc") object.jsonrpc = value;
  else if (name === "id") object.id = value;
  else if (name === "method") object.method = value;
  else if (name === "params") object.params = value;
  else if (name === "call") object.call = value;
  else if (name === "name") object.name = value;
  else if (name === "arguments") object.arguments = value;
  else object[name] = value;
}
