import type { Json, JsonObject } from "../core/json/value.ts";
import { isObject } from "../core/json/value.ts";
import { objectAt } from "./message.ts";

/** A box to tick, because some clients accept an empty form without showing it. */
const FORM = {
  type: "object",
  properties: { approve: { type: "boolean", title: "Run this call once", default: false } },
  required: ["approve"],
};

export function hasForms(capabilities: Json | undefined): boolean {
  const { elicitation } = objectAt(capabilities);
  return isObject(elicitation) && ("form" in elicitation || !("url" in elicitation));
}

/** The params of `elicitation/create`. Without `mode`, every revision reads them as a form. */
export function questionAbout(preview: string): JsonObject {
  return { message: `callgate: approve this call?\n\n${preview}`, requestedSchema: FORM };
}

/** Undefined if the person dismissed the question, or never saw it. */
export function readChoice(result: Json | undefined): "yes" | "no" | undefined {
  const { action, content } = objectAt(result);
  if (action === "accept" && objectAt(content).approve === true) return "yes";
  return action === "accept" || action === "decline" ? "no" : undefined;
}
