// One message of OpenAI's Chat Completions or of Anthropic's Messages, or one item of OpenAI's Responses.
import { Flaw, isObject, type Json, type JsonObject } from "../../core/json/value.ts";
import { plainName } from "../../core/text.ts";
import { type Conversation, LogError } from "./conversation.ts";

const FORMATS = "replay reads logs of OpenAI (Chat Completions, Responses) and Anthropic (Messages)";
const TEXT = ["text", "input_text", "output_text"];
const MEDIA = ["image", "image_url", "input_image", "input_audio", "file", "input_file", "document", "search_result"];
/** The model's own words, which neither taint nor vouch, and a provider's bookkeeping. */
const INERT = [...TEXT, "thinking", "redacted_thinking", "reasoning", "refusal", "mcp_approval_response"];
/** Where other formats keep calls. Passing over these would report a conversation as harmless. */
const FOREIGN_KEYS = ["parts", "toolCalls", "toolInvocations", "functionCall", "additional_kwargs"];

export function readMessage(message: Json | undefined, where: string, conversation: Conversation): void {
  const item = objectAt(message, where);
  conversation.messages++;
  const { role, content } = item;
  if (FOREIGN_KEYS.some((key) => item[key] != null)) throw unknown(where, "is a message in another format");
  if (role === undefined) readItem(item, where, conversation);
  else if (role === "system" || role === "developer") readText("system", content, `${where}.content`, conversation);
  else if (role === "user") readText("user", content, `${where}.content`, conversation);
  else if (role === "assistant") readAnswer(item, where, conversation);
  else if (role === "tool" || role === "function") {
    conversation.result({ id: item.tool_call_id, name: item.name ?? item.tool_name }, outputOf(content), failed(item));
  } else throw unknown(where, `has the role ${labelOf(role)}`);
}

/** A system or user turn. Only its text is the person's: a result is a tool's, and anything else an attachment. */
export function readText(
  source: "system" | "user",
  content: Json | undefined,
  where: string,
  into: Conversation,
): void {
  for (const [block, here] of blocksOf(content, where)) {
    if (isOneOf(TEXT, block.type)) into.observe({ source, content: block.text });
    else if (block.type === "tool_result") readResult(block, into);
    else if (typeof block.type !== "string") throw unknown(here, "has no `type`");
    else {
      const text = isObject(block.source) && block.source.type === "text" ? block.source.data : undefined;
      into.untrusted(`an attachment (${plainName(block.type)})`, text);
    }
  }
}

function readAnswer(message: JsonObject, where: string, conversation: Conversation): void {
  for (const [block, here] of blocksOf(message.content, `${where}.content`)) readItem(block, here, conversation);
  const calls = message.tool_calls ?? [];
  if (!Array.isArray(calls)) throw unreadable(calls, `${where}.tool_calls`, "is not a list");
  for (const call of calls) conversation.call(call, isObject(call) ? call.id : undefined);
  if (message.function_call != null) conversation.call(message.function_call, undefined);
}

/** An item of a response, or a block of an assistant's turn. */
function readItem(item: JsonObject, where: string, conversation: Conversation): void {
  const { type } = item;
  if (typeof type !== "string") throw unreadable(type, where, "has neither a `role` nor a `type`");
  if (INERT.includes(type)) return;
  if (type === "tool_use" || type === "server_tool_use" || type === "mcp_approval_request")
    conversation.call(item, item.id);
  else if (type === "function_call" || type === "custom_tool_call") conversation.call(item, item.call_id);
  else if (type === "function_call_output" || type === "custom_tool_call_output") {
    conversation.result({ id: item.call_id }, outputOf(item.output), failed(item));
  } else if (type === "mcp_tool_use") conversation.call({ name: item.name ?? null, input: item.input ?? {} }, item.id);
  else if (type === "mcp_call") {
    const call = { name: item.name ?? null, arguments: item.arguments ?? {} };
    if (item.approval_request_id == null) conversation.call(call, item.id);
    conversation.result({ id: item.approval_request_id ?? item.id }, item.output, item.error != null);
  } else if (type.endsWith("tool_result")) readResult(item, conversation);
  else if (type === "item_reference" || type === "compaction") conversation.missesHistory();
  else if (type.endsWith("_call") || type.endsWith("_call_output")) {
    conversation.notes.add("calls to a provider's built-in tools were not judged, and counted as untrusted input");
    conversation.untrusted(`a built-in tool (${plainName(type)})`);
  } else if (type !== "mcp_list_tools") throw unknown(where, `has the type ${labelOf(type)}`);
}

function readResult(block: JsonObject, conversation: Conversation): void {
  conversation.result({ id: block.tool_use_id }, outputOf(block.content), failed(block));
}

/** What the tool returned, without the provider's blocks around it, so that `trustedFields` start from its root. */
function outputOf(content: Json | undefined): Json | undefined {
  const isBlock = (part: Json): part is JsonObject => isObject(part) && isOneOf([...TEXT, ...MEDIA], part.type);
  if (!Array.isArray(content) || !content.every(isBlock)) return content;
  const texts = content.flatMap((block) => (isOneOf(TEXT, block.type) ? [block.text ?? null] : []));
  return texts.length === 1 ? texts[0] : texts;
}

function failed({ is_error, status }: JsonObject): boolean {
  return (is_error ?? false) !== false || status === "error";
}

function blocksOf(content: Json | undefined, where: string): [JsonObject, string][] {
  if (content == null) return [];
  if (typeof content === "string") return [[{ type: "text", text: content }, where]];
  if (!Array.isArray(content)) throw unreadable(content, where, "is neither text nor a list of blocks");
  return content.map((block, index) => {
    const here = `${where}[${index}]`;
    return [typeof block === "string" ? { type: "text", text: block } : objectAt(block, here), here];
  });
}

function objectAt(value: Json | undefined, where: string): JsonObject {
  if (isObject(value)) return value;
  throw unreadable(value, where, "is not a message");
}

function isOneOf(types: readonly string[], type: Json | undefined): boolean {
  return typeof type === "string" && types.includes(type);
}

function labelOf(value: Json): string {
  if (value instanceof Flaw) return `unreadable: ${value.problem}`;
  return typeof value === "string" ? `\`${plainName(value)}\`` : "of something that is not text";
}

function unreadable(value: Json | undefined, where: string, problem: string): LogError {
  return value instanceof Flaw ? new LogError(where, `is unreadable: ${value.problem}`) : unknown(where, problem);
}

function unknown(where: string, problem: string): LogError {
  return new LogError(where, `${problem}; ${FORMATS}`);
}
