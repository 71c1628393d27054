// JSON as CEL values. Objects become maps, because the evaluator tells types apart by a value's `constructor`.
import { isObject, type Json, numberValue, SpeltNumber } from "../../json/value.ts";
import { type Meter, PRICE } from "./meter.ts";

/** An integer that a double would round, and that 64 bits may hold. */
const LONG_INTEGER = /^-?\d{16,20}$/;

/** The members named by `keys`, or all. Numbers are doubles, whatever their spelling, but for those in `integers`. */
export function celObject(
  meter: Meter,
  object: Readonly<Record<string, Json>>,
  keys?: Iterable<string>,
  integers?: ReadonlySet<string>,
): Map<string, unknown> {
  const map = new Map<string, unknown>();
  for (const key of keys ?? Object.keys(object)) {
    if (!Object.hasOwn(object, key)) continue;
    const value = celValue(meter, object[key] as Json);
    map.set(key, integers?.has(key) && Number.isInteger(value) ? BigInt(value as number) : value);
  }
  return map;
}

function celValue(meter: Meter, value: Json): unknown {
  meter.pay(PRICE.converted);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => celValue(meter, item));
  if (isObject(value)) return celObject(meter, value);
  if (value instanceof SpeltNumber && LONG_INTEGER.test(value.text)) return BigInt(value.text);
  if (Number.isFinite(numberValue(value))) return numberValue(value);
  throw new RangeError("the value has no single reading");
}
