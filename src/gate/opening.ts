import { andThen, type Eventual } from "../core/eventual.ts";
import type { JsonObject } from "../core/json/value.ts";
import { canonicalJson, writeJson } from "../core/json/write.ts";
import { LIMITS } from "../core/limits.ts";
import type { SessionEvent } from "../core/session/events.ts";
import { assumeTheWorst, inherit, type Session } from "../core/session/session.ts";
import { plainName } from "../core/text.ts";
import { RequestError } from "./errors.ts";
import type { Sessions } from "./sessions.ts";

export interface OpenParams {
  readonly session?: string;
  readonly allowlist?: readonly string[];
  readonly vars?: JsonObject;
  readonly parent?: string;
  readonly resume?: boolean;
}

export function open(sessions: Sessions, name: string, params: OpenParams): Eventual<void> {
  const key = sessions.keyOf(name);
  const parentKey = params.parent === undefined ? undefined : sessions.keyOf(params.parent);

  const start = (parent: Session | undefined): Eventual<void> => {
    for (const [variable, value] of Object.entries(params.vars ?? {})) {
      const inherited = parent?.vars[variable];
      // Rules and lists rest on these, so a change could widen what the child may do.
      if (inherited === undefined || canonicalJson(inherited) === canonicalJson(value)) continue;
      throw new RequestError(`a child cannot change its parent's var \`${plainName(variable)}\`; give it another name`);
    }
    // These only tighten, so they also apply to a session that is joined.
    const restrictions: SessionEvent[] = parent ? inherit(parent) : [];
    for (const allowlist of [parent?.allowlist, params.allowlist]) {
      if (allowlist) restrictions.push({ type: "narrow", allowlist: [...allowlist] });
    }
    const vars = writeJson({ ...parent?.vars, ...params.vars });
    if (vars.length > LIMITS.varsCharacters) {
      throw new RequestError(`\`vars\` hold more than the limit of ${LIMITS.varsCharacters} characters of JSON`);
    }
    const first: SessionEvent = { type: "open", name, vars };
    const past = params.resume ? assumeTheWorst("being resumed without its earlier state") : [];
    return andThen(sessions.create(key, [first, ...restrictions, ...past]), (created) => {
      if (created) return;
      if (!params.resume) throw new RequestError("the session is open already; pass resume: true to join it");
      return sessions.add(key, restrictions);
    });
  };
  return sessions.lanes.run(
    key,
    () => andThen(parentKey === undefined ? undefined : sessions.load(parentKey), start),
    parentKey,
  );
}
