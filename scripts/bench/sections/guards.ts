import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { denyRule, newAddress, newLink, partsUpTo, prose } from "../assistant.ts";
import { type Effort, interleaved, many } from "../support/measure.ts";
import { jsonFile, newFolder, runtimes, serve } from "../support/programs.ts";
import { Random } from "../support/random.ts";
import { linear, table } from "../support/report.ts";
import { withServer } from "../support/server.ts";
import { markTainted, microsecondsEach, observe, pipelined, route, type Step } from "../support/steps.ts";

/** A tool with one guard, and arguments of a given size that pass it, so that the guard has to read all of them. */
interface Guard {
  readonly name: string;
  readonly tool: object;
  readonly policy?: object;
  readonly before?: readonly Step[];
  args(length: number): object;
}

const NO_TRIPWIRES = { "injection-phrase": "off", secret: "off" };
const FOLDERS = ["src/core", "src/cli", "docs/guide"];

const ORDER_SCHEMA = {
  type: "object",
  required: ["lines"],
  properties: {
    lines: {
      type: "array",
      items: {
        type: "object",
        required: ["sku", "count"],
        additionalProperties: false,
        properties: {
          sku: { type: "string", maxLength: 20 },
          count: { type: "integer", minimum: 1 },
          unit: { enum: ["box", "kg"] },
        },
      },
    },
  },
};

function allGuards(random: Random): Guard[] {
  const root = newFolder();
  for (const folder of FOLDERS) mkdirSync(join(root, folder), { recursive: true });
  const links = many(50, () => newLink(random));
  const text = (length: number): object => ({ value: prose(random, length) });
  const joined = (separator: string, make: () => string) => (length: number) => ({
    value: partsUpTo(length, make).join(separator),
  });
  const typed = (value: unknown): object => ({ args: { value } });
  const path = (): string => `${random.pick(FOLDERS)}/${random.word()}-${random.id()}.ts`;
  const orderLine = (): string => JSON.stringify({ sku: random.id(), count: 1 + random.below(99), unit: "box" });

  return [
    { name: "none (a string)", tool: typed("string"), args: text },
    {
      name: "url",
      tool: typed({ type: "url", domains: ["example.org"] }),
      args: (length) => {
        const query = partsUpTo(length - 40, () => `${random.word()}=${random.id()}`);
        return { value: `${newLink(random)}?${query.join("&")}` };
      },
    },
    {
      name: "email",
      tool: typed({ type: "email", domains: ["example.com"] }),
      args: joined(", ", () => `"Reed, Ana" <${newAddress(random)}>`),
    },
    {
      // One path cannot be this long.
      name: "path (a list)",
      tool: typed({ type: "list", items: { type: "path", roots: [root], except: ["**/.env*", ".git"] } }),
      args: (length) => ({ value: partsUpTo(length, path) }),
    },
    {
      name: "command",
      tool: typed({ type: "command", allow: ["grep", "wc"] }),
      args: joined("; ", () => `grep -n "${random.word()}|${random.id()}" ${path()} | wc -l`),
    },
    {
      name: "pattern",
      tool: typed({ type: "string", pattern: "[\\w.]+@[\\w.]+(, [\\w.]+@[\\w.]+)*" }),
      args: joined(", ", () => newAddress(random)),
    },
    {
      name: "CEL rule",
      tool: typed({ type: "list", items: "string" }),
      policy: { rules: [denyRule("no-secrets", "tool", 'args.value.exists(file, file.startsWith("secrets/"))')] },
      args: (length) => ({ value: partsUpTo(length, path) }),
    },
    {
      name: "imported schema",
      tool: {},
      policy: { import: [jsonFile([{ name: "tool", inputSchema: ORDER_SCHEMA }])] },
      args: (length) => ({ lines: partsUpTo(length, orderLine).map((line) => JSON.parse(line)) }),
    },
    {
      name: "tripwires",
      tool: { ...typed("string"), effect: "write", whenTainted: "allow", tripwires: {} },
      args: text,
    },
    {
      name: "free text with links",
      tool: {
        effect: "write",
        args: { to: "string", value: "string" },
        whenTainted: { allowIf: { to: "user", value: "text" } },
      },
      before: [observe({ source: "user", content: `Send these to sales: ${links.join(" ")}` }, false), markTainted()],
      args: (length) => ({ to: "sales", ...joined(". ", () => `${random.words(8)} ${random.pick(links)}`)(length) }),
    },
  ];
}

export async function run({ repeats, size }: Effort): Promise<void> {
  const rows = new Map(runtimes().map((runtime) => [runtime, [] as (string | number)[][]]));
  for (const { name, tool, policy, before = [], args } of allGuards(new Random())) {
    const tools = { tool: { effect: "read", tripwires: NO_TRIPWIRES, ...tool } };
    const file = jsonFile({ version: 1, tools, ...policy });
    const calls = (count: number, length: number): Step[] => many(size(count), () => route("tool", args(length), "ok"));
    const batches = { small: calls(2000, 50), medium: calls(100, 5000), large: calls(10, 50_000) };

    for (const [runtime, printed] of rows) {
      const results = await withServer(serve(runtime, file), (server) => {
        pipelined(server, [...before, ...Object.values(batches).flat()]);
        return interleaved([batches], repeats, ({ small, medium, large }) => ({
          smallUs: microsecondsEach(server, small),
          mediumUs: microsecondsEach(server, medium),
          largeUs: microsecondsEach(server, large),
        }));
      });
      for (const { smallUs, mediumUs, largeUs } of results) {
        printed.push([name, smallUs, mediumUs, largeUs, ...linear(mediumUs, largeUs)]);
      }
    }
  }
  for (const [{ name }, printed] of rows) {
    table([`µs a decision, ${name}`, "small", "5 KB", "50 KB", "50 / 5", "goal"], printed);
  }
}
