import { createPrivateKey, generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { writeFileSync } from "node:fs";
import { signedMessage } from "../core/session/signature.ts";
import { readText } from "../gate/policy-file.ts";

const PUBLIC_KEY_BYTES = 32;

/** Writes a new private key, and returns its public key as a policy's `approvers` takes it. */
export function writeNewKey(file: string): string {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  try {
    writeFileSync(file, privateKey.export({ type: "pkcs8", format: "pem" }), { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    throw new Error(`${file} exists, and a key is never written over anything; choose another name`);
  }
  return publicKey.export({ type: "spki", format: "der" }).subarray(-PUBLIC_KEY_BYTES).toString("base64");
}

export function readPrivateKey(file: string): KeyObject {
  const key = parsedKey(readText(file));
  if (key?.asymmetricKeyType === "ed25519") return key;
  throw new Error(
    `${file}: is not an Ed25519 private key in unencrypted PKCS #8 PEM; \`callgate approvals keygen\` writes one`,
  );
}

function parsedKey(text: string): KeyObject | undefined {
  try {
    return createPrivateKey(text);
  } catch {
    return undefined;
  }
}

/** `call` is the call's canonical JSON. */
export function signApproval(key: KeyObject, id: string, call: string): string {
  return sign(null, signedMessage(id, call), key).toString("base64");
}
