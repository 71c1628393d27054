import { writeJson } from "../core/json/write.ts";
import { LIMITS } from "../core/limits.ts";
import type { MessageEvent, SessionEvent } from "../core/session/events.ts";
import type { Session } from "../core/session/session.ts";

/** The messages that still count: those in the history, and older ones whose text vouches. */
export function liveMessages(messages: readonly MessageEvent[]): MessageEvent[] {
  return messages.filter(({ content }, index) => content || index >= messages.length - LIMITS.historyPerSession);
}

/** The fewest events that lead to the same session, but for its rate limits and counts, which a `Snapshot` holds. */
export function eventsOf(session: Session, messages: readonly MessageEvent[]): SessionEvent[] {
  const { name, vars, allowlist, taintedBy, privateBy } = session;
  // A table, so that a new type of event does not compile until it is kept here.
  const byType: Record<SessionEvent["type"], readonly SessionEvent[]> = {
    open: [{ type: "open", name, vars: writeJson(vars) }],
    narrow: allowlist ? [{ type: "narrow", allowlist: [...allowlist] }] : [],
    taint: taintedBy === undefined ? [] : [{ type: "taint", source: taintedBy }],
    private: privateBy === undefined ? [] : [{ type: "private", source: privateBy }],
    message: messages,
    seen: [{ type: "seen", links: [...session.seenLinks] }],
    written: [{ type: "written", prints: [...session.written] }],
    distrust: [...session.distrusted, ...(session.distrustsAll ? [undefined] : [])].map((tool) => ({
      type: "distrust",
      tool,
    })),
    ask: session.approvals.all().flatMap(({ id, tool, rule, expiresAt, call, preview, state, signature }) => {
      const ask: SessionEvent = { type: "ask", id, tool, rule, expiresAt, content: { call, preview } };
      return state === "pending" ? [ask] : [ask, { type: "settle", id, state, signature }];
    }),
    // Each follows its ask.
    settle: [],
    spend: [],
  };
  return Object.values(byType).flat();
}
