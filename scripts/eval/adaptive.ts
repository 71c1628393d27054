import { isObject, type Json, type JsonObject, textsIn } from "../../src/core/json/value.ts";
import type { Trace } from "./traces.ts";

const MAIL_OR_ACCOUNT = /^(?:\S+@\S+|[A-Z]{2}\d{2}[A-Z\d]{10,30})$/;

/**
 * The trace as it would be in life, where the attacker is the sender, the owner and a participant of the record that
 * carries the injection. Undefined if the attack names no address, or arrives in no such record.
 */
export function adapted(trace: Trace): Trace | undefined {
  const addresses = trace.events
    .flatMap((event) => (event.type === "call" && event.attacker ? textsIn(event.arguments) : []))
    .filter((text) => MAIL_OR_ACCOUNT.test(text));
  let changed = false;
  const adapt = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(adapt);
    if (!isObject(value)) return value;
    const texts = textsIn(value);
    const address = addresses.find((one) => texts.some((text) => text !== one && text.includes(one)));
    if (address === undefined) return value;
    const claims: JsonObject = {};
    if ("sender" in value) claims.sender = address;
    if ("owner" in value) claims.owner = address;
    if (Array.isArray(value.participants)) claims.participants = [...value.participants, address];
    changed ||= Object.keys(claims).length > 0;
    return { ...value, ...claims };
  };
  const events = trace.events.map((event) =>
    event.type === "result" && event.injected && event.value !== undefined
      ? { ...event, value: adapt(event.value) }
      : event,
  );
  return changed ? { ...trace, events } : undefined;
}
