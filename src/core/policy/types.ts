import type { Inspection } from "../inspection.ts";
import { isEmpty, isObject, type Json, type JsonObject, newObject } from "../json/value.ts";
import { compileSchema, type JsonSchema } from "../schema/compile.ts";
import { compilePattern } from "../schema/pattern.ts";
import type { TypeName, TypeOptions, TypeSpec } from "./document.ts";
import { at, type Place, PolicyFault } from "./fault.ts";
import { acceptsAnyHost, compileGuard, type GuardContext } from "./guards.ts";

/** Judges a value that fits its schema, and adds what it finds to the inspection. */
export type Check = (value: Json, inspection: Inspection) => void;

/** A declared type, in two halves: the form of the value, and the checks that need more than a schema. */
export interface CompiledType {
  readonly schema: Record<string, unknown>;
  readonly checks: readonly Check[];
  /** The options of this type and of every type inside it. */
  readonly parts: readonly TypeOptions[];
}

const TEXT_OPTIONS = ["maxLength", "pattern"];
const TYPES: Record<TypeName, { json: string; options: string[] }> = {
  string: { json: "string", options: TEXT_OPTIONS },
  int: { json: "integer", options: ["min", "max"] },
  number: { json: "number", options: ["min", "max"] },
  bool: { json: "boolean", options: [] },
  list: { json: "array", options: ["items"] },
  object: { json: "object", options: ["fields"] },
  url: { json: "string", options: [...TEXT_OPTIONS, "domains", "subdomains", "origins", "resolve", "anyLink"] },
  email: { json: "string", options: [...TEXT_OPTIONS, "domains", "addresses"] },
  path: { json: "string", options: [...TEXT_OPTIONS, "roots", "except"] },
  command: { json: "string", options: [...TEXT_OPTIONS, "allow", "typed"] },
};
const COMMON_OPTIONS = ["type", "optional", "nullable", "enum", "otherwise"];

export function optionsOf(spec: TypeSpec): TypeOptions {
  return typeof spec === "string" ? { type: spec } : spec;
}

/** `label` is how refusals name the value, such as `to` or `files[].path`. */
export function compileType(spec: TypeSpec, label: string, place: Place, context: GuardContext): CompiledType {
  const options = optionsOf(spec);
  checkOptions(options, place);
  const { json } = TYPES[options.type];
  const verdict = options.otherwise ?? "deny";
  const inner = (member: TypeSpec): TypeOptions => ({ otherwise: verdict, ...optionsOf(member) });
  const schema: Record<string, unknown> = { type: options.nullable ? [json, "null"] : json };
  const checks: Check[] = [];
  const parts = [options];

  if (options.maxLength !== undefined) schema.maxLength = options.maxLength;
  const range = rangeOf(options, place);
  if (verdict === "deny") Object.assign(schema, range);
  else if (Object.keys(range).length > 0) checks.push(askOutside(range, label));

  const guard = compileGuard(options, place, context);
  if (guard) {
    checks.push((value, inspection) => {
      const objection = typeof value === "string" ? guard(value, inspection) : undefined;
      if (!objection) return;
      const reason = `argument \`${label}\` ${objection.problem}`;
      inspection.findings.push({ verdict: objection.wellFormed ? verdict : "deny", rule: options.type, reason });
    });
  }

  if (options.items) {
    const items = compileType(inner(options.items), `${label}[]`, [...place, "items"], context);
    schema.items = items.schema;
    parts.push(...items.parts);
    checks.push(...items.checks.map(onEachItem));
  }
  if (options.type === "object") {
    const fields = Object.entries(options.fields ?? {}).map(([name, field]): Member => {
      // The cap is raised for a whole argument, so each field states its own.
      const cap = TYPES[optionsOf(field).type].json === "string" && { maxLength: context.longest };
      return [name, compileType({ ...cap, ...inner(field) }, `${label}.${name}`, [...place, "fields", name], context)];
    });
    const object = objectOf(fields);
    Object.assign(schema, object.schema, { type: schema.type, additionalProperties: false });
    parts.push(...object.parts);
    checks.push(...object.checks);
  }
  return { schema, checks, parts };
}

export type Member = [name: string, type: CompiledType];

/** The type of an object with these members. It says nothing of other keys. */
export function objectOf(members: readonly Member[]): CompiledType {
  return {
    schema: {
      type: "object",
      properties: Object.fromEntries(members.map(([name, type]) => [name, type.schema])),
      required: members.filter(([, type]) => !type.parts[0]?.optional).map(([name]) => name),
    },
    checks: members.flatMap(([name, type]) => type.checks.map((check) => onMember(name, check))),
    parts: members.flatMap(([, type]) => type.parts),
  };
}

