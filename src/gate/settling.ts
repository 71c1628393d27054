import { andThen, type Eventual } from "../core/eventual.ts";
import type { Policy } from "../core/policy/policy.ts";
import { type Approval, stateOf } from "../core/session/approvals.ts";
import type { SettleEvent } from "../core/session/events.ts";
import { isSignedBy } from "../core/session/signature.ts";
import { type Store, StoreError } from "../store/store.ts";
import { RequestError } from "./errors.ts";
import { MOST_ATTEMPTS, TOO_BUSY } from "./routing.ts";

export const NO_SUCH_APPROVAL = "there is no such approval; it may have lapsed, or its session may be closed";

/** An approval together with the name of its session. */
export type HeldApproval = Approval & { readonly session: string };

/** The approval that an answer is for. A yes needs a pending one; a no can also take back a yes that is still unused. */
export function answerable(
  store: Store,
  policy: Policy,
  key: string,
  answer: SettleEvent,
): Eventual<{ held: HeldApproval; version: number }> {
  return andThen(store.load(key), (session) => {
    const approval = session?.approvals.withId(answer.id);
    if (!session || !approval) throw new RequestError(NO_SUCH_APPROVAL);
    const state = stateOf(approval, Date.now());
    if (state !== "pending" && !(state === "approved" && answer.state === "rejected")) {
      throw new RequestError(`the approval is already ${state}`);
    }
    const { approvers } = policy;
    if (
      answer.state === "approved" &&
      approvers &&
      !isSignedBy(approvers, { ...approval, signature: answer.signature })
    ) {
      throw new RequestError(
        "the policy needs an approver's signature over this id and call; see `callgate approvals sign`",
      );
    }
    return { held: { ...approval, session: session.name }, version: session.version };
  });
}

/** Commits a person's answer. */
export function settle(
  store: Store,
  policy: Policy,
  key: string,
  answer: SettleEvent,
  attempt = 1,
): Eventual<HeldApproval> {
  if (attempt > MOST_ATTEMPTS) throw new StoreError(TOO_BUSY);
  return andThen(answerable(store, policy, key, answer), ({ held, version }) =>
    andThen(store.commit(key, [answer], version), (won) =>
      won ? held : settle(store, policy, key, answer, attempt + 1),
    ),
  );
}

export function pendingIn(store: Store): Eventual<HeldApproval[]> {
  return andThen(store.all(), (sessions) =>
    sessions
      .flatMap((session) => session.approvals.all().map((approval) => ({ ...approval, session: session.name })))
      .filter((approval) => stateOf(approval, Date.now()) === "pending")
      .sort((a, b) => a.expiresAt - b.expiresAt),
  );
}
