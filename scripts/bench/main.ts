import { readFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, release, totalmem, type } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { run as clients } from "./sections/clients.ts";
import { run as guards } from "./sections/guards.ts";
import { run as hooks } from "./sections/hooks.ts";
import { run as mcp } from "./sections/mcp.ts";
import { run as provenance } from "./sections/provenance.ts";
import { run as route } from "./sections/route.ts";
import { run as scale } from "./sections/scale.ts";
import { run as soak } from "./sections/soak.ts";
import { run as stores } from "./sections/stores.ts";
import { type Effort, FULL, QUICK } from "./support/measure.ts";
import { DENO, outputOf, python, ROOT, removeFolders } from "./support/programs.ts";
import { figure } from "./support/report.ts";
import { dump, REQUESTS } from "./workload.ts";

const SECTIONS = new Map<string, (effort: Effort) => Promise<void>>(
  Object.entries({ route, guards, provenance, stores, mcp, hooks, clients, scale, soak }),
);

const USAGE = `Usage: npm run bench -- [SECTION…] [--quick]
       npm run bench -- dump FOLDER

Sections: ${[...SECTIONS.keys()].join(", ")}. With none, all run but soak, which takes ten minutes.
--quick shows that everything works, on inputs too small to measure by. dump writes the requests of route to files.
It needs Linux, with mkfifo, taskset and python3.`;

function describeMachine(): string {
  const packages = ["@cedar-policy/cedar-wasm", "@microsoft/agent-governance-sdk"].map((name) => {
    return `${name} ${JSON.parse(readFileSync(join(ROOT, "node_modules", name, "package.json"), "utf8")).version}`;
  });
  const deno = outputOf([DENO, "-V"]);
  return [
    `${cpus()[0]?.model}, ${availableParallelism()} cores, ${figure(totalmem() / 1e9)} GB, ${type()} ${release()}, load ${loadavg()[0]}`,
    [`Node ${process.versions.node}`, deno, outputOf([python(), "-V"]), ...packages].join(", "),
  ].join("\n");
}

async function main(): Promise<number> {
  const { values, positionals } = parseArgs({ options: { quick: { type: "boolean" } }, strict: false });
  const { quick, ...unknownFlags } = values;
  const effort = quick ? QUICK : FULL;
  const [first, folder] = positionals;
  if (first === "dump" && folder) {
    // npm runs scripts from the project's root, wherever it was typed.
    dump(resolve(process.env.INIT_CWD ?? ".", folder), effort.size(REQUESTS));
    return 0;
  }
  const known = Object.keys(unknownFlags).length === 0 && positionals.every((name) => SECTIONS.has(name));
  if (!known || process.platform !== "linux") {
    console.error(USAGE);
    return 1;
  }

  console.log(`${describeMachine()}\n${quick ? "A quick run: its figures mean little.\n" : ""}`);
  let status = 0;
  for (const name of first ? positionals : [...SECTIONS.keys()].filter((name) => name !== "soak")) {
    console.log(`== ${name}`);
    try {
      await SECTIONS.get(name)?.(effort);
    } catch (error) {
      console.error(`${name} failed: ${(error as Error).message}\n`);
      status = 1;
    }
    removeFolders();
  }
  console.log(`${figure(performance.now() / 1000)} s in all`);
  return status;
}

process.exitCode = await main();
