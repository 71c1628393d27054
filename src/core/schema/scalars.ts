import * as v from "valibot";
import { numberValue, SpeltNumber } from "../json/value.ts";
import { passing, type Schema, type Test } from "./fault.ts";
import type { Checked } from "./keywords.ts";
import type { NumberReading, Scope } from "./scope.ts";
import { counted, mustBe, shortened } from "./wording.ts";

const HUGE = `must be an integer within ±${Number.MAX_SAFE_INTEGER}: parsers would round a larger one`;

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

export function numberSchema(schema: Checked, { numbers }: Scope): Schema {
  const isNumber = (value: unknown): boolean =>
    Number.isFinite(numberValue(value)) || (value instanceof SpeltNumber && passesLeniently(numbers));
  return passing([[isNumber, mustBe(["number"])], ...rangeTests(schema)]);
}

export function integerSchema(schema: Checked, { numbers }: Scope): Schema {
  const isInteger = (value: unknown): boolean =>
    Number.isSafeInteger(value) ||
    (value instanceof SpeltNumber && Math.trunc(value.value) === value.value && passesLeniently(numbers));
  const message = mustBe(["integer"]);
  const explain = (value: unknown): string =>
    value instanceof SpeltNumber && /^-?\d+$/.test(value.text) ? HUGE : message;
  return passing([[isInteger, explain], ...rangeTests(schema)]);
}

function passesLeniently(numbers: NumberReading): boolean {
  numbers.mattered = true;
  return numbers.lenient;
}

function rangeTests(schema: Checked): Test<unknown>[] {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema;
  const tests: Test<unknown>[] = [];
  const add = (bounds: unknown[], words: string, holds: (value: number, bound: number) => boolean): void => {
    for (const bound of bounds) {
      if (typeof bound !== "number") continue;
      tests.push([(value) => holds(numberValue(value) as number, bound), `must be ${words} ${bound}`]);
    }
  };
  add([exclusiveMinimum === true ? minimum : exclusiveMinimum, schema.gt], "above", (value, bound) => value > bound);
  add([exclusiveMaximum === true ? maximum : exclusiveMaximum, schema.lt], "below", (value, bound) => value < bound);
  add([minimum, schema.ge], "at least", (value, bound) => value >= bound);
  add([maximum, schema.le], "at most", (value, bound) => value <= bound);
  add([schema.multipleOf, schema.multiple_of], "a multiple of", isMultiple);
  return tests;
}

/** In decimal, as the numbers were written: in binary, 0.07 is no multiple of 0.01. */
function isMultiple(value: number, step: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(step)) return value % step === 0;
  if (!Number.isFinite(value)) return false;
  const [digits, power] = decimal(value);
  const [stepDigits, stepPower] = decimal(step);
  const scale = 10n ** BigInt(Math.abs(power - stepPower));
  return (power >= stepPower ? (digits * scale) % stepDigits : digits % (stepDigits * scale)) === 0n;
}

function decimal(value: number): [digits: bigint, powerOfTen: number] {
  const [whole = "", fraction = "", power = ""] = value.toExponential().split(/\.(\d+)e|e/);
  return [BigInt(whole + fraction), Number(power) - fraction.length];
}
