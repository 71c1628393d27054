// Median round trips in µs, of the client and of a bare pipe that also writes and parses JSON. They take turns.
// From the project's root: node scripts/bench/clients/typescript.mjs [CALLS]
import { spawn } from "node:child_process";
import { start } from "callgate";

const CALLS = Number(process.argv[2] ?? 20_000);
const TURNS = 20;
const policy = "examples/callgate.yaml";
const call = { name: "fetch", arguments: { url: "https://docs.example.com/guide" } };

const child = spawn(process.execPath, ["dist/callgate.mjs", "serve", "--quiet", "--policy", policy]);
let answer;
let id = 0;
child.stdout.setEncoding("utf8").on("data", (line) => answer(JSON.parse(line).result));
const gate = await start({ policy });

const ways = {
  bare: () =>
    new Promise((resolve) => {
      answer = resolve;
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method: "route", params: { call } })}\n`);
    }),
  client: () => gate.route(call),
};
const times = { bare: [], client: [] };
for (let turn = 0; turn < TURNS; turn++) {
  for (const [name, route] of Object.entries(ways)) {
    for (let done = 0; done < CALLS / TURNS; done++) {
      const before = performance.now();
      if (!(await route()).allowed) throw new Error("the call was refused");
      times[name].push(performance.now() - before);
    }
  }
}
child.stdin.end();
await gate.close();

const median = (all) => Number((all.sort((a, b) => a - b)[all.length >> 1] * 1000).toFixed(1));
console.log(JSON.stringify({ TypeScript: { bare: median(times.bare), client: median(times.client) } }));
