/** JSON as a tool will see it, including what `JSON.parse` hides. */
export type Json = null | boolean | number | string | SpeltNumber | Flaw | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

/**
 * A number whose spelling a JavaScript number would lose: `5.0`, `5e0`, `1e999`, or more digits than a double holds.
 * It follows that a plain `number` with an integer value was spelt as an integer, and is exact.
 */
export class SpeltNumber {
  readonly value: number;

  constructor(readonly text: string) {
    this.value = Number(text);
  }
}

/** Stands where a value has no single reading, so that the rest of its message can still be answered. */
export class Flaw {
  constructor(readonly problem: string) {}
}

// Inherits nothing, so `toString` is absent and `__proto__` is an ordinary key. Objects made by
// `Object.create(null)` would do the same, but V8 keeps those in its slow dictionary form.
function Bare(): void {}
Bare.prototype = Object.create(null);
const BareObject = Bare as unknown as new () => JsonObject;

export function newObject(): JsonObject {
  return new BareObject();
}

export function isObject(value: unknown): value is JsonObject {
  if (value instanceof BareObject) return true;
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function numberValue(value: unknown): number | undefined {
  if (typeof value === "number") return value;
  return value instanceof SpeltNumber ? value.value : undefined;
}

export function findFlaw(value: Json | undefined): Flaw | undefined {
  if (value instanceof Flaw) return value;
  if (!Array.isArray(value) && !isObject(value)) return undefined;
  for (const member of Object.values(value)) {
    const flaw = findFlaw(member);
    if (flaw) return flaw;
  }
  return undefined;
}

/** A list or an object takes the memory of this many plain values, each of which takes up to this many bytes. */
export const CONTAINER_WEIGHT = 5;
export const BYTES_PER_WEIGHT = 48;

/** How many values there are at any depth, with lists and objects counted for more. */
export function weightOf(value: Json): number {
  if (!Array.isArray(value) && !isObject(value)) return 1;
  return Object.values(value).reduce((sum: number, member) => sum + weightOf(member), CONTAINER_WEIGHT);
}

/** Every string and number in a value at any depth, keys included, as text. */
export function textsIn(value: Json | undefined, found: string[] = []): string[] {
  if (typeof value === "string") found.push(value);
  else if (Array.isArray(value)) for (const item of value) textsIn(item, found);
  else if (isObject(value)) {
    for (const key in value) {
      found.push(key);
      textsIn(value[key], found);
    }
  } else if (typeof value === "number") found.push(String(value));
  else if (value instanceof SpeltNumber) found.push(value.text);
  return found;
}

/** Null, no text, an object without keys, or a list of nothing else. */
export function isEmpty(value: Json): boolean {
  if (Array.isArray(value)) return value.every(isEmpty);
  return value === null || value === "" || (isObject(value) && Object.keys(value).length === 0);
}