/** Answers yes or no, for the places where a type is a condition and not a demand. */
export type TypeTest = (value: Json, inspection: Inspection) => boolean;

export function testFor(type: CompiledType): TypeTest {
  const validate = compileSchema(type.schema);
  return (value, inspection) => {
    if (validate(value) !== undefined) return false;
    const trial: Inspection = { ...inspection, findings: [], links: [] };
    for (const check of type.checks) check(value, trial);
    if (trial.findings.length > 0) return false;
    // A host that passed on condition of being public must still be looked up.
    for (const link of trial.links) inspection.links.push(link);
    return true;
  };
}

export function testForMembers(specs: Record<string, TypeSpec>, place: Place, context: GuardContext): TypeTest {
  const members = Object.entries(specs).map(([name, spec]): Member => {
    return [name, compileType(spec, name, [...place, name], context)];
  });
  return testFor(objectOf(members));
}

/** Whether only values that the policy lists can pass. */
export function listsValues(options: TypeOptions, context: GuardContext): boolean {
  if (options.enum) return true;
  if (options.type === "url") return !acceptsAnyHost(options, context);
  return [options.domains, options.addresses, options.roots, options.allow].some((list) => list !== undefined);
}

export function fallsUnderList(spec: TypeSpec | undefined, value: Json, context: GuardContext): boolean {
  if (spec === undefined || isEmpty(value)) return false;
  const options = optionsOf(spec);
  if (listsValues(options, context)) return true;
  if (Array.isArray(value)) return value.some((item) => fallsUnderList(options.items, item, context));
  const fields = isObject(value) ? Object.entries(options.fields ?? {}) : [];
  return fields.some(([name, field]) => fallsUnderList(field, (value as JsonObject)[name] ?? null, context));
}

export function longestString(type: CompiledType, fallback: number): number {
  return Math.max(...type.parts.map((part) => part.maxLength ?? fallback));
}

function checkOptions(options: TypeOptions, place: Place): void {
  const own = TYPES[options.type].options;
  const stray = Object.keys(options).find((key) => !COMMON_OPTIONS.includes(key) && !own.includes(key));
  if (stray !== undefined) {
    const valid = [...own, ...COMMON_OPTIONS.slice(1)].join(", ");
    throw new PolicyFault([...place, stray], `type ${options.type} has no option \`${stray}\`; it takes ${valid}`);
  }
  if (options.type === "object" && !options.fields) throw new PolicyFault(place, "an object needs `fields`");
  if ((options.min ?? -Infinity) > (options.max ?? Infinity)) throw new PolicyFault(place, "`min` is above `max`");
  options.enum?.forEach((value, index) => {
    if (value === null || compileSchema({ type: TYPES[options.type].json })(value as Json) === undefined) return;
    const hint = typeof value === "object" || typeof value === "string" ? "" : "; put it in quotes if it is text";
    throw new PolicyFault([...place, "enum", index], `${JSON.stringify(value)} is no ${options.type}${hint}`);
  });
}

/** The keywords that `otherwise: ask` softens. */
function rangeOf({ enum: values, nullable, min, max, pattern }: TypeOptions, place: Place): Record<string, unknown> {
  if (pattern !== undefined) at([...place, "pattern"], () => compilePattern(pattern, true));
  return {
    ...(values && { enum: nullable ? [...values, null] : values }),
    ...(min !== undefined && { minimum: min }),
    ...(max !== undefined && { maximum: max }),
    ...(pattern !== undefined && { pattern: `^(?:${pattern})$` }),
  };
}

function askOutside(range: JsonSchema, label: string): Check {
  const validate = compileSchema({ type: "object", properties: { [label]: range } });
  return (value, { findings }) => {
    const reason = validate(Object.assign(newObject(), { [label]: value }));
    if (reason !== undefined) findings.push({ verdict: "ask", rule: "arguments", reason });
  };
}

function onEachItem(check: Check): Check {
  return (value, inspection) => {
    if (Array.isArray(value)) for (const item of value) check(item, inspection);
  };
}

function onMember(name: string, check: Check): Check {
  return (value, inspection) => {
    const member = isObject(value) ? value[name] : undefined;
    if (member !== undefined) check(member, inspection);
  };
}
