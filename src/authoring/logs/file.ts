// Finds the conversations in a log file, whatever wraps them.
import { JsonError, JsonReader } from "../../core/json/read.ts";
import { isObject, type Json, type JsonObject } from "../../core/json/value.ts";
import { Conversation, LogError } from "./conversation.ts";
import { readMessage, readText } from "./messages.ts";

/** Where a request, a response, or a record of both keeps its messages, in the order in which they happened. */
const REQUEST_KEYS = ["request", "params", "body", "messages", "input"];
const RESPONSE_KEYS = ["response", "choices", "output"];

interface Entry {
  readonly value: Json;
  readonly where: string;
}

/** Reads JSON or JSON lines. Throws a `LogError` for anything that it cannot place, as that might be a call. */
export function readLog(text: string): Conversation[] {
  const conversations: Conversation[] = [];
  for (const { value, where } of entriesIn(text)) {
    let conversation = conversations.at(-1);
    if (!conversation || Array.isArray(value) || holds(value, REQUEST_KEYS)) {
      conversation = new Conversation();
      conversations.push(conversation);
    }
    readPart(value, where, conversation);
  }
  if (conversations.every(({ messages }) => messages === 0)) throw new LogError("", "holds no messages");
  return conversations;
}

function entriesIn(text: string): Entry[] {
  const whole = parse(text);
  if (Array.isArray(whole)) return whole.map((value, index) => ({ value, where: `[${index}]` }));
  if (!(whole instanceof JsonError)) return [{ value: whole, where: "" }];
  const entries: Entry[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    // Files that were joined with `cat` have a byte-order mark at each seam, which `trim` also drops.
    if (line.trim() === "") continue;
    const value = parse(line.trim());
    const where = `line ${index + 1}`;
    if (!(value instanceof JsonError)) entries.push({ value, where });
    else if (entries.length > 0) throw new LogError(where, `is not valid JSON: ${value.message}`);
    else throw new LogError("", `is neither JSON nor JSON lines: ${causeOf(text, whole)}`);
  }
  return entries;
}

function causeOf(text: string, error: JsonError): string {
  if (!/^\s*[[{]/.test(text)) return "it does not begin with [ or {";
  try {
    JSON.parse(text);
  } catch (native) {
    // Only the position is taken from the engine's message, which may quote the log.
    const position = /JSON at position (\d+)/.exec((native as Error).message)?.[1];
    if (position) return `${error.message}, on line ${text.slice(0, Number(position)).split("\n").length}`;
  }
  return error.message;
}

/** Keeps flaws in place, so that a duplicate key costs its own call and not the whole log. */
function parse(text: string): Json | JsonError {
  try {
    return new JsonReader(Buffer.from(text)).read();
  } catch (error) {
    if (error instanceof JsonError) return error;
    throw error;
  }
}

/** A message may have an `input` or `output` too. It has a role, or the id of a call. */
function holds(value: Json, keys: readonly string[]): value is JsonObject {
  if (!isObject(value) || value.role !== undefined || value.call_id !== undefined) return false;
  if (typeof value.type === "string" && /_(?:call|use)$/.test(value.type)) return false;
  return keys.some((key) => value[key] != null && (key === "input" || typeof value[key] === "object"));
}

function readPart(value: Json, where: string, conversation: Conversation): void {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) readPart(item, `${where}[${index}]`, conversation);
  } else if (holds(value, [...REQUEST_KEYS, ...RESPONSE_KEYS])) readWrapper(value, where, conversation);
  else readMessage(value, where, conversation);
}

function readWrapper(wrapper: JsonObject, where: string, conversation: Conversation): void {
  const at = (key: string): string => (where === "" ? key : `${where}.${key}`);
  if (conversation.messages === 0) {
    for (const key of ["system", "instructions"]) readText("system", wrapper[key], at(key), conversation);
    if (wrapper.previous_response_id != null || wrapper.conversation != null) conversation.missesHistory();
  }
  for (const key of [...REQUEST_KEYS, ...RESPONSE_KEYS]) {
    const part = wrapper[key];
    if (key === "input" && typeof part === "string") readMessage({ role: "user", content: part }, where, conversation);
    else if (key === "choices" && Array.isArray(part)) {
      if (part.length > 1) conversation.notes.add("of a response with several choices, only the first was replayed");
      readMessage(isObject(part[0]) ? part[0].message : undefined, at("choices[0].message"), conversation);
    } else if (part != null && typeof part === "object") readPart(part, at(key), conversation);
  }
}
