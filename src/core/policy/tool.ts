import type { Json } from "../json/value.ts";
import type { JsonSchema } from "../schema/compile.ts";
import { type Arguments, compileArguments, requireArgument, type ToolContext } from "./arguments.ts";
import type { AllowIfEntry, Effect, RateLimit, ToolEntry } from "./document.ts";
import { type Place, PolicyFault } from "./fault.ts";
import { compileField, type TrustedField } from "./fields.ts";
import {
  compileType,
  fallsUnderList,
  listsValues,
  optionsOf,
  type TypeTest,
  testFor,
  testForMembers,
} from "./types.ts";

export type { ToolContext };

type Tripwire = "ask" | "deny" | "off";

/** The ways in which one argument can pass after taint. */
export interface Alternatives {
  readonly source: "user" | "trusted" | undefined;
  readonly types: readonly {
    readonly passes: TypeTest;
    readonly listsValues: boolean;
    /** Whether some part of a value falls under a type that lists values. */
    readonly anchors: (value: Json) => boolean;
  }[];
  readonly text: boolean;
  readonly any: boolean;
  readonly takesAddresses: boolean;
}

export interface Tool {
  /** The key of the policy's entry: a name or a glob. */
  readonly entry: string;
  readonly effect: Effect;
  readonly summary: string | undefined;
  readonly arguments: Arguments;
  readonly trustedOutput: boolean;
  readonly trustedFields: readonly TrustedField[];
  /** A test stands for "private unless the arguments pass it". */
  readonly private: boolean | TypeTest;
  readonly whenTainted: "ask" | "deny" | "allow" | ReadonlyMap<string, Alternatives>;
  /** Whether `allowIf` needs at least one value that a trusted party or the policy chose. */
  readonly needsSource: boolean;
  /** Whether a new link to an unlisted host asks even when the session holds nothing private. */
  readonly asksForNewHosts: boolean;
  readonly rateLimit: RateLimit | undefined;
  readonly onInjectionPhrase: Tripwire;
  readonly onSecret: Tripwire;
}

export const PLACEHOLDER = /\{([^{}\s]+)\}/g;

export function compileTool(key: string, entry: ToolEntry, schema: JsonSchema | undefined, context: ToolContext): Tool {
  const place = ["tools", key];
  const args = compileArguments(entry, schema, place, context);
  const { effect, summary, output, private: privacy = false } = entry;
  const { whenTainted = effect === "read" ? "allow" : "ask" } = entry;
  if (summary?.trim().includes("\n")) throw new PolicyFault([...place, "summary"], "must be one line");
  for (const [, name = ""] of summary?.matchAll(PLACEHOLDER) ?? []) {
    requireArgument(args.nameable, name, [...place, "summary"]);
  }
  const unless = [...place, "private", "unless"];
  for (const name of Object.keys(typeof privacy === "object" ? privacy.unless : {})) {
    requireArgument(args.nameable, name, [...unless, name]);
  }
  return {
    entry: key,
    effect,
    summary: summary?.trim(),
    arguments: args,
    trustedOutput: output === "trusted",
    trustedFields: (typeof output === "object" ? output.trustedFields : []).map((field, index) =>
      compileField(field, [...place, "output", "trustedFields", index], context),
    ),
    private: typeof privacy === "object" ? testForMembers(privacy.unless, unless, context) : privacy,
    whenTainted:
      typeof whenTainted === "string"
        ? whenTainted
        : compileAllowIf(whenTainted.allowIf, args, [...place, "whenTainted", "allowIf"], context),
    needsSource: typeof whenTainted === "string" || whenTainted.needsSource !== false,
    asksForNewHosts: entry.newLinks !== "askIfPrivate",
    rateLimit: entry.rateLimit,
    onInjectionPhrase: tripwire(entry.tripwires?.["injection-phrase"]),
    onSecret: tripwire(entry.tripwires?.secret),
  };
}

function tripwire(setting: Tripwire | boolean = true): Tripwire {
  if (typeof setting === "string") return setting;
  return setting ? "ask" : "off";
}

function compileAllowIf(
  allowIf: AllowIfEntry,
  args: Arguments,
  place: Place,
  context: ToolContext,
): Map<string, Alternatives> {
  const compiled = new Map<string, Alternatives>();
  for (const [name, written] of Object.entries(allowIf)) {
    requireArgument(args.nameable, name, [...place, name]);
    const all = [written].flat();
    const specs = all.filter((one) => one !== "user" && one !== "trusted" && one !== "text" && one !== "any");
    compiled.set(name, {
      source: (["trusted", "user"] as const).find((source) => all.includes(source)),
      types: specs.map((spec) => {
        const here = Array.isArray(written) ? [...place, name, all.indexOf(spec)] : [...place, name];
        const type = compileType(spec, name, here, context);
        return {
          passes: testFor(type),
          listsValues: type.parts.some((part) => listsValues(part, context)),
          anchors: (value: Json) => fallsUnderList(spec, value, context),
        };
      }),
      text: all.includes("text"),
      any: all.includes("any"),
      takesAddresses: specs.some((spec) => optionsOf(spec).type === "email"),
    });
  }
  return compiled;
}
