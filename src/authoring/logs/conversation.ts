import { type Call, readCall } from "../../core/call.ts";
import { findFlaw, type Json } from "../../core/json/value.ts";
import type { Observation } from "../../core/session/observe.ts";
import type { Step } from "../replay.ts";

/** A log that cannot be read. The message follows the file's name. */
export class LogError extends Error {
  constructor(where: string, problem: string) {
    super(where === "" ? problem : `${where} ${problem}`);
  }
}

export interface LoggedCall {
  readonly id: string | undefined;
  /** Undefined for a malformed call. */
  readonly call: Call | undefined;
}

/** Gathers what a host would have told the daemon while this conversation ran. */
export class Conversation {
  readonly steps: Step[] = [];
  readonly calls: LoggedCall[] = [];
  /** Where the replay knows less than the host did. */
  readonly notes = new Set<string>();
  messages = 0;
  /** The calls that were written since the model last read something. */
  private turn: Json[] | undefined;
  private readonly makers = new Map<string, { tool: string | undefined; turn: Json[] }>();

  call(raw: Json, id: Json | undefined): void {
    if (!this.turn) {
      this.turn = [];
      // The log goes on, so a call that would have asked did run, and what follows must know that.
      this.steps.push({ calls: this.turn, mayRun: "asked" });
    }
    const given = findFlaw(raw) ?? raw;
    const read = readCall(given);
    const call = typeof read === "string" ? undefined : read;
    this.turn.push(given);
    this.calls.push({ id: typeof id === "string" ? id : undefined, call });
    if (typeof id !== "string") return;
    // Some servers number their calls afresh in each turn. Within one, a shared id leaves the result's tool unknown.
    const twin = this.makers.get(id);
    const isAmbiguous = twin?.turn === this.turn && twin.tool !== call?.name;
    this.makers.set(id, { tool: isAmbiguous ? undefined : call?.name, turn: this.turn });
  }

  /** A result's own word on its tool counts only in the formats that have no ids. */
  result(of: { id?: Json; name?: Json }, content: Json | undefined, isError: boolean): void {
    const named = of.id == null && typeof of.name === "string" ? of.name : undefined;
    const tool = typeof of.id === "string" ? this.makers.get(of.id)?.tool : named;
    if (tool === undefined) this.notes.add("a result that matches no one readable call counted as untrusted");
    this.observe({ source: "tool", tool, content, isError });
  }

  untrusted(origin: string, content?: Json): void {
    this.observe({ source: "report", origin, content });
  }

  missesHistory(): void {
    this.notes.add("a log refers to earlier messages that it does not hold, which counted as untrusted");
    this.untrusted("earlier messages that are not in the log");
  }

  observe(observation: Observation): void {
    this.turn = undefined;
    // The daemon refuses such a report, and taints the session.
    const isRefused = findFlaw(observation.content) !== undefined;
    this.steps.push({ observation: isRefused ? { source: "report", origin: "an unreadable message" } : observation });
  }
}
