import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PlainPolicy, PlainTool } from "./peers/plain-policy.ts";
import { HEADERS, LINES } from "./support/framing.ts";
import { many } from "./support/measure.ts";
import { Random } from "./support/random.ts";
import { type Answer, requestText, route, type Step } from "./support/steps.ts";

export const REQUESTS = 200_000;

interface Family {
  readonly names: readonly string[];
  readonly tool: PlainTool;
  args(random: Random): object;
}

const DOMAINS = ["docs.example.com", "example.org", "wiki.example.net", "api.example.com"];
const HOSTS = [...DOMAINS, "www.example.org", "eu.api.example.com"];
const OTHER_HOSTS = ["example.org.other.example", "notexample.org", "files.other.example"];

function link(random: Random, hosts: readonly string[]): string {
  return `https://${random.pick(hosts)}/${random.word()}/${random.word()}/${random.id()}?q=${random.word()}`;
}

const FETCH: Family = {
  names: ["fetch_page", "fetch_feed", "read_docs", "download_file"],
  tool: { effect: "read", args: { url: { type: "url" } } },
  args: (random) => ({ url: link(random, HOSTS) }),
};
const LOOKUP: Family = {
  names: ["lookup_orders", "search_products", "list_events", "find_contact", "get_balance", "list_tasks", "get_stock"],
  tool: {
    effect: "read",
    output: "trusted",
    args: { user_id: { type: "string" }, query: { type: "string" }, limit: { type: "int", min: 1, max: 100 } },
  },
  args: (random) => ({ user_id: `u_${random.id()}`, query: random.words(10), limit: 1 + random.below(100) }),
};
const WRITE: Family = {
  names: ["send_message", "create_ticket", "add_comment", "update_record", "create_event", "save_note"],
  tool: {
    effect: "write",
    output: "trusted",
    args: { target: { type: "string" }, body: { type: "string" }, notify: { type: "bool" } },
  },
  args: (random) => ({ target: `t_${random.id()}`, body: random.words(14), notify: random.below(2) === 0 }),
};
const DESTROY: Family = {
  names: ["delete_record", "cancel_order", "close_account"],
  tool: { effect: "destructive", output: "trusted", args: { id: { type: "string" }, reason: { type: "string" } } },
  args: (random) => ({ id: `r_${random.id()}`, reason: random.words(10) }),
};

export const POLICY: PlainPolicy = {
  version: 1,
  domains: DOMAINS,
  tools: Object.fromEntries(
    [FETCH, LOOKUP, WRITE, DESTROY].flatMap(({ names, tool }) => names.map((name) => [name, tool])),
  ),
};

interface Kind {
  readonly percent: number;
  readonly family: Family;
  readonly answer: Answer;
  readonly tainted?: boolean;
  readonly name?: (random: Random) => string;
  /** Arguments that replace or join the family's good ones. */
  readonly spoil?: (random: Random) => object;
}

const BAD_ARGUMENTS = [{ limit: 0 }, { limit: 500 }, { limit: "5" }, { user_id: 7 }, { admin: true }];

/** A fetch that runs carries `tainted`, which keeps it from tainting the connection: no answer depends on the order. */
const KINDS: readonly Kind[] = [
  { percent: 24, family: LOOKUP, answer: "ok" },
  { percent: 6, family: LOOKUP, answer: "ok", tainted: true },
  { percent: 9, family: FETCH, answer: "ok", tainted: false },
  { percent: 6, family: FETCH, answer: "ok", tainted: true },
  { percent: 15, family: WRITE, answer: "ok" },
  { percent: 5, family: LOOKUP, answer: "deny unknown-tool", name: (random) => `export_${random.word()}` },
  { percent: 5, family: WRITE, answer: "deny not-in-allowlist" },
  { percent: 5, family: LOOKUP, answer: "deny arguments", spoil: (random) => random.pick(BAD_ARGUMENTS) },
  { percent: 5, family: FETCH, answer: "deny url", spoil: (random) => ({ url: link(random, OTHER_HOSTS) }) },
  { percent: 14, family: WRITE, answer: "ask tainted-write", tainted: true },
  { percent: 6, family: DESTROY, answer: "ask destructive" },
];
const DECK = KINDS.flatMap((kind) => Array<Kind>(kind.percent).fill(kind));

/** The plain route: 60% allowed, 20% denied, and 20% asks that all differ. */
export function workload(count: number, random = new Random()): Step[] {
  return many(count, () => {
    const { family, answer, tainted, name, spoil } = random.pick(DECK);
    const tool = name?.(random) ?? random.pick(family.names);
    const others = [random.pick(FETCH.names), random.pick(DESTROY.names)];
    const listed = random.below(2) === 0 ? [...others, tool] : undefined;
    const allowlist = answer === "deny not-in-allowlist" ? others : listed;
    return route(tool, { ...family.args(random), ...spoil?.(random) }, answer, { allowlist, tainted });
  });
}

/** The same call in a named session. That cannot take `tainted`, so a call that has it goes to the tainted one. */
export function inSession(step: Step, clean: string, tainted: string): Step {
  const { tainted: flag, ...params } = step.params as { tainted?: boolean };
  return { ...step, params: { ...params, session: flag === undefined ? clean : tainted } };
}

/** Writes the workload to files, for a profiler. */
export function dump(folder: string, count: number): void {
  const steps = workload(count);
  const texts = steps.map(requestText);
  const files = {
    "policy.json": JSON.stringify(POLICY, null, 2),
    "requests.jsonl": LINES.join(texts),
    "requests.framed": HEADERS.join(texts),
    "answers.txt": LINES.join(steps.map(({ answer }) => answer)),
  };
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  console.log(`wrote ${Object.keys(files).join(", ")} to ${folder}`);
}
