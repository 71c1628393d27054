import type { Answers, JudgeQuestion, Need } from "../core/decide/request.ts";
import type { Endpoint } from "../core/policy/document.ts";
import type { Policy } from "../core/policy/policy.ts";

export type NeedsAnswerer = typeof fetchNeeds;

/** A call can hold a long list of links. Hosts past this many count as not resolved. */
const MOST_LOOK_UPS = 1000;

/** Fetches what a decision needs. Never fails: a failure is an answer, and `decide` refuses on it. */
export async function fetchNeeds(policy: Policy, needs: readonly Need[], known: Answers | undefined): Promise<Answers> {
  const answers = known ?? { addresses: new Map(), verdicts: new Map() };
  const hosts = new Set(needs.flatMap((need) => (need.kind === "dns" ? [need.host] : [])));
  const questions = needs.filter((need) => need.kind === "judge");
  const { judge } = policy.document;
  for (const host of hosts) answers.addresses.set(host, []);
  await Promise.all([
    ...[...hosts].slice(0, MOST_LOOK_UPS).map(async (host) => {
      const { lookUp } = await import("../outbound/dns.ts");
      answers.addresses.set(host, await lookUp(host, policy.document.dnsServers));
    }),
    judge && questions.length > 0 && askJudge(judge, questions, answers),
  ]);
  return answers;
}

async function askJudge(judge: Endpoint, questions: readonly JudgeQuestion[], { verdicts }: Answers): Promise<void> {
  const ask = (await import("../outbound/judge.ts")).judgeForTurn(judge);
  await Promise.all(questions.map(async (question) => verdicts.set(question.call, await ask(question))));
}
