import { LIMITS } from "../limits.ts";
import type { AskEvent, SettleEvent } from "./events.ts";

export type ApprovalState = "pending" | "expired" | SettleEvent["state"];

export interface Approval {
  readonly id: string;
  readonly tool: string;
  readonly rule: string;
  readonly expiresAt: number;
  readonly call: string;
  readonly preview: string;
  state: "pending" | SettleEvent["state"];
  signature: string | undefined;
}

const SETTLED_REMEMBERED = 100;

export function stateOf(approval: Approval, now: number): ApprovalState {
  const open = approval.state === "pending" || approval.state === "approved";
  return open && now >= approval.expiresAt ? "expired" : approval.state;
}

/** One session's approvals. */
export class Approvals {
  /** The size of the open ones' text. */
  characters = 0;
  /** Pending and approved ones by their call, oldest first. */
  private readonly open = new Map<string, Approval>();
  /** Stays where it is between uses. A fresh iterator would step over every deleted entry again. */
  private oldest: Iterator<Approval> | undefined;
  private settled: Approval[] = [];

  get size(): number {
    return this.open.size;
  }

  all(): Approval[] {
    return [...this.settled, ...this.open.values()];
  }

  forCall(call: string, now: number): Approval | undefined {
    const approval = this.open.get(call);
    return approval && now < approval.expiresAt ? approval : undefined;
  }

  withId(id: string): Approval | undefined {
    return this.all().find((approval) => approval.id === id);
  }

  ask({ id, tool, rule, expiresAt, content }: AskEvent): void {
    if (!content) return;
    const { call, preview } = content;
    const replaced = this.open.get(call);
    if (replaced) this.drop(replaced);
    const characters = call.length + preview.length;
    while (
      this.open.size >= LIMITS.approvalsPerSession ||
      (this.open.size > 0 && this.characters + characters > LIMITS.approvalCharactersPerSession)
    ) {
      this.lapseOldest();
    }
    this.open.set(call, { id, tool, rule, expiresAt, call, preview, state: "pending", signature: undefined });
    this.characters += characters;
  }

  settle({ id, state, signature }: SettleEvent): void {
    const approval = this.withId(id);
    if (!approval || this.open.get(approval.call) !== approval) return;
    approval.state = state;
    approval.signature = signature;
    if (state === "approved") return;
    this.drop(approval);
    this.settled = [...this.settled.slice(1 - SETTLED_REMEMBERED), { ...approval, call: "", preview: "" }];
  }

  /** Drops the oldest pending one. A person's yes outlasts a flood of asks, and goes only if nothing is pending. */
  lapseOldest(): void {
    for (let spared = 0; this.open.size > 0; spared++) {
      this.oldest ??= this.open.values();
      const approval: Approval = this.oldest.next().value;
      this.drop(approval);
      if (approval.state === "pending" || spared > this.open.size) return;
      this.open.set(approval.call, approval);
      this.characters += approval.call.length + approval.preview.length;
    }
  }

  private drop(approval: Approval): void {
    this.open.delete(approval.call);
    this.characters -= approval.call.length + approval.preview.length;
    if (approval.state !== "pending") this.oldest = undefined;
  }
}
