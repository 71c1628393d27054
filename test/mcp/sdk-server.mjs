// A server on the official SDK, which speaks both styles of the protocol. With `strict`, only the stateless one.
import { acceptedContent, fromJsonSchema, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const say = (text) => ({ content: [{ type: "text", text }] });
const inputSchema = fromJsonSchema({ type: "object", properties: { text: { type: "string" } }, required: ["text"] });
const colour = { type: "object", properties: { colour: { type: "string" } } };
const notes = [];

function build() {
  const server = new McpServer({ name: "notes", version: "1" });
  server.registerTool("read", {}, () => say(notes.join()));
  server.registerTool("write", { inputSchema }, ({ text }) => say(`saved ${notes.push(text)}`));
  server.registerTool("paint", { inputSchema }, ({ text }, context) => {
    const answer = acceptedContent(context.mcpReq.inputResponses, "colour");
    if (answer) return say(`${answer.colour} ${text}`);
    const inputRequests = { colour: inputRequired.elicit({ message: "Which colour?", requestedSchema: colour }) };
    return inputRequired({ inputRequests, requestState: "painting" });
  });
  return server;
}

serveStdio(build, { legacy: process.argv.includes("strict") ? "reject" : "serve" });
