import type { Call } from "../core/call.ts";
import type { Request } from "../core/decide/request.ts";
import type { Decision } from "../core/decision.ts";
import { allOf, andThen, type Eventual, ignore, orElse } from "../core/eventual.ts";
import type { Json } from "../core/json/value.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { SettleEvent } from "../core/session/events.ts";
import type { Observation } from "../core/session/observe.ts";
import type { Session } from "../core/session/session.ts";
import { type Store, StoreError } from "../store/store.ts";
import { RequestError } from "./errors.ts";
import { keyOfApproval, randomId } from "./ids.ts";
import { reportOn, type SessionReport } from "./inspect.ts";
import type { NeedsAnswerer } from "./needs.ts";
import { type OpenParams, open } from "./opening.ts";
import { Recorder, type RecorderOptions } from "./recorder.ts";
import { eventsOfLost, type Report, report } from "./reporting.ts";
import { Routing } from "./routing.ts";
import { Sessions } from "./sessions.ts";
import { answerable, type HeldApproval, NO_SUCH_APPROVAL, pendingIn, settle } from "./settling.ts";

export interface GateOptions extends RecorderOptions {
  readonly policy: Policy;
  readonly store: Store;
  /** Answers in place of DNS and the judge, for trying a policy out. */
  readonly answerNeeds?: NeedsAnswerer;
  readonly onRefusal?: (decision: Decision, call: Call | undefined, session: string | undefined) => void;
}

/** Without `session`, a message is for the connection's own. */
interface InSession {
  readonly session?: string;
}
export type TurnParams = InSession & Request;
export type RouteParams = Omit<TurnParams, "calls"> & { readonly call: Json };
export type ObserveParams = InSession & Report;

/**
 * The one entry for every way in: load, decide, fetch what is needed, commit, audit. One gate is one connection.
 * Methods answer at once where they can. They throw a `RequestError` for the host's faults; those that do not decide
 * also throw a `StoreError`.
 */
export class Gate {
  /** Replaced when the policy file changes. Sessions carry on. */
  policy: Policy;
  private readonly sessions: Sessions;
  private readonly recorder: Recorder;

  constructor(private readonly options: GateOptions) {
    this.policy = options.policy;
    this.sessions = new Sessions(options.store);
    this.recorder = new Recorder(options, this.sessions.ownName);
  }

  route({ session, call, allowlist, tainted, sources, dryRun, mayRun, scope }: RouteParams): Eventual<Decision> {
    return this.decideTurn({ session, calls: [call], allowlist, tainted, sources, dryRun, mayRun, scope }, first);
  }

  routeAll(params: TurnParams): Eventual<readonly Decision[]> {
    return this.decideTurn(params, (decisions) => decisions);
  }

  private decideTurn<Answer>(params: TurnParams, answer: (decisions: readonly Decision[]) => Answer): Eventual<Answer> {
    const { sessions, policy } = this;
    if (params.tainted !== undefined && params.session !== undefined) {
      const refuse = (): never => {
        throw new RequestError("`tainted` is valid only without `session`; use markTainted for a named session");
      };
      return params.tainted ? andThen(this.reportLost([params.session]), refuse) : refuse();
    }
    const key = sessions.keyOf(params.session);
    const request: Request = this.options.reportOnly ? { ...params, mayRun: "all" } : params;
    const { answerNeeds } = this.options;
    const outcome = sessions.lanes.run(key, () => new Routing(sessions, policy, key, request, answerNeeds).run());
    return andThen(outcome, (decided) => this.recorder.turn(decided, params, policy, answer));
  }

  markTainted({ session, source, content }: InSession & { source?: string; content?: Json }): Eventual<void> {
    return andThen(this.observe({ session, source: "report", origin: source, content }), ignore);
  }

  /** Returns whether the session is tainted afterwards. */
  observe(params: ObserveParams): Eventual<boolean> {
    const { sessions, policy } = this;
    const { session, from, tool, origin, content } = params;
    const fromKey = from === undefined ? undefined : sessions.keyOf(from);
    return andThen(report(sessions, policy, sessions.keyOf(session), params, fromKey), ({ tainted, taints }) => {
      const written = taints
        ? this.recorder.audit(session, policy, { event: "taint", tool, source: origin, content })
        : undefined;
      return andThen(written, () => tainted);
    });
  }

