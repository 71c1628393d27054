import { Random } from "../support/random.ts";
import { answerLines } from "./loop.ts";

const TOOL = {
  name: "read_text",
  inputSchema: { type: "object", properties: { length: { type: "integer" }, tag: { type: "string" } } },
};
const random = new Random();
const TEXT = `${random.words(1000)} "${random.id()}"\n`;

function resultOf(method: string, params: { protocolVersion: string; arguments: { length: number } }): object {
  if (method === "tools/list") return { tools: [TOOL] };
  if (method === "tools/call") return { content: [{ type: "text", text: "".padEnd(params.arguments.length, TEXT) }] };
  const serverInfo = { name: "bench", version: "1" };
  return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
}

answerLines((line) => {
  const { id, method, params } = JSON.parse(line);
  return id === undefined ? "" : `${JSON.stringify({ jsonrpc: "2.0", id, result: resultOf(method, params) })}\n`;
});
