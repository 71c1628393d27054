import type { JsonObject } from "../json/value.ts";
import { at, type Place } from "./fault.ts";

/** A list from the policy as it stands for one session. */
export type SessionList<List> = (vars: JsonObject) => List;

const REFERENCE = /\$vars\.(\w+)/g;
const WHOLE_REFERENCE = /^\$vars\.(\w+)$/;
/** Inside a longer entry, a value must not be able to step out of it, as `../..` would. */
const PLAIN_PART = /^[\w@+-][\w@.+-]*$/;

/**
 * Compiles a list whose entries may refer to `$vars.name`. `normalise` throws for an entry that makes no sense: that
 * stops the start for a fixed entry, and drops an entry that comes from a session, as a missing variable does.
 */
export function sessionList<List>(
  entries: readonly string[],
  place: Place,
  normalise: (entry: string) => string,
  build: (entries: string[]) => List,
): SessionList<List> {
  const fixed = entries.map((entry, index) =>
    at([...place, index], () => {
      if (entry.includes("$vars.")) return undefined;
      if (/\$\{|\{\{|^\$|^vars\./.test(entry)) throw new Error("a session variable is written `$vars.name`");
      return normalise(entry);
    }),
  );
  if (fixed.every((entry) => entry !== undefined)) {
    const list = build(fixed);
    return () => list;
  }
  const lists = new WeakMap<JsonObject, List>();
  return (vars) => {
    const list =
      lists.get(vars) ??
      build(entries.flatMap((entry, index) => fixed[index] ?? expand(entry, vars).flatMap(orNothing(normalise))));
    lists.set(vars, list);
    return list;
  };
}

function expand(entry: string, vars: JsonObject): string[] {
  const whole = WHOLE_REFERENCE.exec(entry)?.[1];
  if (whole !== undefined) {
    return [vars[whole]].flat().filter((value): value is string => typeof value === "string" && !/^\*?$/.test(value));
  }
  let complete = true;
  const expanded = entry.replace(REFERENCE, (_, name: string) => {
    const value = vars[name];
    const part = typeof value === "string" || typeof value === "number" ? String(value) : "";
    complete &&= PLAIN_PART.test(part);
    return part;
  });
  return complete ? [expanded] : [];
}

function orNothing(normalise: (entry: string) => string): (entry: string) => string[] {
  return (entry) => {
    try {
      return [normalise(entry)];
    } catch {
      return [];
    }
  };
}
