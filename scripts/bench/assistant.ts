import { many } from "./support/measure.ts";
import type { Random } from "./support/random.ts";
import { observe, route, type Step } from "./support/steps.ts";

/** A mail assistant. With a read that takes a link and a private tool, its policy watches the links that it sees. */
export const ASSISTANT_TOOLS = {
  fetch: { effect: "read", args: { url: "url" } },
  read_inbox: { effect: "read", private: true },
  contacts: { effect: "read", output: "trusted" },
  send_email: {
    effect: "write",
    args: { to: "email", body: "string" },
    whenTainted: { allowIf: { to: "trusted", body: "text" } },
  },
};
export const ASSISTANT = { version: 1, domains: ["example.org"], tools: ASSISTANT_TOOLS };

/** As many parts as fit in `length` characters with a separator of two, and at least one. */
export function partsUpTo(length: number, make: (index: number) => string): string[] {
  const parts = [make(0)];
  for (let used = (parts[0] as string).length; ;) {
    const part = make(parts.length);
    used += part.length + 2;
    if (used > length) return parts;
    parts.push(part);
  }
}

/** Sentences of common words, with a rare one in each, and the odd quotation and letter beyond ASCII. */
export function prose(random: Random, length: number): string {
  return partsUpTo(length, () => {
    const odd = random.below(8) === 0 ? ` "café ${random.word()}",` : "";
    return `${random.words(4)}${odd} ${random.id()} ${random.words(2 + random.below(6))}.`;
  }).join(" \n");
}

export function newAddress(random: Random): string {
  return `${random.word()}.${random.id()}@example.com`;
}

export function newLink(random: Random): string {
  return `https://example.org/${random.word()}/${random.id()}`;
}

export function mail(random: Random, to: string, trusted: boolean, session?: string): Step {
  return route("send_email", { to, body: random.words(15) }, trusted ? "ok" : "ask tainted-write", { session });
}

/**
 * Turns of a tainted session that hold `characters` of trusted text between them: the user speaks, a trusted tool
 * gives an address, and the model writes to it.
 */
export function conversation(
  random: Random,
  turns: number,
  characters: number,
  session?: string,
): { steps: Step[]; addresses: string[] } {
  const addresses = many(turns, () => newAddress(random));
  const half = characters / turns / 2;
  const steps = addresses.flatMap((address) => [
    observe({ session, source: "user", content: prose(random, half) }, true),
    observe({ session, source: "tool", tool: "contacts", content: `${prose(random, half)} ${address}` }, true),
    mail(random, address, true, session),
  ]);
  return { steps, addresses };
}

export function denyRule(id: string, tool: string, when: string): object {
  // biome-ignore lint/suspicious/noThenProperty: a key of the policy language, and never a function
  return { id, tools: [tool], when, then: "deny" };
}
