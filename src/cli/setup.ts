import type { Policy } from "../core/policy/policy.ts";
import { Gate } from "../gate/gate.ts";
import type { PolicyFile } from "../gate/policy-file.ts";
import { openStore } from "../store/open.ts";
import type { Log } from "./log.ts";

export const POLICY_FLAG = { policy: { type: "string", default: "callgate.yaml" } } as const;

export const GATE_FLAGS = {
  ...POLICY_FLAG,
  state: { type: "string" },
  audit: { type: "string" },
  quiet: { type: "boolean" },
  "report-only": { type: "boolean" },
} as const;

export const GATE_HELP = `  --policy FILE    the policy, in YAML or JSON (default: callgate.yaml)
  --state WHERE    keep sessions in a folder, or on a redis:// server
  --audit FILE     append a hash-chained record of each decision, taint and approval
  --quiet          do not print refusals on stderr
  --report-only    let refused calls pass, and only record them`;

export interface GateFlags {
  readonly state?: string;
  readonly audit?: string;
  readonly quiet?: boolean;
  readonly "report-only"?: boolean;
}

/** The gate that the common flags describe. Without `state`, its sessions are in memory. */
export async function openGate(policy: Policy, flags: GateFlags, log: Log): Promise<Gate> {
  const reportOnly = flags["report-only"];
  if (reportOnly) log.line("report-only mode: calls that the policy refuses are let through");
  const gate: Gate = new Gate({
    policy,
    store: await openStore(flags.state, () => gate.policy.sessionMs),
    audit: flags.audit === undefined ? undefined : (await import("../audit/log.ts")).openAuditLog(flags.audit),
    reportOnly,
    onRefusal: flags.quiet ? undefined : log.refusal,
  });
  return gate;
}

/** Keeps a gate's policy in step with its file. */
export function followPolicy(file: PolicyFile, gate: Gate, log: Log): void {
  file.watch(() => {
    try {
      gate.policy = file.load(gate.policy.source.served);
      log.line(`reloaded ${file.path}`);
    } catch (error) {
      log.line(`keeping the last good policy: ${(error as Error).message}`);
    }
  });
}
