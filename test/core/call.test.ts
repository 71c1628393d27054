import { expect, test } from "vitest";
import { readCall } from "../../src/core/call.ts";
import { Flaw } from "../../src/core/json/value.ts";
import { wire } from "../support/gate.ts";

const args = { a: 1 };
const text = '{"a":1}';

test.each([
  ["plain", { name: "t", arguments: args }],
  ["plain, with JSON text", { name: "t", arguments: text }],
  ["MCP", { name: "t", arguments: args, _meta: { progressToken: 1 } }],
  ["OpenAI Chat", { id: "c", type: "function", function: { name: "t", arguments: text } }],
  [
    "OpenAI Responses",
    { type: "function_call", call_id: "c", name: "t", namespace: null, arguments: text, status: "completed" },
  ],
  ["OpenAI hosted MCP", { type: "mcp_approval_request", id: "c", server_label: "s", name: "t", arguments: text }],
  ["Anthropic", { type: "tool_use", id: "c", name: "t", input: args, caller: { type: "direct" } }],
  ["Gemini", { functionCall: { name: "t", args }, thoughtSignature: "s" }],
  ["Gemini, dumped by its Python SDK", { function_call: { id: null, name: "t", args }, text: null }],
  ["Gemini Interactions", { type: "function_call", id: "c", name: "t", arguments: args }],
  ["Bedrock", { toolUse: { toolUseId: "c", name: "t", input: args } }],
  ["Ollama", { function: { index: 0, name: "t", arguments: args } }],
  ["LangChain", { type: "tool_call", id: "c", name: "t", args }],
  ["Vercel", { type: "tool-call", toolCallId: "c", toolName: "t", input: args }],
])("%s", (_, call) => {
  expect(readCall(wire(call))).toEqual({ name: "t", arguments: args });
});

test("absent arguments are empty, a namespace is part of the name, and a custom tool's text is `input`", () => {
  expect(readCall(wire({ name: "t" }))).toEqual({ name: "t", arguments: {} });
  expect(readCall(wire({ type: "function_call", namespace: "crm", name: "t" })).name).toBe("crm.t");
  const custom = { name: "t", arguments: { input: text } };
  expect(readCall(wire({ type: "custom", custom: { name: "t", input: text } }))).toEqual(custom);
  expect(readCall(wire({ type: "custom_tool_call", name: "t", input: text }))).toEqual(custom);
});

test.each([
  { name: "t", arguments: args, input: args },
  { name: "t", toolName: "u" },
  { name: "t", function: { name: "u" } },
  { namespace: "n", function: { name: "u" } },
  { name: "t", namespace: "a", toolset_name: "b" },
  { functionCall: { name: "t" }, toolUse: { name: "u" } },
  { type: "tool_use", name: "t", arguments: args },
  { functionCall: { name: "t", arguments: args } },
  { function: { function: { name: "t" } } },
])("%j fits two shapes", (call) => {
  expect(readCall(wire(call))).toBe("it fits more than one provider's shape");
});

test("a call that is unreadable as a whole says why", () => {
  expect(readCall(new Flaw("an object has a duplicate key"))).toBe("an object has a duplicate key");
});

test.each([
  [null],
  [[]],
  ["t"],
  [{}],
  [{ name: "" }],
  [{ name: 1 }],
  [{ name: "t", namespace: 1 }],
  [{ name: "t", parameters: args }],
  [{ name: "t", Arguments: args }],
  [{ name: "t", arguments: null }],
  [{ name: "t", arguments: [] }],
  [{ name: "t", arguments: "" }],
  [{ name: "t", arguments: "[]" }],
  [{ name: "t", arguments: '{"a":1,"a":2}' }],
  [{ type: "custom_tool_call", name: "t", input: args }],
])("%j is malformed", (call) => {
  expect(readCall(wire(call))).toBeTypeOf("string");
});
