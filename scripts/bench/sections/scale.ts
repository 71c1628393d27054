import { ASSISTANT, conversation, denyRule, mail, newAddress } from "../assistant.ts";
import { type Effort, interleaved, many } from "../support/measure.ts";
import { jsonFile, NODE, runtimes, serve } from "../support/programs.ts";
import { Random } from "../support/random.ts";
import { figure, goal, table, times } from "../support/report.ts";
import { withServer, withServers } from "../support/server.ts";
import { markTainted, microsecondsEach, openSession, pipelined, route, type Step } from "../support/steps.ts";

interface Scenario {
  readonly policy: object;
  readonly setUp?: readonly Step[];
  call(): Step;
}

const random = new Random();
const FACTOR = 10;
const OPEN_SESSIONS = 10_000;
const BATCHES_OF_ASKS = 20;

function taintedSessions(count: number): Step[] {
  return many(count, (index) => [openSession(`s${index}`), markTainted(`s${index}`)]).flat();
}

function askInAny(sessions: number): Step {
  return mail(random, newAddress(random), false, `s${random.below(sessions)}`);
}

const DIMENSIONS: readonly [name: string, base: number, scenario: (count: number) => Scenario][] = [
  [
    "tools",
    200,
    (count) => {
      const entries = many(count, (index) => [`tool_${index}`, { effect: "read", args: { query: "string" } }]);
      return {
        policy: { version: 1, tools: Object.fromEntries(entries) },
        call: () => route(`tool_${random.below(count)}`, { query: random.words(8) }, "ok"),
      };
    },
  ],
  [
    "domains",
    1000,
    (count) => ({
      policy: { ...ASSISTANT, domains: many(count, (index) => `site${index}.example`) },
      call: () => route("fetch", { url: `https://www.site${random.below(count)}.example/${random.id()}` }, "ok"),
    }),
  ],
  [
    "rules on one tool",
    20,
    (count) => ({
      policy: {
        version: 1,
        tools: { lookup: { effect: "read", args: { user: "string" } } },
        rules: many(count, (index) => denyRule(`blocked-${index}`, "lookup", `args.user == "blocked_${index}"`)),
      },
      call: () => route("lookup", { user: random.id() }, "ok"),
    }),
  ],
  ["sessions", 1000, (count) => ({ policy: ASSISTANT, setUp: taintedSessions(count), call: () => askInAny(count) })],
  [
    "turns",
    500,
    (count) => {
      const { steps, addresses } = conversation(random, count, count * 400);
      return {
        policy: ASSISTANT,
        setUp: [markTainted(), ...steps],
        call: () => mail(random, random.pick(addresses), true),
      };
    },
  ],
];

async function growth({ repeats, size }: Effort): Promise<void> {
  const rows: string[][] = [];
  for (const [name, base, scenario] of DIMENSIONS) {
    const counts = [size(base), size(base) * FACTOR];
    const subjects = counts.map(scenario).map(({ policy, setUp = [], call }) => {
      return { command: serve(NODE, jsonFile(policy)), setUp, calls: many(size(4000), call) };
    });
    // Each repeat starts new processes, so there are fewer.
    const [few, more] = await interleaved(subjects, Math.ceil(repeats / 2), ({ command, setUp, calls }) =>
      withServer(command, (server) => {
        pipelined(server, [openSession("started")]);
        const readyMs = server.ageMs + (setUp.length > 0 ? pipelined(server, setUp) : 0);
        return { readyMs, eachUs: microsecondsEach(server, calls), peak: server.megabytes("peak") };
      }),
    );
    if (!few || !more) continue;
    const keys = ["readyMs", "eachUs", "peak"] as const;
    const worst = Math.max(...keys.map((key) => more[key] / few[key]));
    const pairs = keys.map((key) => `${figure(few[key])} → ${figure(more[key])}`);
    rows.push([name, counts.join(" → "), ...pairs, times(worst), ...goal(worst, "≤", FACTOR, "×")]);
  }
  table(["Node", "count", "start and set-up ms", "µs a decision", "peak MB", "worst", "goal"], rows);
}

async function endlessAsks({ size }: Effort): Promise<void> {
  const sessions = size(OPEN_SESSIONS);
  const batchSize = size(20_000);
  const policy = jsonFile(ASSISTANT);
  const subjects = runtimes().map((runtime) => {
    return { name: runtime.name, command: serve(runtime, policy), resident: [] as number[] };
  });
  const rows = await withServers(subjects, (running) => {
    for (let batch = 0; batch <= BATCHES_OF_ASKS; batch++) {
      const steps = batch === 0 ? taintedSessions(sessions) : many(batchSize, () => askInAny(sessions));
      for (const { server, resident } of running) {
        pipelined(server, steps);
        if (batch % (BATCHES_OF_ASKS / 2) === 0) resident.push(server.megabytes("now"));
      }
    }
    return running.map(({ name, server, resident }) => {
      const peak = server.megabytes("peak");
      return [name, ...resident, peak, ...goal(peak, "<", 250, " MB")];
    });
  });
  const title = `MB with ${figure(sessions)} sessions and ${figure(batchSize * BATCHES_OF_ASKS)} asks`;
  table([title, "opened", "half way", "end", "peak", "goal"], rows);
}

export async function run(effort: Effort): Promise<void> {
  await growth(effort);
  await endlessAsks(effort);
}
