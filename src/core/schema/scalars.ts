import * as v from "valibot";
import { numberValue, SpeltNumber } from "../json/value.ts";
import { passing, type Schema, type Test } from "./fault.ts";
import type { Checked } from "./keywords.ts";
import type { Scope } from "./scope.ts";
import { counted, mustBe, shortened } from "./wording.ts";

export function stringSchema({ minLength, maxLength, pattern }: Checked, scope: Scope): Schema {
  const tests: Test<string>[] = [];
  // A character is one or two UTF-16 units, so `length` settles most cases without a count.
  if (minLength !== undefined) {
    const holds = (text: string): boolean => text.length >= 2 * minLength || characters(text) >= minLength;
    tests.push([holds, `must have at least ${counted(minLength, "character")}`]);
  }
  if (maxLength !== undefined) {
    const holds = (text: string): boolean => text.length <= maxLength || characters(text) <= maxLength;
    tests.push([holds, `must have at most ${counted(maxLength, "character")}`]);
  }
  if (pattern !== undefined) {
    tests.push([scope.pattern(pattern, "pattern"), `must match the pattern ${shortened(pattern)}`]);
  }
  const message = mustBe(["string"]);
  return tests.length === 0 ? v.string(message) : passing([[(value) => typeof value === "string", message], ...tests]);
}

function characters(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += (text.codePointAt(at) as number) > 0xffff ? 2 : 1) count++;
  return count;
}

export function numberSchema(schema: Checked): Schema {
  return passing([[(value) => Number.isFinite(numberValue(value)), mustBe(["number"])], ...rangeTests(schema)]);
}

export function integerSchema(schema: Checked, { integers }: Scope): Schema {
  const isInteger = (value: unknown): boolean => {
    if (Number.isSafeInteger(value)) return true;
    if (!Number.isInteger(numberValue(value))) return false;
    integers.mattered = true;
    return integers.byValue;
  };
  const isHuge = (value: unknown): boolean => value instanceof SpeltNumber && /^-?\d+$/.test(value.text);
  const tooLarge = `must be an integer within ±${Number.MAX_SAFE_INTEGER}: parsers would round a larger one`;
  return passing([
    [(value) => !isHuge(value) || isInteger(value), tooLarge],
    [isInteger, mustBe(["integer"])],
    ...rangeTests(schema),
  ]);
}

function rangeTests({ minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf }: Checked): Test<unknown>[] {
  const tests: Test<unknown>[] = [];
  const add = (bound: unknown, words: string, holds: (value: number, bound: number) => boolean): void => {
    if (typeof bound !== "number") return;
    tests.push([(value) => holds(numberValue(value) as number, bound), `must be ${words} ${bound}`]);
  };
  add(exclusiveMinimum === true ? minimum : exclusiveMinimum, "above", (value, bound) => value > bound);
  add(exclusiveMaximum === true ? maximum : exclusiveMaximum, "below", (value, bound) => value < bound);
  add(minimum, "at least", (value, bound) => value >= bound);
  add(maximum, "at most", (value, bound) => value <= bound);
  add(multipleOf, "a multiple of", isMultiple);
  return tests;
}

/** In decimal, as the numbers were written: in binary, 0.07 is no multiple of 0.01. */
function isMultiple(value: number, step: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(step)) return value % step === 0;
  const [digits, power] = decimal(value);
  const [stepDigits, stepPower] = decimal(step);
  const scale = 10n ** BigInt(Math.abs(power - stepPower));
  return (power >= stepPower ? (digits * scale) % stepDigits : digits % (stepDigits * scale)) === 0n;
}

function decimal(value: number): [digits: bigint, powerOfTen: number] {
  const [whole = "", fraction = "", power = ""] = value.toExponential().split(/\.(\d+)e|e/);
  return [BigInt(whole + fraction), Number(power) - fraction.length];
}
