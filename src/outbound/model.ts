import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { JsonError, parseJson } from "../core/json/read.ts";
import type { Json } from "../core/json/value.ts";
import { MIB } from "../core/limits.ts";
import type { Prompt } from "../core/outer/prompts.ts";
import type { Endpoint } from "../core/policy/document.ts";
import { plainName } from "../core/text.ts";
import { OutboundError } from "./errors.ts";
import { bareHost, type Incoming, type Outgoing, send } from "./http.ts";

const MOST_REPLY_BYTES = MIB;
// As OpenAI's own clients do: two more tries, after a lost connection, a 408, 409, 429 or 5xx.
const RETRIES = 2;
const FIRST_WAIT_MS = 500;
const PASSING_FAULTS = [408, 409, 429];
/** Timers cannot be set for much over 24 days. */
const LONGEST_MS = 2 ** 31 - 1;

const completion = v.object({
  choices: v.strictTuple([
    v.object({
      finish_reason: v.nullish(v.string()),
      message: v.object({ content: v.nullish(v.string()), refusal: v.nullish(v.string()) }),
    }),
  ]),
});

/**
 * Asks an OpenAI-compatible endpoint for JSON, which the caller must still check against its schema. `deadline` is a
 * time as `Date.now` gives it, and covers every try. Fails with an `OutboundError`.
 */
export async function complete(endpoint: Endpoint, prompt: Prompt, deadline: number): Promise<Json> {
  const url = new URL(endpoint.url);
  url.pathname = url.pathname.replace(/(?:\/chat\/completions)?\/?$/, "/chat/completions");
  const body = JSON.stringify({
    model: endpoint.model,
    messages: [
      { role: "system", content: prompt.system },
      { role: "user", content: prompt.data },
    ],
    response_format: { type: "json_schema", json_schema: { name: prompt.name, strict: true, schema: prompt.schema } },
    // Left out unless set: reasoning models refuse any but their own.
    temperature: endpoint.temperature,
  });
  const headers = { "content-type": "application/json", accept: "application/json", ...authorization(endpoint) };
  const left = Math.min(Math.ceil(deadline - Date.now()), LONGEST_MS);
  if (left <= 0) throw new OutboundError("the time ran out");
  const signal = AbortSignal.timeout(left);
  const outgoing = { url, addresses: [bareHost(url)], headers, body, maxBytes: MOST_REPLY_BYTES, signal };
  return answerIn(await sendWithRetries(outgoing, deadline));
}

function authorization({ keyEnv }: Endpoint): Record<string, string> {
  if (keyEnv === undefined) return {};
  const key = process.env[keyEnv]?.trim();
  if (key && /^[!-~]+$/.test(key)) return { authorization: `Bearer ${key}` };
  const problem = key ? "holds a blank or a character that no key has" : "is not set";
  throw new OutboundError(`the variable ${plainName(keyEnv)}, which \`keyEnv\` names, ${problem}`);
}

async function sendWithRetries(outgoing: Outgoing, deadline: number): Promise<Incoming> {
  for (let tries = 0; ; tries++) {
    const reply = await send(outgoing).catch((error: OutboundError) => error);
    const failed = reply instanceof Error;
    const backOff = FIRST_WAIT_MS * 2 ** tries * (1 - Math.random() / 4);
    const wait = failed ? backOff : (retryAfterMs(reply) ?? backOff);
    if (tries < RETRIES && (failed || mayPass(reply)) && Date.now() + wait < deadline) await sleep(wait);
    else if (failed) throw reply;
    else return reply;
  }
}

function mayPass(reply: Incoming): boolean {
  return (reply.status >= 500 || PASSING_FAULTS.includes(reply.status)) && !isOutOfQuota(reply);
}

function isOutOfQuota({ status, body }: Incoming): boolean {
  return status === 429 && body.includes('"insufficient_quota"');
}

/** `Retry-After` holds seconds or a date. */
function retryAfterMs({ headers }: Incoming): number | undefined {
  const after = headers["retry-after"] || undefined;
  const readings = [Number(headers["retry-after-ms"]), Number(after) * 1000, Date.parse(after ?? "") - Date.now()];
  const wait = readings.find((ms) => !Number.isNaN(ms));
  return wait === undefined ? undefined : Math.max(wait, 0);
}

function answerIn(reply: Incoming): Json {
  if (reply.status !== 200) throw new OutboundError(`the endpoint answered ${reply.status}${adviceOn(reply)}`);
  if (reply.truncated) throw new OutboundError("the endpoint's reply is larger than the limit of 1 MiB");
  const checked = v.safeParse(completion, jsonIn(reply.body, "the endpoint's reply"));
  if (!checked.success) throw new OutboundError("the endpoint's reply is not a chat completion; check `url`");
  const [{ finish_reason: finish, message }] = checked.output.choices;
  if (message.refusal || finish === "content_filter") throw new OutboundError("the model refused to answer");
  if (finish === "length") throw new OutboundError("the model ran out of tokens; send less text");
  if ((finish ?? "stop") !== "stop") throw new OutboundError("the model did not finish its answer");
  return jsonIn(message.content ?? "", "the model's answer");
}

function adviceOn(reply: Incoming): string {
  const { status } = reply;
  if (isOutOfQuota(reply)) return "; the account's quota is used up";
  if (status >= 300 && status < 400) return "; redirects are not followed, so put the final address in `url`";
  if (status === 400) return "; the text may be too long, or the model may not take this schema";
  if (status === 401 || status === 403) return "; check `keyEnv` and the key";
  return status === 404 ? "; check `url` and `model`" : "";
}

function jsonIn(text: string | Buffer, what: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    // The reader's own message can quote the text.
    throw error instanceof JsonError ? new OutboundError(`${what} is not valid JSON`) : error;
  }
}
