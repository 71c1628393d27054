import { ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { ALLOWED, type Decision } from "../core/decision.ts";
import type { Json } from "../core/json/value.ts";
import { writeJson } from "../core/json/write.ts";
import { RequestError } from "../gate/errors.ts";
import type { Output } from "./output.ts";

/** A decision, which is the most frequent result and so is written by hand, or any other result as JSON text. */
export type Result = Decision | string;

export interface Response {
  readonly id: Json;
  readonly outcome: Result | ResponseError<unknown>;
}

/** A list answers a batch. */
export type Reply = Response | Response[];

const START = Buffer.from('{"jsonrpc":"2.0","id":');
const ALLOWED_END = Buffer.from(`,"result":${JSON.stringify(ALLOWED)}}`);
const CLOSE = 0x7d;

export function writeReply(output: Output, reply: Reply): void {
  if (!Array.isArray(reply)) {
    writeResponse(output, reply);
    return;
  }
  reply.forEach((response, index) => {
    output.byte(index === 0 ? 0x5b : 0x2c);
    writeResponse(output, response);
  });
  output.byte(0x5d);
}

function writeResponse(output: Output, { id, outcome }: Response): void {
  output.bytes(START);
  if (typeof id === "number" && (id & 0x7fffffff) === id) output.digits(id | 0);
  else output.text(writeJson(id));

  if (outcome === ALLOWED) output.bytes(ALLOWED_END);
  else if (typeof outcome === "string") output.text(`,"result":${outcome}}`);
  else if (outcome instanceof ResponseError) output.text(`,"error":${JSON.stringify(outcome.toJson())}}`);
  else if (outcome.allowed) output.text(`,"result":${JSON.stringify(outcome)}}`);
  else writeRefusal(output, outcome);
}

/** For each rule, its refusals up to their reason: a denial, then an ask. */
const openings = new Map<string, Buffer[]>();

function writeRefusal(output: Output, { needsApproval, rule, reason, approval }: Decision): void {
  let opening = openings.get(rule);
  if (!opening) {
    opening = [false, true].map((asks) =>
      Buffer.from(`,"result":{"allowed":false,"needsApproval":${asks},"rule":${JSON.stringify(rule)},"reason":`),
    );
    openings.set(rule, opening);
  }
  output.bytes(opening[needsApproval ? 1 : 0] as Buffer);
  output.quoted(reason);
  if (approval) {
    output.text(`,"approval":{"id":"${approval.id}","expiresAt":"${approval.expiresAt}","preview":`);
    output.quoted(approval.preview);
    output.byte(CLOSE);
  }
  output.byte(CLOSE);
  output.byte(CLOSE);
}

export function asResponseError(error: unknown): ResponseError<unknown> {
  if (error instanceof ResponseError) return error;
  const code = error instanceof RequestError ? ErrorCodes.InvalidParams : ErrorCodes.InternalError;
  return new ResponseError(code, error instanceof Error ? error.message : String(error));
}
