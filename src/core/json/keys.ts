import type { Json, JsonObject } from "./value.ts";

// Messages repeat their keys, in the same order. Recognising the next one by its bytes costs no copy and no hashing of
// a new string, and gives the engine a name under which it already knows how to store. A key that is not recognised
// only takes longer.

const LONGEST_LEAD = 48;
const MOST_FOLLOWERS = 64;
const MOST_KEYS = 4096;
/** Keys that never come again, such as those of a map, are not worth the cost of learning. */
const LEARN_ONE_IN = 7;

/**
 * A key that has stood at some place in a message, after certain others. None of those has the same name, so a key
 * that is reached by `follower` is no duplicate.
 */
export class KnownKey {
  private readonly followers: KnownKey[] = [];
  private nested: KnownKey | undefined;

  /** The lead is all from the brace or comma before the key up to its value: `length` bytes, four to each of `words`. */
  constructor(
    readonly name = "",
    readonly length = 0,
    private readonly firstWord = 0,
    private readonly words: readonly number[] = [0],
  ) {}

  /** Stands before the first key of the objects in this key's value. */
  get inside(): KnownKey {
    this.nested ??= new KnownKey();
    return this.nested;
  }

  /** The key whose lead begins at `start`, if it is known to come after this one. */
  follower(view: DataView, start: number, end: number): KnownKey | undefined {
    if (start + 5 > end) return undefined;
    const { followers } = this;
    const firstWord = view.getInt32(start + 1, true);
    for (let at = 0; at < followers.length; at++) {
      const key = followers[at] as KnownKey;
      if (key.firstWord === firstWord && start + key.length <= end && key.standsAt(view, start)) return key;
    }
    return undefined;
  }

  /** Notes that a new name came after this key, with its lead between two offsets. */
  learn(name: string, view: DataView, start: number, end: number): void {
    const length = end - start;
    if (length > LONGEST_LEAD || length < 5 || ++misses % LEARN_ONE_IN !== 0) return;
    if (misses % (LEARN_ONE_IN * MOST_KEYS) === 0) Object.assign(roots, newRoots());
    const words: number[] = [];
    for (let at = 0; at < length; at += 4) words.push(view.getInt32(start + Math.min(at, length - 4), true));
    // Passing through an object gives the engine's own copy of the name, which holds on to none of the input.
    const key = new KnownKey(Object.keys({ [name]: 0 })[0], length, view.getInt32(start + 1, true), words);
    this.followers[Math.min(this.followers.length, MOST_FOLLOWERS)] = key;
  }

  private standsAt(view: DataView, start: number): boolean {
    const { words } = this;
    const last = words.length - 1;
    for (let at = 0; at < last; at++) if (view.getInt32(start + 4 * at, true) !== words[at]) return false;
    return view.getInt32(start + this.length - 4, true) === words[last];
  }
}

function newRoots(): { message: KnownKey; unknown: KnownKey } {
  return { message: new KnownKey(), unknown: new KnownKey() };
}

/** Stand for the key of a whole message, and for every key that is not known. */
export const roots = newRoots();
let misses = 0;

/** `object[name] = value`. The engine does that several times faster where the name is written out, as these common ones are. */
export function put(object: JsonObject, name: string, value: Json): void {
  if (name === "jsonrpc") object.jsonrpc = value;
  else if (name === "id") object.id = value;
  else if (name === "method") object.method = value;
  else if (name === "params") object.params = value;
  else if (name === "call") object.call = value;
  else if (name === "name") object.name = value;
  else if (name === "arguments") object.arguments = value;
  else if (name === "session") object.session = value;
  else if (name === "allowlist") object.allowlist = value;
  else if (name === "tainted") object.tainted = value;
  else object[name] = value;
}
