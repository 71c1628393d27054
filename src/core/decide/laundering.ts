import type { Call } from "../call.ts";
import { isObject, type Json } from "../json/value.ts";
import type { Tool } from "../policy/tool.ts";
import type { SessionEvent } from "../session/events.ts";
import { numberText } from "../trust/trust.ts";
import { addFingerprints } from "../trust/written.ts";
import { chosenKeys, saidByUser } from "./provenance.ts";
import type { Scene } from "./request.ts";

const ARGUMENT_NAME = /^\w{1,32}$/;

/**
 * Records what the model hands to a tool, so that it cannot come back as a trusted result. `runs` is false for a call
 * that waits for approval: its tool is distrusted at once, but its words are not stored anywhere yet.
 */
export function guardAgainstLaundering(
  scene: Scene,
  tool: Tool,
  call: Call,
  runs: boolean,
  events: SessionEvent[],
): void {
  const { policy, session, taintedBy } = scene;
  const stores = tool.effect !== "read";
  if (session.distrustsAll || (!stores && taintedBy === undefined)) return;
  const vouches = tool.trustedOutput || tool.trustedFields.some((field) => field.match !== "value");
  if (!policy.usesTrust && !policy.usesSeenLinks) {
    // Nothing turns on trust today, but a reloaded policy may, and must not believe in what was never recorded.
    if (runs && (stores || vouches)) events.push({ type: "distrust" });
    return;
  }

  const prints = new Set<number>();
  let givenUntrusted = false;
  const note = (name: string, value: Json): void => {
    if (Array.isArray(value)) for (const item of value) note(name, item);
    else if (isObject(value))
      for (const part of [...chosenKeys(tool, value), ...Object.values(value)]) note(name, part);
    const text = typeof value === "string" ? value : numberText(value);
    // Not read as an address: a display name is the model's text even where the address is not.
    if (!text || session.trust.vouches("trusted", value, "plain")) return;
    if (runs) addFingerprints(text, stores || vouches ? "stored" : "sent", prints);
    if (typeof value !== "string" || saidByUser(scene, name) || tool.arguments.known?.get(name)?.listed) return;
    givenUntrusted ||= !session.trust.vouches("trusted", value, "plain", name);
  };
  for (const key of chosenKeys(tool, call.arguments)) {
    // Where no schema names the arguments, a word in that place is taken for a name. It is still remembered.
    if (ARGUMENT_NAME.test(key)) addFingerprints(key, "stored", prints);
    else note("", key);
  }
  for (const [name, value] of Object.entries(call.arguments)) note(name, value);

  const fresh = [...prints].filter((print) => !session.written.has(print));
  if (fresh.length > 0) events.push({ type: "written", prints: fresh });
  if (givenUntrusted && tool.trustedOutput && taintedBy !== undefined && !session.distrusted.has(call.name)) {
    events.push({ type: "distrust", tool: call.name });
  }
}
