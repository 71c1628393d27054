import type { Inspection } from "../inspection.ts";
import { isObject, type Json } from "../json/value.ts";
import type { TrustedFieldEntry } from "./document.ts";
import { type Place, PolicyFault } from "./fault.ts";
import type { GuardContext } from "./guards.ts";
import { type TypeTest, testForMembers } from "./types.ts";

/** A part of a tool's result that no outsider can set. */
export interface TrustedField {
  readonly place: Place;
  readonly steps: readonly string[];
  readonly match: NonNullable<TrustedFieldEntry["match"]>;
  /** The only arguments that it vouches for. */
  readonly for: readonly string[] | undefined;
  /** What the object that holds the field must look like. */
  readonly where: TypeTest | undefined;
}

const EACH_ITEM = "[]";
const EACH_MEMBER = "*";
const ROOT = ".";

export function compileField(written: string | TrustedFieldEntry, place: Place, context: GuardContext): TrustedField {
  const entry: TrustedFieldEntry = typeof written === "string" ? { field: written } : written;
  const steps = entry.field.match(/\[\]|[^.[\]]+/g) ?? [];
  const respelt = steps.map((step, index) => (index === 0 || step === EACH_ITEM ? step : `.${step}`)).join("");
  if (entry.field !== (respelt || ROOT) || steps[0] === "$") {
    throw new PolicyFault(place, `\`${entry.field}\` is not a path such as id, [].id, orders[].id or *.name`);
  }
  const where = entry.where && testForMembers(entry.where, [...place, "where"], context);
  return { place, steps, match: entry.match ?? "value", for: entry.for, where };
}

/** The values at a field's path. A list at the end of the path stands for its items. */
export function valuesAt(field: TrustedField, result: Json, inspection: Inspection): Json[] {
  const recordStep = field.steps.findLastIndex((step) => step !== EACH_ITEM);
  const { where } = field;
  if (where && recordStep < 0) return [];
  let values = [result];
  field.steps.forEach((step, index) => {
    if (where && index === recordStep) values = values.filter((record) => where(record, inspection));
    values = values.flatMap((value) => membersAt(step, value));
  });
  return values.flat();
}

function membersAt(step: string, value: Json): Json[] {
  if (step === EACH_ITEM) return Array.isArray(value) ? value : [];
  if (!isObject(value)) return [];
  if (step === EACH_MEMBER) return Object.values(value);
  return Object.hasOwn(value, step) ? [value[step] as Json] : [];
}
