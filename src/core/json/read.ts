import { isAscii, isUtf8 } from "node:buffer";
import { LIMITS } from "../limits.ts";
import { type KnownKey, put, roots } from "./keys.ts";
import { plainBytesIn } from "./plain.ts";
import { CONTAINER_WEIGHT, Flaw, findFlaw, type Json, type JsonObject, newObject, SpeltNumber } from "./value.ts";

export class JsonError extends Error {}

const DUPLICATE_KEY = new Flaw("an object has a duplicate key");
const TOO_DEEP = new Flaw(`values are nested deeper than ${LIMITS.nesting} levels`);
export const TOO_MANY_VALUES = new Flaw(`there are more than the limit of ${LIMITS.valuesPerMessage} values`);
/** Past this many keys an object is a hash table, where each key costs as much as a list. */
const LIGHT_KEYS = 100;

const QUOTE = 0x22;
const COMMA = 0x2c;
const MINUS = 0x2d;
const ZERO = 0x30;
const NINE = 0x39;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const END = -1;

/** A double keeps any decimal of this many digits. */
const EXACT_DIGITS = 15;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

const FAR_INDEX = 2 ** 30;

/** V8 takes a key such as "1000" for an index, and makes room for all below it, unless it has once seen a far one. */
function keepSparse(object: JsonObject): void {
  if (FAR_INDEX in object) return;
  object[FAR_INDEX] = null;
  delete object[FAR_INDEX];
}

/**
 * Reads strict JSON in one pass over UTF-8 bytes. Unlike `JSON.parse` it keeps the spelling of numbers, notices
 * duplicate keys, bounds nesting and size, and gives the same answer on every runtime.
 */
export class JsonReader {
  /** Whether the last value read holds a `Flaw`. */
  flawed = false;
  /** How many values it holds, as the limit counts them. */
  weight = 0;
  /** The same bytes, one character each, so that an ASCII string is a slice and needs no decoding. */
  private readonly text: string;
  private readonly view: DataView;
  private at = 0;
  private end = 0;

