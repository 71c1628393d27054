/** Why a guard does not pass a value. */
export interface Objection {
  /** Completes "argument `x` …". It may quote the policy but never the value, which an attacker may have written. */
  readonly problem: string;
  /** True when the value has one clear reading and is only outside the list, so that `otherwise: ask` applies. */
  readonly wellFormed: boolean;
}

export function malformed(problem: string): Objection {
  return { problem, wellFormed: false };
}

export function unlisted(problem: string): Objection {
  return { problem, wellFormed: true };
}
