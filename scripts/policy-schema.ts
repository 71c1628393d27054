// Writes docs/policy.schema.json from the schema that the loader checks a policy by: npx tsx scripts/policy-schema.ts
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { type JsonSchema, toJsonSchema } from "@valibot/to-json-schema";
import { policySchema } from "../src/core/policy/document.ts";

export function policyJsonSchema(): JsonSchema {
  // JSON has no number that is not finite.
  return { title: "callgate policy", ...toJsonSchema(policySchema, { ignoreActions: ["finite"] }) };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const file = fileURLToPath(new URL("../docs/policy.schema.json", import.meta.url));
  writeFileSync(file, JSON.stringify(policyJsonSchema()));
  execFileSync("npx", ["biome", "format", "--write", file], { stdio: "inherit" });
}
