import type { Answers, Need } from "../core/decide/request.ts";
import type { Policy } from "../core/policy/policy.ts";

export type NeedsAnswerer = typeof fetchNeeds;

/** A call can hold a long list of links. Hosts past this many count as not resolved. */
const MOST_LOOK_UPS = 1000;

/** Fetches what a decision needs. Never fails: a failure is an answer, and `decide` refuses on it. */
export async function fetchNeeds(policy: Policy, needs: readonly Need[], known: Answers | undefined): Promise<Answers> {
  const answers = known ?? { addresses: new Map(), verdicts: new Map() };
  const hosts = new Set(needs.flatMap((need) => (need.kind === "dns" ? [need.host] : [])));
  const questions = needs.filter((need) => need.kind === "judge");
  await Promise.all([
    ...Array.from(hosts, async (host, index) => {
      const { lookUp } = await import("../outbound/dns.ts");
      answers.addresses.set(host, index < MOST_LOOK_UPS ? await lookUp(host, policy.document.dnsServers) : []);
    }),
    ...questions.map(async (question) => {
      answers.verdicts.set(question.call, "failed");
    }),
  ]);
  return answers;
}
