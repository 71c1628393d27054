import type { Call } from "../core/call.ts";
import type { Decision } from "../core/decision.ts";
import type { Json } from "../core/json/value.ts";

/** What the gate reports. It holds real values, which a log must turn into hashes and never write. */
export interface AuditEntry {
  readonly session: string;
  /** The policy's hash. */
  readonly policy: string;
  readonly what:
    | { readonly event: "decision"; readonly call?: Call; readonly decision: Decision; readonly dryRun: boolean }
    | { readonly event: "taint"; readonly tool?: string; readonly source?: string; readonly content?: Json }
    | {
        readonly event: "approval";
        readonly id: string;
        readonly tool: string;
        readonly state: "approved" | "rejected";
        /** The call as canonical JSON. */
        readonly call: string;
      };
}

export interface AuditLog {
  /**
   * Settles once the record is written, and rejects if it cannot be. Entries that are appended in one synchronous run
   * are written together, in order, and share one promise.
   */
  append(entry: AuditEntry): Promise<void>;
  close(): Promise<void>;
}
