import pLimit from "p-limit";
import type { JudgeQuestion, JudgeVerdict } from "../core/decide/request.ts";
import { sha256 } from "../core/hash.ts";
import { lruCache } from "../core/libraries.ts";
import { judgePrompt, verdictIn } from "../core/outer/prompts.ts";
import type { Endpoint } from "../core/policy/document.ts";
import { OutboundError } from "./errors.ts";
import { complete } from "./model.ts";

const DEFAULT_SECONDS = 10;
const MOST_REMEMBERED = 10_000;
const MOST_AT_ONCE = 32;
/** A session has one turn under way at a time, so a turn of many calls leaves room for other sessions. */
const MOST_AT_ONCE_FOR_A_TURN = 4;

// One of each for the process. This module is loaded at the first question.
const verdicts = new (lruCache().LRUCache)<string, Promise<JudgeVerdict>>({ max: MOST_REMEMBERED });
const overall = pLimit(MOST_AT_ONCE);
const causesTold = new Set<string>();

/** Returns the function that asks one turn's questions. They share one time-out, which runs while they queue. */
export function judgeForTurn(endpoint: Endpoint): (question: JudgeQuestion) => Promise<JudgeVerdict> {
  const deadline = Date.now() + (endpoint.timeoutSeconds ?? DEFAULT_SECONDS) * 1000;
  const inTurn = pLimit(MOST_AT_ONCE_FOR_A_TURN);
  return (question) => inTurn(() => askOnce(endpoint, question, deadline));
}

function askOnce(endpoint: Endpoint, question: JudgeQuestion, deadline: number): Promise<JudgeVerdict> {
  const key = sha256(JSON.stringify([endpoint, question.requests, question.call]));
  const known = verdicts.get(key);
  if (known) return known;
  // Or what is left of a late turn would queue again, one question after another.
  if (Date.now() >= deadline) return Promise.resolve("failed");
  const verdict = overall(() => ask(endpoint, question, deadline)).catch((error): JudgeVerdict => {
    verdicts.delete(key);
    tell(error instanceof OutboundError ? error.message : "it could not be asked");
    return "failed";
  });
  verdicts.set(key, verdict);
  return verdict;
}

async function ask(endpoint: Endpoint, question: JudgeQuestion, deadline: number): Promise<JudgeVerdict> {
  const verdict = verdictIn(await complete(endpoint, judgePrompt(question), deadline));
  if (verdict === undefined) throw new OutboundError("the model's answer is not one of the three verdicts");
  return verdict;
}

/** A decision's reason is for the model. The cause is for the operator, once, so that it cannot fill stderr. */
function tell(cause: string): void {
  if (!causesTold.has(cause)) console.error(`callgate: the judge gave no verdict: ${cause}`);
  causesTold.add(cause);
}
