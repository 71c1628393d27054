import type { AuditLog } from "./entry.ts";

export function openAuditLog(file: string): AuditLog {
  throw new Error(`cannot write ${file}: there is no audit log yet`);
}
