import { andThen, type Eventual, orElse } from "../core/eventual.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { SessionEvent } from "../core/session/events.ts";
import { type Observation, observe } from "../core/session/observe.ts";
import { assumeTheWorst, inherit, type Session } from "../core/session/session.ts";
import { realFiles } from "../outbound/files.ts";
import type { Sessions } from "./sessions.ts";

const UNSTORED = "a report that could not be stored";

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
  observation: Observation,
  fromKey: string | undefined,
): Eventual<Reported> {
  const commit = (session: Session, from: Session | undefined): Eventual<Reported> => {
    const events: SessionEvent[] = [
      ...(from ? inherit(from, session) : []),
      ...observe(policy, session, observation, realFiles),
    ];
    const taints = events.some((event) => event.type === "taint");
    const tainted = taints || session.taintedBy !== undefined;
    return andThen(sessions.add(key, events), () => ({ tainted, taints }));
  };
  const attempt = (): Eventual<Reported> =>
    andThen(fromKey === undefined ? undefined : sessions.load(fromKey), (from) =>
      andThen(sessions.load(key), (session) => commit(session, from)),
    );
  const recover = (error: unknown): Eventual<Reported> => {
    const mayBePrivate = fromKey !== undefined || policy.tool(observation.tool ?? "")?.private;
    sessions.owe(key, mayBePrivate ? assumeTheWorst(UNSTORED) : [{ type: "taint", source: UNSTORED }]);
    throw error;
  };
  return sessions.lanes.run(key, () => orElse(attempt, recover), fromKey);
}
