import type * as api from "./api.ts";

export class CallgateError extends Error implements api.CallgateError {
  override readonly name = "CallgateError";

  constructor(
    message: string,
    readonly code: number | undefined = undefined,
  ) {
    super(message);
  }
}

export class Refused extends Error implements api.Refused {
  override readonly name = "Refused";

  constructor(
    readonly decision: api.Decision,
    options?: ErrorOptions,
  ) {
    super(`${decision.needsApproval ? "Not approved" : "Denied"}: ${decision.reason}`, options);
  }
}
