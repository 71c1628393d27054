import { entriesOf, type Keywords, listOf, resolve } from "../schema/document.ts";
import { typesOf } from "./closed-schema.ts";

/** Enough for a form of flags, choices and a few amounts. A list of enums could otherwise spell out any order. */
const MOST_CLEAN_BITS = 64;
/** A number that can be larger is an account or a telephone number, which an attacker would like to choose. */
const LARGEST_CLEAN_NUMBER = 1_000_000;
/** What a clean number keeps. Its further digits could carry anything. */
const CLEAN_DECIMALS = 4;

/** Whether a closed schema leaves an attacker so little to choose that its values need not taint. */
export function isClean(schema: Keywords): boolean {
  return new Counter(schema).valuesOf(schema) <= 2 ** MOST_CLEAN_BITS;
}

export function rounded(number: number): number {
  return Number(number.toFixed(CLEAN_DECIMALS));
}

/** Counts the values that pass a schema. Keywords that it ignores only narrow, so it never counts too few. */
class Counter {
  private readonly counts = new Map<Keywords, number>();

  constructor(private readonly root: Keywords) {}

  valuesOf(schema: Keywords): number {
    const known = this.counts.get(schema);
    if (known !== undefined) return known;
    // What a schema that leads back to itself finds.
    this.counts.set(schema, Infinity);
    const count = this.count(schema) + (schema.nullable ? 1 : 0);
    this.counts.set(schema, count);
    return count;
  }

  private count(schema: Keywords): number {
    const listed = "const" in schema ? [schema.const] : schema.enum;
    if (Array.isArray(listed)) return listed.every(survivesRounding) ? Math.max(listed.length, 1) : Infinity;
    if ("$ref" in schema) return this.valuesOf(resolve(this.root, schema.$ref)?.target as Keywords);
    const choices = listOf(schema.anyOf ?? schema.oneOf) as Keywords[];
    if (choices.length > 0) return sum(choices.map((choice) => this.valuesOf(choice)));
    return sum(typesOf(schema).map((type) => this.ofType(type, schema)));
  }

  private ofType(type: unknown, schema: Keywords): number {
    switch (type) {
      case "null":
        return 1;
      case "boolean":
        return 2;
      case "integer":
        return numbersIn(schema, 1);
      case "number":
        return numbersIn(schema, 10 ** CLEAN_DECIMALS);
      case "array":
        return this.lists(schema);
      case "object":
        return this.objects(schema);
      default:
        return Infinity;
    }
  }

  private lists({ items, maxItems = Infinity, uniqueItems }: Keywords): number {
    const each = this.valuesOf(items as Keywords);
    const longest = Math.min(maxItems as number, uniqueItems ? each : Infinity);
    // Each place holds an item or is past the end.
    return (each + 1) ** longest;
  }

  private objects({ properties, required }: Keywords): number {
    return entriesOf(properties)
      .map(([name, member]) => this.valuesOf(member as Keywords) + (listOf(required).includes(name) ? 0 : 1))
      .reduce((product, count) => product * count, 1);
  }
}

function numbersIn(schema: Keywords, perUnit: number): number {
  const bounds = (...keywords: string[]): number[] =>
    keywords.map((keyword) => schema[keyword]).filter((bound) => typeof bound === "number");
  const least = Math.max(...bounds("minimum", "exclusiveMinimum", "ge", "gt"));
  const most = Math.min(...bounds("maximum", "exclusiveMaximum", "le", "lt"));
  if (least < -LARGEST_CLEAN_NUMBER || most > LARGEST_CLEAN_NUMBER) return Infinity;
  return Math.max(most - least, 0) * perUnit + 1;
}

function survivesRounding(value: unknown): boolean {
  return typeof value === "number" ? rounded(value) === value : typeof value !== "object" || value === null;
}

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
