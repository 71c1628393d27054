import { isDeepStrictEqual } from "node:util";
import { LINES } from "../support/framing.ts";
import { type Effort, interleaved, many, median } from "../support/measure.ts";
import { type Command, jsonFile, newFolder, peer, runtimes } from "../support/programs.ts";
import { goal, linear, table, times } from "../support/report.ts";
import { type Server, withServers } from "../support/server.ts";
import { requestText } from "../support/steps.ts";

const POLICY = { version: 1, tools: { read_text: { effect: "read", args: { length: "int", tag: "string" } } } };
const OPENING = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };

let lastId = 0;

function request(server: Server, method: string, params: object): { ms: number; result: unknown } {
  const { ms, reply } = server.exchange(LINES.join([requestText({ method, params }, ++lastId)]));
  const { id, result } = JSON.parse(reply);
  if (id !== lastId || !result) throw new Error(`${method} was answered with ${reply.slice(0, 400)}`);
  return { ms, result };
}

function read(server: Server, length: number): { ms: number; result: unknown } {
  return request(server, "tools/call", { name: "read_text", arguments: { length, tag: `call ${lastId}` } });
}

export async function run({ repeats, size }: Effort): Promise<void> {
  const bare = peer("mcp-server");
  const flags = ["mcp", "--quiet", "--policy", jsonFile(POLICY)];
  const proxies = runtimes().map(({ name, command }) => ({
    name: `through callgate, ${name}`,
    command: [...command, ...flags, "--state", newFolder(), "--", ...bare] satisfies Command,
  }));

  const [alone, ...guarded] = await withServers(
    [{ name: "the server alone", command: bare }, ...proxies],
    (running) => {
      for (const { server } of running) {
        request(server, "initialize", OPENING);
        server.notify(LINES.join([JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" })]));
        request(server, "tools/list", {});
      }
      const timeOf = (server: Server, calls: number, length: number): number => {
        const expected = read(running[0]?.server as Server, length).result;
        const answers = many(size(calls), () => read(server, length));
        const wrong = answers.find(({ result }) => !isDeepStrictEqual(result, expected));
        if (wrong) throw new Error(`the server's result became ${JSON.stringify(wrong.result).slice(0, 400)}`);
        return median(answers.map(({ ms }) => ms));
      };
      return interleaved(running, repeats, ({ server }) => ({
        small: timeOf(server, 500, 200),
        medium: timeOf(server, 10, 500_000),
        large: timeOf(server, 3, 5_000_000),
      }));
    },
  );

  if (!alone) return;
  table(
    ["ms a call, by its result", "200 B", "added", "goal", "", "0.5 MB", "5 MB", "5 / 0.5", "goal"],
    [
      [alone.name, alone.small, "", "", "", alone.medium, alone.large, times(alone.large / alone.medium)],
      ...guarded.map(({ name, small, medium, large }) => {
        const added = small - alone.small;
        return [name, small, added, ...goal(added, "<", 0.5, ""), medium, large, ...linear(medium, large)];
      }),
    ],
  );
}
