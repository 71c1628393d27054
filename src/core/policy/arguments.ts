import { isObject } from "../json/value.ts";
import { LIMITS } from "../limits.ts";
import { compileSchema, type JsonSchema, SchemaError, type Validator } from "../schema/compile.ts";
import { closeTopLevel, propertyNamesIn, topLevelArguments } from "../schema/describe.ts";
import { didYouMean } from "../spelling.ts";
import type { ToolEntry, TypeOptions, TypeSpec } from "./document.ts";
import { at, type Place, PolicyFault } from "./fault.ts";
import { acceptsAnyHost, type GuardContext } from "./guards.ts";
import { type Check, compileType, longestString, type Member, objectOf, optionsOf } from "./types.ts";

type Known = ReturnType<typeof topLevelArguments>;

/** What a tool's arguments must be, from its entry and its imported definition together. */
export interface Arguments {
  readonly validate: Validator;
  readonly checks: readonly Check[];
  /** The arguments that the tool has, or undefined when that is not known. */
  readonly known: Known | undefined;
  /** The arguments that the entry may name, or undefined for any. */
  readonly nameable: Known | undefined;
  /** The entry's own types: for each argument, the options of its type and of every type inside. */
  readonly declared: ReadonlyMap<string, readonly TypeOptions[]>;
  /** Keys that a schema names. Any other key is text that the model chose. */
  readonly fixedKeys: ReadonlySet<string>;
  /** The cap on strings, and the arguments that raise it. */
  readonly longest: number;
  readonly longer: ReadonlyMap<string, number> | undefined;
  readonly takesLinks: boolean;
  readonly takesAnyHost: boolean;
}

export interface ToolContext extends GuardContext {
  /** The entry may get a definition elsewhere, so the lack of one says nothing of its arguments. */
  readonly mayLackDefinition: boolean;
  /** Set for a glob, which may name an argument that only some of its tools have. */
  readonly family?: { readonly known: Known | undefined };
}

export function compileArguments(
  entry: ToolEntry,
  imported: JsonSchema | undefined,
  place: Place,
  context: ToolContext,
): Arguments {
  const open = entry.args === "any" || entry.otherArgs === "any";
  const fromImport = imported === undefined ? undefined : compileImported(imported, entry.otherArgs === "any", place);
  const longest = entry.maxLength ?? LIMITS.stringCharacters;
  const specs = Object.entries(typeof entry.args === "object" ? entry.args : {});
  const members = specs.map(([name, spec]): Member => {
    const here = [...place, "args", name];
    if (!open) requireArgument(context.family ? context.family.known : fromImport?.known, name, here);
    const options = fromImport ? onTopOf(fromImport.known.get(name)?.types, spec) : spec;
    return [name, compileType(options, name, here, { ...context, longest })];
  });
  const own = objectOf(members);
  const closed = !open && !fromImport;
  const longer = new Map(members.map(([name, type]) => [name, longestString(type, longest)] as const));
  const validateOwn = at(place, () =>
    compileSchema(closed ? { ...own.schema, additionalProperties: false } : own.schema),
  );
  const known = fromImport?.known ?? (open || context.mayLackDefinition ? undefined : topLevelArguments(own.schema));
  return {
    validate: fromImport ? (value) => fromImport.validate(value) ?? validateOwn(value) : validateOwn,
    checks: closed || members.length === 0 ? own.checks : [refuseLookAlikes(members), ...own.checks],
    known,
    nameable: context.family ? context.family.known : known,
    declared: new Map(members.map(([name, type]) => [name, type.parts])),
    fixedKeys: new Set([...propertyNamesIn(own.schema), ...propertyNamesIn(imported ?? true)]),
    longest,
    longer: [...longer.values()].some((length) => length > longest) ? longer : undefined,
    takesLinks: own.parts.some((part) => part.type === "url"),
    takesAnyHost: own.parts.some((part) => acceptsAnyHost(part, context)),
  };
}

export function requireArgument(known: Known | undefined, name: string, place: Place): void {
  if (!known || known.has(name)) return;
  throw new PolicyFault(place, `the tool has no argument \`${name}\`${didYouMean(name, known.keys())}`);
}

function compileImported(schema: JsonSchema, open: boolean, place: Place): { validate: Validator; known: Known } {
  try {
    return { validate: compileSchema(open ? schema : closeTopLevel(schema)), known: topLevelArguments(schema) };
  } catch (error) {
    // A long chain of references overflows the stack, which is as much the definition's fault.
    const path = error instanceof SchemaError ? error.path.join("/") : "";
    throw new PolicyFault(place, `its definition cannot be enforced, at /${path}: ${(error as Error).message}`);
  }
}

/** The definition says whether an argument may be absent or null. A guard on a list applies to each item. */
function onTopOf(types: ReadonlySet<string> | undefined, spec: TypeSpec): TypeOptions {
  const options = optionsOf(spec);
  const isList = options.type !== "list" && types?.has("array") && !types.has("string");
  const presence = { optional: options.optional ?? true, nullable: options.nullable ?? true };
  return isList ? { type: "list", items: options, ...presence } : { ...options, ...presence };
}

/** Go's decoder, among others, ignores case in keys: it would take `Path` for `path`, past that argument's guard. */
function refuseLookAlikes(members: readonly Member[]): Check {
  const fold = (key: string): string => key.toUpperCase().toLowerCase();
  const names = new Set(members.map(([name]) => name));
  const folded = new Map(members.map(([name]) => [fold(name), name]));
  return (value, { findings }) => {
    for (const key of isObject(value) ? Object.keys(value) : []) {
      const name = names.has(key) ? undefined : folded.get(fold(key));
      if (name === undefined) continue;
      findings.push({ verdict: "deny", rule: "arguments", reason: `argument \`${name}\` must be spelt in that case` });
    }
  };
}
