import type { Json, JsonObject } from "./value.ts";

const QUOTE = '"';
const LONGEST_REMEMBERED = 32;
const MOST_REMEMBERED = 4096;

/**
 * An object key that has been read before. Messages repeat their keys in the same order, so the reader first compares
 * the bytes with the key that came next last time. A hit costs no copy and no hashing, and gives V8 a string under
 * which it already knows how to store. A miss only costs time.
 */
export class Key {
  /** What followed this key in its object, and what came first in the object under it. */
  next: Key = this;
  first: Key = this;
  /** The key's bytes with its closing quote, four to a number, and which bits of the last number count. */
  private readonly words: number[] = [];
  private readonly lastBits: number;

  constructor(readonly name: string) {
    const bytes = Buffer.from(`${name}${QUOTE}\0\0\0`, "latin1");
    for (let at = 0; at <= name.length; at += 4) this.words.push(bytes.readInt32LE(at));
    this.lastBits = (-1 >>> (24 - 8 * (name.length % 4))) | 0;
  }

  standsAt(view: DataView, start: number, end: number): boolean {
    const { words } = this;
    const last = words.length - 1;
    if (start + 4 * words.length > end) return false;
    for (let at = 0; at < last; at++) if (view.getInt32(start + 4 * at, true) !== words[at]) return false;
    return (view.getInt32(start + 4 * last, true) & this.lastBits) === words[last];
  }
}

const known = new Map<string, Key>();

/** Stands in for the keys that are not remembered, and for the top of a message. */
export const ANY_KEY = new Key("");

/** `name` must be spelt in plain ASCII, without escapes. */
export function keyNamed(name: string): Key | undefined {
  const key = known.get(name);
  if (key || name.length > LONGEST_REMEMBERED || known.size >= MOST_REMEMBERED) return key;
  // Passing through an object gives the engine's own copy of the name, which holds on to none of the input.
  const added = new Key(Object.keys({ [name]: 0 })[0] as string);
  known.set(added.name, added);
  return added;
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
