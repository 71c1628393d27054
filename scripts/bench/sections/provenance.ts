import { ASSISTANT, conversation, mail, newAddress, newLink, partsUpTo, prose } from "../assistant.ts";
import { type Effort, interleaved, many } from "../support/measure.ts";
import { jsonFile, runtimes, serve } from "../support/programs.ts";
import { Random } from "../support/random.ts";
import { figure, goal, table, times } from "../support/report.ts";
import { type Server, withServers } from "../support/server.ts";
import {
  closeSession,
  markTainted,
  microsecondsEach,
  observe,
  openSession,
  pipelined,
  route,
} from "../support/steps.ts";

type Running = readonly { readonly name: string; readonly server: Server }[];

/** Together these stay under the bounds on links for a message and a session, past which there is less work to do. */
const PAGES = 30;
const PAGE_CHARACTERS = 100_000;
const TRUSTED_CHARACTERS = 2_000_000;
const TURNS = [10, 100, 1000];
/** A time that does not grow, with room for noise. */
const MOST_GROWTH = 1.5;

function html(random: Random): string {
  const item = (index: number): string => {
    const target = index % 2 === 0 ? newLink(random) : `/${random.word()}/${random.id()}`;
    return `<li class="entry"><a href="${target}">${random.words(4)}</a></li>`;
  };
  return partsUpTo(PAGE_CHARACTERS, item).join("\n ");
}

async function observing(running: Running, { repeats, size }: Effort): Promise<void> {
  const random = new Random();
  const session = "reader";
  const link = newLink(random);
  const kinds = Object.entries({ prose: () => prose(random, PAGE_CHARACTERS), "link-dense HTML": () => html(random) });
  const subjects = kinds.flatMap(([kind, make]) => {
    const pages = many(size(PAGES), () => `${make()} ${link}`);
    const origin = "https://example.org/index.html";
    const steps = pages.map((content) => observe({ session, source: "tool", tool: "fetch", origin, content }, true));
    const megabytes = Buffer.byteLength(pages.join("")) / 1e6;
    return running.map(({ name, server }) => ({ name: `${kind}, ${name}`, server, steps, megabytes }));
  });

  const results = await interleaved(subjects, repeats, ({ server, steps, megabytes }) => {
    pipelined(server, [openSession(session)]);
    const ms = pipelined(server, steps);
    // The pages were really read: in a private session, only a link that they held can be followed unasked.
    pipelined(server, [
      route("read_inbox", {}, "ok", { session }),
      route("fetch", { url: link }, "ok", { session }),
      route("fetch", { url: newLink(random) }, "ask data-leak", { session }),
      closeSession(session),
    ]);
    return { rate: (megabytes / ms) * 1000 };
  });
  table(
    ["observe, untrusted", "MB/s", "goal"],
    results.map(({ name, rate }) => [name, rate, ...goal(rate, "≥", 100, "")]),
  );
}

async function deciding(running: Running, { repeats, size }: Effort): Promise<void> {
  const random = new Random();
  const characters = size(TRUSTED_CHARACTERS);
  const subjects = TURNS.flatMap((turns) => {
    const session = `turns-${turns}`;
    const { steps, addresses } = conversation(random, turns, characters, session);
    for (const { server } of running) pipelined(server, [openSession(session), markTainted(session), ...steps]);
    const allows = many(size(2000), () => mail(random, random.pick(addresses), true, session));
    const asks = many(size(2000), () => mail(random, newAddress(random), false, session));
    return running.map((each) => ({ ...each, allows, asks }));
  });

  const results = await interleaved(subjects, repeats, ({ server, allows, asks }) => ({
    allow: microsecondsEach(server, allows),
    ask: microsecondsEach(server, asks),
  }));
  table(
    [
      `µs an allowIf, ${figure(characters / 1e6)} MB trusted`,
      ...TURNS.map((turns) => `${turns} turns`),
      "growth",
      "goal",
    ],
    running.flatMap(({ name }) =>
      (["allow", "ask"] as const).map((verdict) => {
        const figures = results.filter((result) => result.name === name).map((result) => result[verdict]);
        const growth = (figures.at(-1) as number) / (figures[0] as number);
        return [`${verdict}, ${name}`, ...figures, times(growth), ...goal(growth, "≤", MOST_GROWTH, "×")];
      }),
    ),
  );
}

export function run(effort: Effort): Promise<void> {
  const policy = jsonFile(ASSISTANT);
  const subjects = runtimes().map((runtime) => ({ name: runtime.name, command: serve(runtime, policy) }));
  return withServers(subjects, async (running) => {
    await observing(running, effort);
    await deciding(running, effort);
  });
}
