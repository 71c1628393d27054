import { decide, type Outcome } from "../core/decide/decide.ts";
import type { Answers, Request } from "../core/decide/request.ts";
import { denial } from "../core/decision.ts";
import { andThen, type Eventual } from "../core/eventual.ts";
import type { Policy } from "../core/policy/policy.ts";
import { isContested } from "../core/session/events.ts";
import type { Session } from "../core/session/session.ts";
import { realFiles } from "../outbound/files.ts";
import { StoreError } from "../store/store.ts";
import { newApprovalId } from "./ids.ts";
import { fetchNeeds, type NeedsAnswerer } from "./needs.ts";
import type { Sessions } from "./sessions.ts";

export const MOST_ATTEMPTS = 100;
export const TOO_BUSY = "other processes keep changing the session; try again";

/** Takes one turn from loading its session to committing what was decided. */
export class Routing {
  private attempts = 0;
  private answers: Answers | undefined;

  constructor(
    private readonly sessions: Sessions,
    private readonly policy: Policy,
    private readonly key: string,
    private readonly request: Request,
    private readonly answerNeeds: NeedsAnswerer = fetchNeeds,
  ) {}

  /** A store that fails denies every call. An unknown session is the host's fault, and is thrown. */
  run(): Eventual<Outcome> {
    try {
      const outcome = this.attempt();
      return outcome instanceof Promise ? outcome.catch((error) => this.denyAll(error)) : outcome;
    } catch (error) {
      return this.denyAll(error);
    }
  }

  private attempt(): Eventual<Outcome> {
    if (++this.attempts > MOST_ATTEMPTS) throw new StoreError(TOO_BUSY);
    const now = Date.now();
    const session = this.sessions.load(this.key, now);
    return session instanceof Promise
      ? session.then((late) => this.decideIn(late, Date.now()))
      : this.decideIn(session, now);
  }

  private decideIn(session: Session, now: number): Eventual<Outcome> {
    const { policy, key, request, answers } = this;
    const facts = { now, files: realFiles, newApprovalId: () => newApprovalId(key), answers };
    const outcome = decide(policy, session, request, facts);
    const { needs, events } = outcome;
    if (needs.length > 0) {
      return this.answerNeeds(policy, needs, answers).then((fetched) => {
        this.answers = fetched;
        return this.attempt();
      });
    }
    if (events.length === 0 || request.dryRun) return outcome;
    const committed = this.sessions.store.commit(key, events, events.some(isContested) ? session.version : undefined);
    return andThen(committed, (won) => (won ? outcome : this.attempt()));
  }

  private denyAll(error: unknown): Outcome {
    if (!(error instanceof StoreError)) throw error;
    const decision = denial("unavailable", `the session's state cannot be used: ${error.message}`);
    return { decisions: this.request.calls.map(() => decision), calls: [], events: [], needs: [] };
  }
}
