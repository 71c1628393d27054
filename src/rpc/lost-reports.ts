import { Flaw, isObject, type Json, newObject, textsIn } from "../core/json/value.ts";
import { LIMITS } from "../core/limits.ts";

// A host that reports untrusted content has already shown it to the model, whether or not its report can be read.

/** Loose on purpose: `mark_tainted` or `Observe` was meant as a report too. */
const REPORT_METHOD = /taint|observ|^fence$/i;
const REPORT_IN_TEXT = /mark_?tainted|\bobserve\b|\bfence\b/i;
const REPORT_PARAMS = new Set(["source", "content", "tool", "isError", "from", "origin"]);

export function namesReport(rawText: string): boolean {
  return REPORT_IN_TEXT.test(
    rawText.replace(/\\u00([4-7][\da-f])/gi, (_, code) => String.fromCharCode(Number(`0x${code}`))),
  );
}

/**
 * Whose report was lost with a refused message: nobody's, a session's (undefined for the connection's own), or, where
 * that cannot be told, possibly everybody's.
 */
export function lostWith(message: Json): "nobody" | "everybody" | { session: string | undefined } {
  if (message instanceof Flaw) return "everybody";
  if (!isObject(message)) return textsIn(message).some(namesReport) ? "everybody" : "nobody";
  const { method, params = {} } = message;
  if (typeof method !== "string") {
    // A duplicate `method` has lost both of its values.
    return typeof method === "object" || textsIn(message).some(namesReport) ? "everybody" : "nobody";
  }
  if (!REPORT_METHOD.test(method)) return "nobody";
  if (!isObject(params) || "session" in message) return "everybody";
  const { session } = params;
  if (typeof session === "string" && session !== "" && session.length <= LIMITS.nameCharacters) return { session };
  // A stray text param may be the session, under a wrong name.
  const stray = Object.entries(params).some(([key, value]) => !REPORT_PARAMS.has(key) && typeof value === "string");
  return session === undefined && !stray ? { session } : "everybody";
}

/** What a refused report says of where its content came from, which can make its session private too. */
export function aboutLost(message: Json): { tool?: string; from?: string } {
  const { tool, from } = isObject(message) && isObject(message.params) ? message.params : newObject();
  return { tool: typeof tool === "string" ? tool : undefined, from: from === undefined ? undefined : "" };
}
