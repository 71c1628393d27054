import { andThen, type Eventual, orElse } from "../core/eventual.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { SessionEvent } from "../core/session/events.ts";
import { type Observation, observe } from "../core/session/observe.ts";
import { assumeTheWorst, inherit, type Session } from "../core/session/session.ts";
import { realFiles } from "../outbound/files.ts";
import { LOST_REPORT, type Sessions } from "./sessions.ts";

/** What stands in for a report that was refused or could not be stored. */
export function eventsOfLost(
  policy: Policy,
  about: Pick<Observation, "tool" | "from" | "mayBePrivate">,
): SessionEvent[] {
  const { tool, from, mayBePrivate } = about;
  const isPrivate =
    from !== undefined ||
    (tool !== undefined && policy.tool(tool)?.private) ||
    (mayBePrivate && policy.hasPrivateTools);
  return isPrivate ? assumeTheWorst(LOST_REPORT.source) : [LOST_REPORT];
}

export interface Report extends Observation {
  /** Leaves a message out of the session's history unless it vouches. Most results then cost no write to the store. */
  readonly onlyIfNew?: boolean;
}

export interface Reported {
  /** Whether the session is tainted now, and whether this observation would have done it alone. */
  readonly tainted: boolean;
  readonly taints: boolean;
}

/** Commits an observation. Whatever goes wrong, the session is left tainted, or is owed its taint. */
export function report(
  sessions: Sessions,
  policy: Policy,
  key: string,
  observation: Report,
  fromKey: string | undefined,
): Eventual<Reported> {
  const commit = (session: Session, from: Session | undefined): Eventual<Reported> => {
    const events: SessionEvent[] = [
      ...(from ? inherit(from, session) : []),
      ...observe(policy, session, observation, realFiles),
    ];
    const taints = events.some((event) => event.type === "taint");
    const tainted = taints || session.taintedBy !== undefined;
    const kept = observation.onlyIfNew ? events.filter((event) => changes(session, event)) : events;
    return andThen(sessions.add(key, kept), () => ({ tainted, taints }));
  };
  const attempt = (): Eventual<Reported> =>
    andThen(fromKey === undefined ? undefined : sessions.load(fromKey), (from) =>
      andThen(sessions.load(key), (session) => commit(session, from)),
    );
  const recover = (error: unknown): Eventual<Reported> => {
    sessions.owe(key, eventsOfLost(policy, observation));
    throw error;
  };
  return sessions.lanes.run(key, () => orElse(attempt, recover), fromKey);
}

function changes(session: Session, event: SessionEvent): boolean {
  if (event.type === "taint") return session.taintedBy === undefined;
  if (event.type === "private") return session.privateBy === undefined;
  return event.type !== "message" || event.content !== undefined;
}
