import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type Effort, interleaved, many, onOneCore } from "../support/measure.ts";
import {
  isInstalled,
  jsonFile,
  NODE,
  newFolder,
  outputOf,
  type Runtime,
  runtimes,
  serve,
} from "../support/programs.ts";
import { Random } from "../support/random.ts";
import { goal, table, times } from "../support/report.ts";
import { withServers } from "../support/server.ts";
import { markTainted, microsecondsEach, openSession, pipelined, roundTrip, type Step } from "../support/steps.ts";
import { inSession, POLICY, workload } from "../workload.ts";

interface Store {
  readonly name: string;
  readonly requests: number;
  flags(): string[];
}

const SESSION_PAIRS = 10;
const ROUND_TRIPS = 200;

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}

async function withRedis(use: (url: string) => Promise<void>): Promise<void> {
  const port = await freePort();
  const flags = ["--bind", "127.0.0.1", "--port", String(port), "--save", ""];
  const redis = spawn("redis-server", flags, { cwd: newFolder(), stdio: ["ignore", "pipe", "inherit"] });
  try {
    for await (const line of createInterface({ input: redis.stdout })) {
      if (line.includes("Ready to accept connections")) return await use(`redis://127.0.0.1:${port}`);
    }
    throw new Error("redis-server did not start");
  } finally {
    if (redis.kill()) await once(redis, "exit");
  }
}

async function measure(store: Store, runtime: Runtime, { repeats, size }: Effort): Promise<(string | number)[]> {
  const policy = jsonFile(POLICY);
  const log = join(newFolder(), "audit.jsonl");
  const subjects = [[], ["--audit", log]].map((audit) => {
    const random = new Random();
    // Names of their own, as every daemon uses the same Redis.
    const pairs = many(SESSION_PAIRS, (index) => {
      const prefix = `${runtime.name}-${audit.length}-${index}`;
      return [`${prefix}-clean`, `${prefix}-tainted`] as const;
    });
    return {
      command: serve(runtime, policy, ...store.flags(), ...audit),
      opening: pairs.flatMap(([clean, tainted]) => [openSession(clean), openSession(tainted), markTainted(tainted)]),
      // New calls each time: asking again for a call that is pending writes nothing.
      traffic: (count: number): Step[] =>
        workload(size(count), random).map((step) => inSession(step, ...random.pick(pairs))),
    };
  });

  const [plain, audited] = await withServers(subjects, (running) => {
    for (const { server, opening, traffic } of running) pipelined(server, [...opening, ...traffic(store.requests)]);
    return interleaved(running, repeats, async ({ server, traffic }) => ({
      rate: 1e6 / microsecondsEach(server, traffic(store.requests)),
      tripUs: (await onOneCore([server.pid], () => roundTrip(server, traffic(ROUND_TRIPS)))) * 1000,
    }));
  });
  if (!plain || !audited) return [];
  outputOf([...NODE.command, "audit", "verify", log]);
  const kept = audited.rate / plain.rate;
  const figures = [plain.tripUs, audited.tripUs, plain.rate, audited.rate];
  return [`${store.name}, ${runtime.name}`, ...figures, times(kept), ...goal(kept, "≥", 0.5, "×")];
}

export async function run(effort: Effort): Promise<void> {
  const rows: (string | number)[][] = [];
  const add = async (store: Store): Promise<void> => {
    for (const runtime of runtimes()) rows.push(await measure(store, runtime, effort));
  };
  await add({ name: "memory", requests: 10_000, flags: () => [] });
  await add({ name: "directory", requests: 2000, flags: () => ["--state", join(newFolder(), "state")] });
  if (!isInstalled(["redis-server", "--version"])) console.log("Redis is left out: no redis-server.");
  else await withRedis((url) => add({ name: "Redis", requests: 2000, flags: () => ["--state", url] }));
  const title = `route's mix in ${SESSION_PAIRS * 2} sessions`;
  table([title, "round trip µs", "audited", "decisions/s", "audited", "ratio", "goal"], rows);
}
