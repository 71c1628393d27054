import { LIMITS } from "../limits.ts";
import { detached } from "../text.ts";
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
/** Stands for every map that is empty. Nothing is added to it. */
const NONE = new Map<string, Approval>();
const NONE_SETTLED: readonly Approval[] = [];

export function stateOf(approval: Approval, now: number): ApprovalState {
  const open = approval.state === "pending" || approval.state === "approved";
  return open && now >= approval.expiresAt ? "expired" : approval.state;
}

/** One session's approvals. */
export class Approvals {
  /** The size of the open ones' text. */
  characters = 0;
  // Pending and approved ones by their call, as a queue of two maps: `older` only empties and `newer` only fills. One
  // map that did both for ever would chain its outgrown tables, and V8 would keep every approval until a full collection.
  private older = NONE;
  private newer = NONE;
  private oldest: Iterator<Approval> | undefined;
  private settled: readonly Approval[] = NONE_SETTLED;

  constructor(private readonly keepsPreviews: boolean) {}

  get size(): number {
    return this.older.size + this.newer.size;
  }

  all(): Approval[] {
    return [...this.settled, ...this.older.values(), ...this.newer.values()];
  }

  forCall(call: string, now: number): Approval | undefined {
    const approval = this.open(call);
    return approval && now < approval.expiresAt ? approval : undefined;
  }

  withId(id: string): Approval | undefined {
    return this.all().find((approval) => approval.id === id);
  }

  ask({ id, tool, rule, expiresAt, content }: AskEvent): void {
    if (!content) return;
    const { call } = content;
    const preview = this.keepsPreviews ? detached(content.preview) : "";
    const replaced = this.open(call);
    if (replaced) this.drop(replaced);
    const characters = call.length + preview.length;
    while (
      this.size >= LIMITS.approvalsPerSession ||
      (this.size > 0 && this.characters + characters > LIMITS.approvalCharactersPerSession)
    ) {
      this.lapseOldest();
    }
    this.add({ id, tool: detached(tool), rule, expiresAt, call, preview, state: "pending", signature: undefined });
  }

  settle({ id, state, signature }: SettleEvent): void {
    const approval = this.withId(id);
    if (!approval || this.open(approval.call) !== approval) return;
    approval.state = state;
    approval.signature = signature && detached(signature);
    if (state === "approved") return;
    this.drop(approval);
    this.settled = [...this.settled.slice(1 - SETTLED_REMEMBERED), { ...approval, call: "", preview: "" }];
  }

  /** Drops the oldest pending one. A person's yes outlasts a flood of asks, and goes only if nothing is pending. */
  lapseOldest(): void {
    for (let spared = 0; this.size > 0; spared++) {
      if (this.older.size === 0) {
        this.older = this.newer;
        this.newer = NONE;
      }
      this.oldest ??= this.older.values();
      const approval = this.oldest.next().value as Approval;
      this.drop(approval);
      if (approval.state === "pending" || spared > this.size) return;
      this.add(approval);
    }
  }

  private open(call: string): Approval | undefined {
    return this.newer.get(call) ?? this.older.get(call);
  }

  private add(approval: Approval): void {
    if (this.newer === NONE) this.newer = new Map();
    this.newer.set(approval.call, approval);
    this.characters += approval.call.length + approval.preview.length;
  }

  private drop(approval: Approval): void {
    if (!this.older.delete(approval.call)) this.newer.delete(approval.call);
    if (this.older.size === 0) {
      this.older = NONE;
      this.oldest = undefined;
    }
    this.characters -= approval.call.length + approval.preview.length;
  }
}
