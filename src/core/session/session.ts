import { parseJson } from "../json/read.ts";
import { BYTES_PER_WEIGHT, type JsonObject, newObject, weightOf } from "../json/value.ts";
import { LIMITS } from "../limits.ts";
import { detached } from "../text.ts";
import { Trust } from "../trust/trust.ts";
import { Approvals } from "./approvals.ts";
import type { MessageEvent, SessionEvent } from "./events.ts";

const NO_VARS = newObject();
const REQUESTS_KEPT = 8;
/** Shared, because an empty set takes some 200 bytes and most sessions never fill theirs. */
const NOTHING: ReadonlySet<never> = new Set();
const NOTHING_SPENT: ReadonlyMap<string, number[]> = new Map();
const NO_REQUESTS: readonly string[] = [];
/** About what each thing that a session keeps takes in memory. */
const BYTES = { character: 2, name: 64, link: 144, word: 32, message: 400 };

function including<T>(set: ReadonlySet<T>, item: T): ReadonlySet<T> {
  return (set === NOTHING ? new Set<T>() : (set as Set<T>)).add(item);
}

/** What is known of one conversation: the sum of its events. Only a store calls `apply`. */
export class Session {
  /** How many commits it reflects. */
  version = 0;
  name = "";
  vars: JsonObject = NO_VARS;
  allowlist: ReadonlySet<string> | undefined;
  /** What first tainted it, and what first made it private. Neither ever clears. */
  taintedBy: string | undefined;
  privateBy: string | undefined;

  readonly trust = new Trust();
  seenLinks: ReadonlySet<string> = NOTHING;
  written: ReadonlySet<number> = NOTHING;
  distrusted: ReadonlySet<string> = NOTHING;
  distrustsAll = false;

  readonly approvals: Approvals;
  /** For each rate limit, the times of its latest calls, oldest first. */
  spent: ReadonlyMap<string, number[]> = NOTHING_SPENT;
  /** The latest messages, without their text, and how many there have been. */
  history: Omit<MessageEvent, "type" | "content">[] = [];
  messages = 0;
  /** The user's latest messages, which a judge is shown. */
  requests: readonly string[] = NO_REQUESTS;

  private varsBytes = 0;
  private allowlistBytes = 0;

  /** A preview is kept for `callgate approvals`, so a store that no other process can reach has no use for it. */
  constructor({ keepsPreviews = true } = {}) {
    this.approvals = new Approvals(keepsPreviews);
  }

  /** An estimate of the memory that it has gathered, apart from approvals. */
  get bytes(): number {
    const { varsBytes, allowlistBytes, trust, seenLinks, written, history } = this;
    return (
      varsBytes +
      allowlistBytes +
      trust.bytes +
      seenLinks.size * BYTES.link +
      written.size * BYTES.word +
      history.length * BYTES.message
    );
  }

  apply(events: readonly SessionEvent[]): void {
    for (const event of events) this.applyOne(event);
    this.version++;
  }

  setSpent(counter: string, times: number[]): void {
    this.spent = (this.spent === NOTHING_SPENT ? new Map() : (this.spent as Map<string, number[]>)).set(counter, times);
  }

  private applyOne(event: SessionEvent): void {
    switch (event.type) {
      case "open":
        this.name = detached(event.name);
        this.vars = event.vars === "{}" ? NO_VARS : (parseJson(event.vars) as JsonObject);
        if (this.vars !== NO_VARS)
          this.varsBytes = event.vars.length * BYTES.character + weightOf(this.vars) * BYTES_PER_WEIGHT;
        break;
      case "narrow":
        this.allowlist = new Set(event.allowlist.filter((tool) => this.allowlist?.has(tool) ?? true).map(detached));
        this.allowlistBytes = [...this.allowlist].reduce(
          (sum, tool) => sum + BYTES.name + tool.length * BYTES.character,
          0,
        );
        break;
      case "taint":
        this.taintedBy ??= event.source;
        break;
      case "private":
        this.privateBy ??= event.source;
        break;
      case "message":
        this.addMessage(event);
        break;
      case "seen":
        for (const link of event.links) {
          if (this.seenLinks.size < LIMITS.seenLinksPerSession) this.seenLinks = including(this.seenLinks, link);
        }
        break;
      case "written":
        // With some of the model's words forgotten, no result could be told from an echo.
        if (this.written.size + event.prints.length > LIMITS.writtenWordsPerSession) this.distrustsAll = true;
        else for (const print of event.prints) this.written = including(this.written, print);
        break;
      case "distrust":
        if (event.tool === undefined || this.distrusted.size >= LIMITS.historyPerSession) this.distrustsAll = true;
        else this.distrusted = including(this.distrusted, detached(event.tool));
        break;
      case "spend": {
        const times = this.spent.get(event.counter) ?? [];
        times.push(event.at);
        this.setSpent(event.counter, times.length > 2 * event.keep ? times.slice(-event.keep) : times);
        break;
      }
      case "ask":
        this.approvals.ask(event);
        break;
      case "settle":
        this.approvals.settle(event);
        break;
      default:
        throw new Error("the session holds an event that this version of callgate does not know");
    }
  }

  private addMessage({ source, origin, taints, vouches, note, content = [] }: MessageEvent): void {
    const message = { source, origin, taints, vouches, note };
    this.messages++;
    // A first `push` would make room for 17.
    if (this.history.length === 0) this.history = [message];
    else if (this.history.push(message) > LIMITS.historyPerSession) this.history.shift();
    for (const grant of content) {
      this.trust.add(grant);
      if (source === "user") this.requests = [...this.requests.slice(1 - REQUESTS_KEPT), detached(grant.text)];
    }
  }
}

/** The events that carry one session's taint, privacy and memory of the model's own words over to another. */
export function inherit(from: Session, into?: Session): SessionEvent[] {
  const events: SessionEvent[] = [];
  const via = (source: string): string =>
    source.endsWith(", by way of another session") ? source : `${source}, by way of another session`;
  if (from.taintedBy !== undefined) events.push({ type: "taint", source: via(from.taintedBy) });
  if (from.privateBy !== undefined) events.push({ type: "private", source: via(from.privateBy) });
  const prints = [...from.written].filter((print) => !into?.written.has(print));
  if (prints.length > 0) events.push({ type: "written", prints });
  if (from.distrustsAll) events.push({ type: "distrust" });
  for (const tool of from.distrusted) if (!into?.distrusted.has(tool)) events.push({ type: "distrust", tool });
  return events;
}

/** What is assumed of a session whose past is not known. */
export function assumeTheWorst(cause: string): SessionEvent[] {
  return [
    { type: "taint", source: cause },
    { type: "private", source: cause },
  ];
}
