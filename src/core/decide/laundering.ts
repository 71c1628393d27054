import type { Call } from "../call.ts";
import { isObject, type Json } from "../json/value.ts";
import { LIMITS } from "../limits.ts";
import type { Tool } from "../policy/tool.ts";
import type { SessionEvent } from "../session/events.ts";
import { hasSeenLink } from "../session/observe.ts";
import { numberText } from "../trust/trust.ts";
import { addSent, addStored } from "../trust/written.ts";
import { chosenKeys, saidByUser } from "./provenance.ts";
import type { Scene } from "./request.ts";

const ARGUMENT_NAME = /^\w{1,32}$/;
/** Past this, the words of one call would fill the session's memory of them anyway. */
const MOST_CHARACTERS = 20 * LIMITS.writtenWordsPerSession;
const MOST_VALUES = 4 * LIMITS.writtenWordsPerSession;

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
  const isWrite = tool.effect !== "read";
  if (session.distrustsAll || (!isWrite && taintedBy === undefined)) return;
  const stores = isWrite || tool.trustedOutput || tool.trustedFields.some((field) => field.match !== "value");
  if (!policy.usesTrust && !policy.usesSeenLinks) {
    // Nothing turns on trust today, but a reloaded policy may, and must not believe in what was never recorded.
    if (runs && stores) events.push({ type: "distrust" });
    return;
  }

  const own = ownValues(scene, tool, call);
  if (own.length > MOST_VALUES) {
    events.push({ type: "distrust" });
    return;
  }
  if (runs) events.push(...remember(scene, own, stores));
  const mayDistrust = tool.trustedOutput && taintedBy !== undefined && !session.distrusted.has(call.name);
  if (mayDistrust && own.some((value) => isUntrustedString(scene, tool, value))) {
    events.push({ type: "distrust", tool: call.name });
  }
}

interface OwnValue {
  /** The argument that it is part of. */
  readonly name: string;
  readonly text: string;
  readonly isString: boolean;
}

/** The strings, numbers and keys of a call that no trusted party supplied. Stops once there are too many. */
function ownValues({ session }: Scene, tool: Tool, call: Call): OwnValue[] {
  // Where no schema names the arguments, a word in that place is taken for a name, and not for a string.
  const own = chosenKeys(tool, call.arguments).map((text) => ({ name: "", text, isString: !ARGUMENT_NAME.test(text) }));
  const visit = (name: string, value: Json): void => {
    if (own.length > MOST_VALUES) return;
    const parts = isObject(value) ? [...chosenKeys(tool, value), ...Object.values(value)] : value;
    if (Array.isArray(parts)) for (const part of parts) visit(name, part);
    const text = typeof value === "string" ? value : numberText(value);
    // Not read as an address: a display name is the model's text even where the address is not.
    if (text && !session.trust.vouches("trusted", value, "plain")) own.push({ name, text, isString: text === value });
  };
  for (const name in call.arguments) visit(name, call.arguments[name] as Json);
  return own;
}

function remember({ session }: Scene, own: readonly OwnValue[], stores: boolean): SessionEvent[] {
  if (own.reduce((sum, { text }) => sum + text.length, 0) > MOST_CHARACTERS) return [{ type: "distrust" }];
  const prints = new Set<number>();
  for (const { text } of own) {
    if (stores) addStored(text, prints);
    else if (!hasSeenLink(session, text)) addSent(text, prints);
  }
  const fresh = [...prints].filter((print) => !session.written.has(print));
  if (session.written.size + fresh.length > LIMITS.writtenWordsPerSession) return [{ type: "distrust" }];
  return fresh.length > 0 ? [{ type: "written", prints: fresh }] : [];
}

function isUntrustedString(scene: Scene, tool: Tool, { name, text, isString }: OwnValue): boolean {
  if (!isString || saidByUser(scene, name) || tool.arguments.known?.get(name)?.listed) return false;
  return !scene.session.trust.vouches("trusted", text, "plain", name);
}
