import { ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { ALLOWED, type Decision } from "../core/decision.ts";
import { RequestError } from "../gate/errors.ts";

const ALLOWED_JSON = JSON.stringify(ALLOWED);

/** For each rule, the JSON of its latest refusal up to the approval. The next one mostly has the same reason. */
const latest = new Map<string, { reason: string; needsApproval: boolean; json: string }>();

/** Written by hand because it is the daemon's most frequent output, and `JSON.stringify` costs a fifth of a decision. */
export function decisionJson(decision: Decision): string {
  if (decision === ALLOWED) return ALLOWED_JSON;
  if (decision.allowed) return JSON.stringify(decision);
  const { needsApproval, rule, reason, approval } = decision;
  let refusal = latest.get(rule);
  if (refusal?.reason !== reason || refusal.needsApproval !== needsApproval) {
    refusal = {
      reason,
      needsApproval,
      json: JSON.stringify({ allowed: false, needsApproval, rule, reason }).slice(0, -1),
    };
    latest.set(rule, refusal);
  }
  if (!approval) return `${refusal.json}}`;
  const { id, preview, expiresAt } = approval;
  return `${refusal.json},"approval":{"id":"${id}","preview":${JSON.stringify(preview)},"expiresAt":"${expiresAt}"}}`;
}

/** `id` and `result` are JSON text. */
export function resultReply(id: string, result: string): string {
  return `{"jsonrpc":"2.0","id":${id},"result":${result}}`;
}

export function errorReply(id: string, error: ResponseError<unknown>): string {
  return `{"jsonrpc":"2.0","id":${id},"error":${JSON.stringify(error.toJson())}}`;
}

export function asResponseError(error: unknown): ResponseError<unknown> {
  if (error instanceof ResponseError) return error;
  const code = error instanceof RequestError ? ErrorCodes.InvalidParams : ErrorCodes.InternalError;
  return new ResponseError(code, error instanceof Error ? error.message : String(error));
}
