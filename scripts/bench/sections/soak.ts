import { ASSISTANT_TOOLS, conversation, mail, newAddress, newLink, prose } from "../assistant.ts";
import { type Effort, many, median } from "../support/measure.ts";
import { jsonFile, runtimes, serve } from "../support/programs.ts";
import { Random } from "../support/random.ts";
import { figure, goalRow, goals } from "../support/report.ts";
import { withServers } from "../support/server.ts";
import { closeSession, markTainted, observe, openSession, pipelined, route, type Step } from "../support/steps.ts";
import { POLICY, workload } from "../workload.ts";

const MINUTES = 10;
const LASTING_SESSIONS = 1000;
/** Flat, with room for the garbage collector. */
const MOST_GROWTH = 1.1;

/** A short session from start to end. */
function visit(random: Random, session: string): Step[] {
  const url = newLink(random);
  return [
    openSession(session),
    route("read_inbox", {}, "ok", { session }),
    observe({ session, source: "tool", tool: "read_inbox", content: `${prose(random, 5000)} ${url}` }, true),
    route("fetch", { url }, "ok", { session }),
    ...conversation(random, 5, 12_000, session).steps,
    mail(random, newAddress(random), false, session),
    closeSession(session),
  ];
}

/** Never the same twice, so that whatever is kept for each value shows as growth. */
function traffic(random: Random): Step[] {
  return [
    ...workload(2000, random),
    ...many(20, (index) => visit(random, `visit-${index}-${random.id()}`)).flat(),
    ...many(300, () => mail(random, newAddress(random), false, `lasting-${random.below(LASTING_SESSIONS)}`)),
  ];
}

export function run({ size }: Effort): Promise<void> {
  const random = new Random();
  const minuteMs = size(60_000);
  const policy = jsonFile({ ...POLICY, tools: { ...POLICY.tools, ...ASSISTANT_TOOLS } });
  const subjects = runtimes().map((runtime) => {
    return { name: runtime.name, command: serve(runtime, policy), minutes: [] as number[] };
  });
  const printRow = (cells: string[]): void => console.log(cells.map((cell) => cell.padStart(12)).join(""));

  return withServers(subjects, (running) => {
    const opening = many(LASTING_SESSIONS, (index) => [
      openSession(`lasting-${index}`),
      markTainted(`lasting-${index}`),
    ]);
    for (const { server } of running) pipelined(server, opening.flat());
    printRow(["minute", "requests", ...running.map(({ name }) => `${name} MB`)]);
    let requests = 0;
    for (let minute = 1; minute <= MINUTES; minute++) {
      // Memory rises and falls between collections, so a minute's figure is the median of its readings.
      const watched = running.map((each) => ({ ...each, readings: [] as number[] }));
      for (const end = performance.now() + minuteMs; performance.now() < end;) {
        const steps = traffic(random);
        requests += steps.length;
        for (const { server, readings } of watched) {
          pipelined(server, steps);
          readings.push(server.megabytes("now"));
        }
      }
      for (const { minutes, readings } of watched) minutes.push(median(readings));
      printRow([String(minute), figure(requests), ...watched.map(({ readings }) => figure(median(readings)))]);
    }
    console.log();
    goals(
      running.map(({ name, minutes }) => {
        const growth = median(minutes.slice(-3)) / median(minutes.slice(1, 4));
        return goalRow(`${name}, minutes 8 to 10 / 2 to 4`, growth, "≤", MOST_GROWTH, "×");
      }),
    );
  });
}
