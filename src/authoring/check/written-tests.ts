// A policy's tests as a host would send them. The loader reads `5.0` as 5, and an `int` tells the two apart.
import { CORE_SCHEMA, floatCoreTag, intCoreTag, load, mapTag, mergeTag, type ScalarTagDefinition } from "js-yaml";
import { JsonError, parseJson } from "../../core/json/read.ts";
import { type Json, newObject, SpeltNumber } from "../../core/json/value.ts";
import type { PolicyDocument } from "../../core/policy/document.ts";
import type { Policy } from "../../core/policy/policy.ts";

export type WrittenTest = NonNullable<PolicyDocument["tests"]>[number];

export function writtenTests({ document, source }: Policy): WrittenTest[] {
  if (!document.tests) return [];
  const plainKey = (key: unknown): unknown => (key instanceof SpeltNumber ? key.value : key);
  const schema = CORE_SCHEMA.withTags(mergeTag, keepingSpelling(intCoreTag), keepingSpelling(floatCoreTag), {
    ...mapTag,
    addPair: (map: Record<string, unknown>, key: unknown, value: unknown) => mapTag.addPair(map, plainKey(key), value),
    has: (map: Record<string, unknown>, key: unknown) => mapTag.has(map, plainKey(key)),
  });
  return bare((load(source.text, { schema }) as { tests: Json }).tests) as WrittenTest[];
}

function keepingSpelling(tag: ScalarTagDefinition<number>): ScalarTagDefinition<unknown> {
  const resolve: ScalarTagDefinition<unknown>["resolve"] = (text, ...rest) => {
    const value = tag.resolve(text, ...rest);
    if (typeof value !== "number") return value;
    try {
      return parseJson(text);
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
    }
    // Spellings that only YAML has, such as `5.`, `0x10` and `.inf`.
    if (!Number.isFinite(value)) return new SpeltNumber("1e999");
    return tag === floatCoreTag && Number.isSafeInteger(value) ? new SpeltNumber(`${value}.0`) : value;
  };
  return { ...tag, resolve };
}

/** The gate expects objects that inherit nothing: `constructor` must be absent unless it was written. */
function bare(value: Json): Json {
  if (Array.isArray(value)) return value.map(bare);
  if (typeof value !== "object" || value === null || value instanceof SpeltNumber) return value;
  const object = newObject();
  for (const [key, member] of Object.entries(value)) object[key] = bare(member);
  return object;
}
