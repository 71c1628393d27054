import { ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { ALLOWED, type Decision } from "../core/decision.ts";
import { RequestError } from "../gate/errors.ts";

const ALLOWED_JSON = JSON.stringify(ALLOWED);

export function decisionJson(decision: Decision): string {
  return decision === ALLOWED ? ALLOWED_JSON : JSON.stringify(decision);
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
