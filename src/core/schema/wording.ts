// Faults in words that are safe to hand back to a model: all they say comes from the schema, bar a harmless key.
import type { Fault } from "./fault.ts";
import type { TypeName } from "./keywords.ts";

const LONGEST_LISTING = 300;

const TYPE_WORDS: Record<TypeName, string> = {
  string: "a string",
  integer: "an integer, written without a fraction or exponent",
  number: "a finite number",
  boolean: "true or false",
  null: "null",
  array: "a list",
  object: "an object",
};

export function mustBe(types: readonly TypeName[]): string {
  return `must be ${types.map((type) => TYPE_WORDS[type]).join(", or ")}`;
}

export function counted(count: number, thing: string): string {
  return `${count} ${thing}${count === 1 ? "" : "s"}`;
}

export function shortened(text: string): string {
  return text.length <= LONGEST_LISTING ? text : `${text.slice(0, LONGEST_LISTING).toWellFormed()}…`;
}

export function mustEqual(values: unknown[]): string {
  if (values.length === 0) return "must be left out";
  const listing = shortened(values.map((value) => JSON.stringify(value)).join(", "));
  return values.length === 1 ? `must be exactly ${listing}` : `must be one of ${listing}`;
}

export function notDeclared(names: string[]): string {
  return `is not declared (expected: ${shortened(names.join(", ")) || "none"})`;
}

/** `declared` holds the names that the schema itself spells out. */
export function describeFault({ message, path }: Fault, declared: ReadonlySet<string>): string {
  if (!path) return `the arguments ${message}`;
  let place = "";
  for (const { key } of path) {
    if (typeof key !== "string") place += `[${key}]`;
    else place += `${place === "" ? "" : "."}${declared.has(key) || isHarmless(key) ? key : "*"}`;
  }
  return place === "*" ? `an argument ${message}` : `argument \`${place}\` ${message}`;
}

/** A short identifier that reads as words. Keys and tokens have many digits, many capitals or one long run. */
function isHarmless(key: string): boolean {
  if (key.length > 32 || !/^[\w-]+$/.test(key)) return false;
  if (key.length < 8) return true;
  const digits = key.replace(/\D/g, "").length;
  if (key.length < 16) return digits < 3;
  return digits === 0 && key.replace(/[^A-Z]/g, "").length < 5 && !/[a-z]{16}/.test(key);
}

/** Of the faults that a value has under each alternative, the one that most helps to mend it. */
export function likeliestFault(faults: Fault[]): Fault {
  const wrongType = ({ message, path }: Fault): boolean =>
    !path && Object.values(TYPE_WORDS).some((words) => message.startsWith(`must be ${words}`));
  // A wrong constant is usually the tag of another member of a union.
  const wrongTag = ({ message, path }: Fault): boolean => path?.length === 1 && message.startsWith("must be exactly");
  const likely = without(without(faults, wrongType), wrongTag);
  const deepest = likely.reduce((best, fault) => ((fault.path?.length ?? 0) > (best.path?.length ?? 0) ? fault : best));
  const alike = likely.filter(
    ({ path }) =>
      path?.length === deepest.path?.length && !path?.some(({ key }, at) => key !== deepest.path?.[at]?.key),
  );
  const messages = [...new Set(alike.map((fault) => fault.message))];
  if (messages.length === 1) return deepest;
  return { message: shortened(messages.join(", or ").replaceAll(", or must be ", ", or ")), path: deepest.path };
}

function without(faults: Fault[], unlikely: (fault: Fault) => boolean): Fault[] {
  const rest = faults.filter((fault) => !unlikely(fault));
  return rest.length > 0 ? rest : faults;
}
