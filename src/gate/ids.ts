import { nodeCrypto, sha256 } from "../core/hash.ts";
import { detached } from "../core/text.ts";

const KEY_DIGITS = 24;
const RANDOM_DIGITS = 24;
const APPROVAL_ID = /^[0-9a-f]{48}$/;

let pool = "";
let used = 0;

/** 96 random bits. Drawn in bulk, because a call for each costs more than a decision. */
export function randomId(): string {
  if (used + RANDOM_DIGITS > pool.length) {
    pool = nodeCrypto().randomBytes(6144).toString("hex");
    used = 0;
  }
  used += RANDOM_DIGITS;
  return pool.slice(used - RANDOM_DIGITS, used);
}

/** Where a store keeps a session. Hashed, so that any name is safe as a file name. */
export function keyOfSession(name: string): string {
  return detached(sha256(JSON.stringify(name)).slice(0, KEY_DIGITS));
}

/** Ends in its session's key, so that any process can find the approval from its id alone. */
export function newApprovalId(key: string): string {
  return randomId() + key;
}

export function keyOfApproval(id: string): string | undefined {
  return APPROVAL_ID.test(id) ? id.slice(RANDOM_DIGITS) : undefined;
}