  /**
   * Taints the sessions of a report that was refused or unreadable; all of the connection's if they cannot be told.
   * `about` is what could be read of it. Never fails: what cannot be stored now is stored later.
   */
  reportLost(
    names?: readonly (string | undefined)[],
    about: Pick<Observation, "tool" | "from"> = {},
  ): Eventual<unknown> {
    const { sessions, policy } = this;
    const suspects = names?.map((name) => [name, sessions.keyOf(name)] as const) ?? sessions.suspectAll();
    const work = suspects.map(([name, key]) => {
      const tainted = (): Eventual<unknown> =>
        sessions.lanes.run(key, () => {
          sessions.owe(key, eventsOfLost(policy, about));
          return sessions.load(key);
        });
      return orElse(() => andThen(tainted(), () => this.recorder.audit(name, policy, { event: "taint" })), ignore);
    });
    return allOf(work);
  }

  /** Holds the session's later messages until `source` is known, and taints it if there is one. */
  async taintInTurn(session: string | undefined, source: Promise<string | undefined>): Promise<Session> {
    const { sessions, policy } = this;
    const key = sessions.keyOf(session);
    // It may fail before its turn comes.
    source.catch(ignore);
    return sessions.lanes.run(key, async () => {
      const cause = await source;
      if (cause !== undefined) sessions.owe(key, [{ type: "taint", source: cause }]);
      const state = await sessions.load(key);
      if (cause !== undefined) await this.recorder.audit(session, policy, { event: "taint", source: cause });
      return state;
    });
  }

  /** Logs a refusal of a call that had been allowed. It stands in report-only mode too. */
  async overrule(session: string | undefined, call: Call, decision: Decision): Promise<Decision> {
    await this.recorder.decision(session, this.policy, call, decision);
    return decision;
  }

  /** Returns the session's name. */
  openSession(params: OpenParams): Eventual<string> {
    const name = params.session ?? randomId();
    return andThen(open(this.sessions, name, params), () => name);
  }

  closeSession({ session }: InSession): Eventual<void> {
    const { sessions } = this;
    const key = sessions.keyOf(session);
    // A session that cannot be read can still be closed. A store that is down fails to remove it too.
    const mustBeOpen = (): Eventual<unknown> => orElse<unknown>(() => sessions.load(key), unlessStoreError);
    return sessions.lanes.run(key, () => andThen(mustBeOpen(), () => sessions.remove(key, session)));
  }

  inspect({ session }: InSession): Eventual<SessionReport> {
    const { sessions } = this;
    const key = sessions.keyOf(session);
    return sessions.lanes.run(key, () => andThen(sessions.load(key), reportOn));
  }

  approve({ id, signature }: { id: string; signature?: string }): Eventual<void> {
    return this.answer({ type: "settle", id, state: "approved", signature });
  }

  reject({ id }: { id: string }): Eventual<void> {
    return this.answer({ type: "settle", id, state: "rejected" });
  }

  /** Over every session of the store, oldest first. */
  pendingApprovals(): Eventual<HeldApproval[]> {
    return pendingIn(this.options.store);
  }

  /** Finishes the work under way. Throws a `StoreError` if some taint could not be stored. */
  async close(): Promise<void> {
    try {
      await this.sessions.close();
    } finally {
      await this.options.audit?.close();
    }
  }

  private answer(answer: SettleEvent & { state: "approved" | "rejected" }): Eventual<void> {
    const { policy } = this;
    const { store } = this.options;
    const { id, state } = answer;
    const key = keyOfApproval(id);
    if (key === undefined) throw new RequestError(NO_SUCH_APPROVAL);
    const record = ({ session, tool, call }: HeldApproval): Eventual<void> =>
      this.recorder.audit(session, policy, { event: "approval", id, tool, state, call });
    const commit = (): Eventual<HeldApproval> => settle(store, policy, key, answer);
    // No process can use a yes that the log does not show, and a no counts even if it cannot be logged.
    return this.sessions.lanes.run(key, () =>
      state === "rejected"
        ? andThen(commit(), record)
        : andThen(
            andThen(answerable(store, policy, key, answer), ({ held }) => record(held)),
            () => andThen(commit(), ignore),
          ),
    );
  }
}

function first(decisions: readonly Decision[]): Decision {
  return decisions[0] as Decision;
}

function unlessStoreError(error: unknown): void {
  if (!(error instanceof StoreError)) throw error;
}
