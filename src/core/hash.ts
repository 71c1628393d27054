// Looked up at first use: loading the module costs milliseconds that many runs need not spend.
export function nodeCrypto(): typeof import("node:crypto") {
  crypto ??= process.getBuiltinModule("node:crypto");
  return crypto;
}
let crypto: typeof import("node:crypto") | undefined;

export function sha256(data: string | Buffer): string {
  return nodeCrypto().hash("sha256", data, "hex");
}
