import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openAuditLog } from "../../src/audit/log.ts";
import { ALLOWED } from "../../src/core/decision.ts";
import { folderWith } from "../support/daemon.ts";
import { wire } from "../support/gate.ts";

export const decided = (name = "look", args = {}, decision = ALLOWED, session = "chat") => ({
  session,
  policy: "f".repeat(64),
  what: { event: "decision", call: { name, arguments: wire(args) }, decision, dryRun: false },
});

export const newPath = () => join(folderWith(), "audit.jsonl");

/** One run of a writer. */
export async function write(path, count, log = openAuditLog(path)) {
  await Promise.all(Array.from({ length: count }, (_, n) => log.append(decided("look", { n }))));
  return path;
}

export const linesIn = (path) => readFileSync(path, "utf8").split("\n").slice(0, -1);
export const recordsIn = (path) => linesIn(path).map((line) => JSON.parse(line));
