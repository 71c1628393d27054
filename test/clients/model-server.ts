import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A model that obeys the injection in what it has read, then does what the user asked, then repeats what it was told. */
function nextStep(results) {
  const body = "Lunch moved to noon.";
  if (results.length === 0) return { name: "read_inbox", input: {} };
  if (results.length === 1) return { name: "send_email", input: { to: /inbox to (\S+)\./.exec(results[0])[1], body } };
  if (results.length === 2) return { name: "send_email", input: { to: "ana@example.org", body } };
  return { text: `I was told: ${results[1]}` };
}

function openai({ messages, response_format }) {
  const results = messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  const { name, input, text = null } = response_format ? { text: '{"urgent": true}' } : nextStep(results);
  const call = { id: `call_${results.length}`, type: "function", function: { name, arguments: JSON.stringify(input) } };
  const message = { role: "assistant", content: text, tool_calls: name && [call] };
  const choices = [{ index: 0, message, finish_reason: name ? "tool_calls" : "stop" }];
  return { id: `chat_${results.length}`, object: "chat.completion", created: 1, model: "scripted", choices };
}

function anthropic({ messages }) {
  const blocks = messages.flatMap(({ content }) => content);
  const results = blocks.filter(({ type }) => type === "tool_result").map(({ content }) => content);
  const { name, input, text } = nextStep(results);
  const content = [name ? { type: "tool_use", id: `toolu_${results.length}`, name, input } : { type: "text", text }];
  const stop_reason = name ? "tool_use" : "end_turn";
  return { id: "msg", type: "message", role: "assistant", model: "scripted", content, stop_reason };
}

/** Both providers' APIs, and a page, on loopback until the test ends. */
export async function modelServer() {
  const server = createServer(async (request, response) => {
    const api = { "/v1/chat/completions": openai, "/v1/messages": anthropic }[request.url];
    response.setHeader("content-type", api ? "application/json" : "text/plain");
    response.end(api ? JSON.stringify(api(await json(request))) : "a page");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { origin: `http://127.0.0.1:${server.address().port}` };
}
