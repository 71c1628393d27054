import type { KeyObject } from "node:crypto";
import { nodeCrypto } from "../hash.ts";

/** What precedes the 32 bytes of an Ed25519 public key in its standard (SPKI) encoding. */
const SPKI_PREFIX = Buffer.from("302a300506032b6570032100", "hex");

/** Reads an Ed25519 public key in base64: its 32 bytes, or SPKI with or without the PEM lines. */
export function readPublicKey(text: string): KeyObject {
  const bytes = Buffer.from(text.replace(/-----(?:BEGIN|END) PUBLIC KEY-----/g, ""), "base64");
  const key = bytes.length === 32 ? Buffer.concat([SPKI_PREFIX, bytes]) : bytes;
  if (key.length !== SPKI_PREFIX.length + 32 || !SPKI_PREFIX.equals(key.subarray(0, SPKI_PREFIX.length))) {
    throw new Error("not an Ed25519 public key; `callgate approvals keygen` prints one");
  }
  return nodeCrypto().createPublicKey({ key, format: "der", type: "spki" });
}

/** The bytes that an approver signs. `call` is the call's canonical JSON. */
export function signedMessage(id: string, call: string): Buffer {
  return Buffer.from(`callgate approval 1\n${id}\n${call}`);
}

export function isSignedBy(
  approvers: readonly KeyObject[],
  { id, call, signature }: { id: string; call: string; signature: string | undefined },
): boolean {
  const bytes = Buffer.from(signature ?? "", "base64");
  return bytes.length === 64 && approvers.some((key) => nodeCrypto().verify(null, signedMessage(id, call), key, bytes));
}