  constructor(readonly bytes: Buffer) {
    this.text = bytes.toString("latin1");
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Reads the one value between two offsets, or throws a `JsonError`. */
  read(start = 0, end = this.bytes.length): Json {
    this.at = start;
    this.end = end;
    this.flawed = false;
    this.weight = 0;
    const value = this.value(1, roots.message);
    if (value instanceof Flaw) throw new JsonError(value.problem);
    if (this.peek() !== END || this.at > end) this.fail("text follows the value");
    return value;
  }

  private fail(problem: string): never {
    throw new JsonError(this.at >= this.end ? "the text ends too early" : problem);
  }

  private flaw(flaw: Flaw): Flaw {
    this.flawed = true;
    return flaw;
  }

  /** Skips white space and returns the next byte. */
  private peek(): number {
    for (; this.at < this.end; this.at++) {
      const byte = this.bytes[this.at] as number;
      if (byte > 0x20 || (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) return byte;
    }
    return END;
  }

  private take(byte: number): boolean {
    const isNext = this.at < this.end && this.bytes[this.at] === byte;
    if (!isNext && this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  /** `under` is the key that the value belongs to. */
  private value(depth: number, under: KnownKey): Json {
    const byte = this.peek();
    this.weight++;
    if (byte === QUOTE) return this.string();
    if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      if (depth > LIMITS.nesting) return this.skipNested(0, TOO_DEEP);
      return byte === OPEN_OBJECT ? this.object(depth, under) : this.list(depth, under);
    }
    if (byte === MINUS || (byte >= ZERO && byte <= NINE)) return this.number();
    if (byte === 0x74) return this.literal("true", true);
    if (byte === 0x66) return this.literal("false", false);
    return this.literal("null", null);
  }

  private literal(word: string, value: Json): Json {
    if (!this.text.startsWith(word, this.at)) this.fail("expected a value");
    this.at += word.length;
    return value;
  }

  private object(depth: number, under: KnownKey): JsonObject | Flaw {
    const before = this.weight;
    this.weight += CONTAINER_WEIGHT - 1;
    const object = newObject();
    let known: KnownKey | undefined = under.inside;
    for (let position = 0; ; position++) {
      const lead = this.at;
      if (lead < this.end && this.bytes[lead] === CLOSE_OBJECT) break;
      if (this.weight >= LIMITS.valuesPerMessage) return this.abandon(before, position);
      if (position >= LIGHT_KEYS) this.weight += CONTAINER_WEIGHT - 1;
      const next: KnownKey | undefined = known?.follower(this.view, lead, this.end);
      if (next) {
        this.at = lead + next.length;
        put(object, next.name, this.value(depth + 1, next));
      } else if (!this.member(object, depth, position, known)) break;
      known = next;
    }
    this.at++;
    return object;
  }

  /** Reads a member from the brace or comma before it. False, at the closing brace, if there is none. */
  private member(object: JsonObject, depth: number, position: number, after: KnownKey | undefined): boolean {
    const lead = this.at;
    if (position === 0) this.at++;
    if (this.peek() === CLOSE_OBJECT) return false;
    if (position > 0 && !this.take(COMMA)) this.fail("expected a comma or a closing brace");
    if (this.peek() !== QUOTE) this.fail("expected a key in double quotes");
    const name = this.string();
    if (!this.take(COLON)) this.fail("expected a colon after a key");
    this.peek();
    const isDuplicate = name in object;
    if (name.charCodeAt(0) >= ZERO && name.charCodeAt(0) <= NINE) keepSparse(object);
    else if (!isDuplicate) after?.learn(name, this.view, lead, this.at);
    const value = this.value(depth + 1, roots.unknown);
    object[name] = isDuplicate ? this.flaw(DUPLICATE_KEY) : value;
    return true;
  }

  private list(depth: number, under: KnownKey): Json[] | Flaw {
    const before = this.weight;
    this.weight += CONTAINER_WEIGHT - 1;
    const list: Json[] = [];
    this.at++;
    if (this.take(CLOSE_LIST)) return list;
    do {
      if (this.weight >= LIMITS.valuesPerMessage) return this.abandon(before, 1);
      list.push(this.value(depth + 1, under));
    } while (this.take(COMMA));
    if (!this.take(CLOSE_LIST)) this.fail("expected a comma or a closing bracket");
    return list;
  }

  /** Drops the list or object being read. That makes room for the rest of the message, such as its id. */
  private abandon(weightBefore: number, position: number): Flaw {
    this.weight = weightBefore;
    return this.skipNested(Math.min(position, 1), TOO_MANY_VALUES);
  }

  /** Finds the end of a list or object without recursion and without building it. */
  private skipNested(alreadyOpen: number, flaw: Flaw): Flaw {
    let open = alreadyOpen;
    do {
      const byte = this.peek();
      if (byte === END) this.fail("expected a closing bracket");
      if (byte === QUOTE) this.string();
      else this.at++;
      if (byte === OPEN_LIST || byte === OPEN_OBJECT) open++;
      if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) open--;
    } while (open > 0);
    return this.flaw(flaw);
  }

  private string(): string {
    const { view, end } = this;
    const start = this.at;
    let at = start + 1;
    let plain = 4;
    while (at + 4 <= end) {
      plain = plainBytesIn(view.getInt32(at, true));
      if (plain < 4) break;
      at += 4;
    }
    if (plain < 4) at += plain;
    else while (at < end && plainBytesIn(this.bytes[at] as number) > 0) at++;
    if (at === end || this.bytes[at] !== QUOTE) return this.encodedString(start, at);
    this.at = at + 1;
    return this.text.slice(start + 1, at);
  }

  /** A string with escapes or more than ASCII. A lone string is one thing that `JSON.parse` reads alike everywhere. */
  private encodedString(start: number, from: number): string {
    const { text, end } = this;
    let at = text.indexOf('"', from);
    while (at >= 0 && at < end && this.isEscaped(at)) at = text.indexOf('"', at + 1);
    this.at = at < 0 ? end : at;
    if (this.at >= end) this.fail("expected a closing quote");
    const bytes = this.bytes.subarray(start, at + 1);
    const ascii = isAscii(bytes);
    if (!ascii && !isUtf8(bytes)) this.fail("a string is not valid UTF-8");
    try {
      const value: string = JSON.parse(ascii ? text.slice(start, at + 1) : bytes.toString());
      this.at++;
      return value;
    } catch {
      return this.fail("a string holds a bad escape or a raw control character");
    }
  }

  private isEscaped(at: number): boolean {
    let backslashes = 0;
    while (this.bytes[at - 1 - backslashes] === BACKSLASH) backslashes++;
    return backslashes % 2 === 1;
  }

  private number(): number | SpeltNumber {
    const { bytes, end } = this;
    const start = this.at;
    let at = start;
    let whole = 0;
    for (; at < end && (bytes[at] as number) >= ZERO && (bytes[at] as number) <= NINE; at++) {
      whole = whole * 10 + ((bytes[at] as number) - ZERO);
    }
    const closed = bytes[at] === COMMA || bytes[at] === CLOSE_OBJECT;
    if (closed && bytes[start] !== ZERO && at - start <= EXACT_DIGITS) {
      this.at = at;
      return whole;
    }

    NUMBER.lastIndex = start;
    if (!NUMBER.test(this.text)) this.fail("expected a digit");
    this.at = NUMBER.lastIndex;
    const text = this.text.slice(start, this.at);
    const value = Number(text);
    const exact = Number.isInteger(value)
      ? Number.isSafeInteger(value) && !/[.eE]/.test(text)
      : Number.isFinite(value) && (text.length <= EXACT_DIGITS || String(value) === text);
    if (exact) return value;
    this.weight++;
    return new SpeltNumber(text);
  }
}

/** Reads one whole document, and throws a `JsonError` for a flaw too. */
export function parseJson(source: string | Buffer): Json {
  if (typeof source === "string" && !source.isWellFormed()) throw new JsonError("the text holds half a character");
  const reader = new JsonReader(typeof source === "string" ? Buffer.from(source) : source);
  const value = reader.read();
  if (reader.flawed) throw new JsonError(findFlaw(value)?.problem);
  return value;
}
