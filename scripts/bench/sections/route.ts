import { join } from "node:path";
import { type Framing, HEADERS, LINES } from "../support/framing.ts";
import { type Effort, interleaved, onOneCore } from "../support/measure.ts";
import { BUN, type Command, jsonFile, NODE, peer, python, ROOT, runtimes, serve } from "../support/programs.ts";
import { Random } from "../support/random.ts";
import { figure, goalRow, goals, table } from "../support/report.ts";
import { withServer } from "../support/server.ts";
import { pipelined, requestText, roundTrip, type Step, verify } from "../support/steps.ts";
import { POLICY, REQUESTS, workload } from "../workload.ts";

interface Contender {
  readonly name: string;
  /** No goal is set on a variant. */
  readonly role: "callgate" | "variant" | "router" | "engine";
  readonly command: Command;
  readonly framing?: Framing;
  /** The part of the requests that it gets, if it is too slow for all of them. */
  readonly share?: number;
  readonly check?: typeof verify;
}

const ROUND_TRIPS = 4000;

function verifyEcho(steps: readonly Step[], replies: readonly string[]): void {
  const echoed = steps.every(
    ({ params }, id) => replies[id] === JSON.stringify({ jsonrpc: "2.0", id, result: params }),
  );
  if (!echoed) throw new Error("the echo changed a request");
}

function verifyFloor(steps: readonly Step[], replies: readonly string[]): void {
  verify(
    steps.map((step) => ({ ...step, answer: "{}" })),
    replies,
  );
}

export function contenders(): Contender[] {
  const policy = jsonFile(POLICY);
  const router = (file: string): Command => [python(), "-I", "-S", join(ROOT, "scripts/bench/peers", file), policy];
  return [
    ...runtimes().map((runtime): Contender => {
      return { name: `callgate, ${runtime.name}`, role: "callgate", command: serve(runtime, policy) };
    }),
    { name: "callgate, Node, Content-Length", role: "variant", command: serve(NODE, policy), framing: HEADERS },
    { name: "callgate, Node, no --quiet", role: "variant", command: [...NODE.command, "serve", "--policy", policy] },
    { name: "JSON echo, Node", role: "variant", command: peer("echo"), check: verifyEcho },
    { name: "JSON.parse alone, Node", role: "variant", command: peer("floor"), check: verifyFloor },
    { name: "JSON.parse alone, Bun", role: "variant", command: [BUN, ...peer("floor").slice(1)], check: verifyFloor },
    { name: "Python, callgate's checks", role: "router", command: router("full_router.py") },
    { name: "Python, fewest checks", role: "router", command: router("router.py") },
    { name: "Cedar", role: "engine", command: peer("cedar", policy), share: 0.2 },
    {
      name: "agent-governance-sdk, one engine",
      role: "engine",
      command: peer("governance", policy, "--one-engine"),
      share: 0.2,
    },
    { name: "agent-governance-sdk, one a tool", role: "engine", command: peer("governance", policy) },
  ];
}

export async function run({ repeats, size }: Effort): Promise<void> {
  const random = new Random();
  const all = workload(size(REQUESTS), random);
  const texts = all.map(requestText);
  const first = workload(1, random);
  const singles = workload(size(ROUND_TRIPS), random);
  const subjects = contenders().map(({ framing = LINES, share = 1, ...contender }) => {
    const count = all.length * share;
    return { ...contender, framing, steps: all.slice(0, count), input: framing.join(texts.slice(0, count)) };
  });

  const results = await interleaved(subjects, repeats, ({ command, framing, steps, input, check }) =>
    withServer(
      command,
      async (server) => {
        roundTrip(server, first, check);
        const startMs = server.ageMs;
        const timeAll = (): number => (steps.length / pipelined(server, steps, input, check)) * 1000;
        const rate = timeAll();
        const peak = server.megabytes("peak");
        const warmRate = timeAll();
        const tripUs = (await onOneCore([server.pid], () => roundTrip(server, singles, check))) * 1000;
        return { startMs, rate, warmRate, peak, tripUs };
      },
      { framing },
    ),
  );

  table(
    [
      `${figure(all.length)} requests of ${figure(LINES.join(texts).length / all.length)} bytes`,
      ...["decisions/s", "a second time", "round trip µs", "start ms", "peak MB"],
    ],
    results.map(({ name, rate, warmRate, tripUs, startMs, peak }) => [name, rate, warmRate, tripUs, startMs, peak]),
  );

  const own = results.filter(({ role }) => role === "callgate");
  const peers = results.filter(({ role }) => role === "router" || role === "engine");
  const [node] = own;
  if (!node) return;
  const fastest = Math.max(...own.map(({ rate }) => rate));
  const quickestTrip = Math.min(...peers.map(({ tripUs }) => tripUs));
  goals([
    ...peers.map(({ name, role, rate }) =>
      goalRow(`Node / ${name}`, node.rate / rate, "≥", role === "router" ? 2 : 5, "×"),
    ),
    ...peers
      .filter(({ role }) => role === "router")
      .map(({ name, rate }) => goalRow(`fastest runtime / ${name}`, fastest / rate, "≥", 3, "×")),
    goalRow("Node's round trip / the quickest peer's", node.tripUs / quickestTrip, "≤", 1, "×"),
    goalRow("Node's peak memory", node.peak, "<", 100, " MB"),
  ]);
}
