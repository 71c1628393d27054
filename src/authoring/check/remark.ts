import type { Place } from "../../core/policy/fault.ts";

/** Something that `check` has to say about one place in a policy. */
export interface Remark {
  readonly kind:
    | "ill-formed"
    | "failed"
    | "vacuous-test"
    | "leak"
    | "free-form"
    | "writable-trust"
    | "never-fires"
    | "unusable";
  readonly place: Place;
  readonly message: string;
}

export function isFailure({ kind }: Remark): boolean {
  return kind === "ill-formed" || kind === "failed";
}
