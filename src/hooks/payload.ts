import { entryFor } from "../core/guards/shell/tables.ts";
import { JsonError, JsonReader, parseJson } from "../core/json/read.ts";
import { findFlaw, isObject, type Json, type JsonObject, newObject } from "../core/json/value.ts";
import { LIMITS, MIB } from "../core/limits.ts";
import { plainName } from "../core/text.ts";
import { type Host, senderOf } from "./hosts.ts";

export type Kind = "start" | "prompt" | "before" | "after" | "failed" | "childStart" | "childStop" | "idle";

const KINDS: Readonly<Record<string, Kind>> = {
  "SessionStart sessionStart": "start",
  "UserPromptSubmit userPromptSubmitted beforeSubmitPrompt BeforeAgent": "prompt",
  "PreToolUse preToolUse BeforeTool PreSkillShellCommand": "before",
  "beforeShellExecution beforeMCPExecution beforeReadFile": "before",
  "PostToolUse postToolUse AfterTool afterShellExecution afterMCPExecution": "after",
  "PostToolUseFailure postToolUseFailure": "failed",
  subagentStart: "childStart",
  subagentStop: "childStop",
  // A session outlives its end, so that it can be resumed with its taint. It expires by itself.
  "SessionEnd sessionEnd PreCompact PostCompact preCompact PreCompress SubagentStart SubagentStop": "idle",
  "Stop stop agentStop AfterAgent Notification PermissionRequest afterFileEdit afterAgentResponse": "idle",
  "afterAgentThought BeforeModel AfterModel BeforeToolSelection errorOccurred": "idle",
};

/** Cursor's events that are about one tool, and give its arguments at the top level. */
const IMPLIED_TOOLS: Readonly<Record<string, { name: string; keys: string[] }>> = {
  "beforeShellExecution afterShellExecution": { name: "Shell", keys: ["command", "cwd"] },
  beforeReadFile: { name: "Read", keys: ["file_path"] },
};

export function kindOf(event: string): Kind | undefined {
  return entryFor(KINDS, event);
}

/** One message from a host, whichever way that host spells it. */
export interface HookEvent {
  readonly host: Host;
  readonly name: string;
  readonly kind: Kind | undefined;
  readonly sessionId: string | undefined;
  readonly payload: JsonObject;
  /** Set when only the outline of the payload could be read. */
  readonly problem?: string;
}

export interface ToolUse {
  /** The host's own name for the tool, then the portable `mcp__server__tool` if the host names the server. */
  readonly names: readonly [string, ...string[]];
  readonly isMcp: boolean;
  readonly input: JsonObject;
}

/** The first of these keys that holds text. */
export function textAt(object: Json | undefined, ...keys: string[]): string | undefined {
  if (!isObject(object)) return undefined;
  return keys.map((key) => object[key]).find((value): value is string => typeof value === "string" && value !== "");
}

/** `registeredAs` is the event that the hook was installed for. Never throws. */
export function readEvent(bytes: Buffer, registered: Host, registeredAs: string | undefined): HookEvent {
  const read = readPayload(bytes);
  const payload = typeof read === "string" ? outlineOf(bytes) : read;
  const problem = typeof read === "string" ? read : undefined;
  const told = textAt(payload, "hook_event_name", "hookEventName") ?? impliedEvent(payload);
  const name = (problem === undefined ? told || registeredAs : (registeredAs ?? told)) ?? "";
  const sessionId = textAt(payload, "conversation_id", "session_id", "sessionId");
  return { host: senderOf(payload, registered), name, kind: kindOf(name), sessionId, payload, problem };
}

function readPayload(bytes: Buffer): JsonObject | string {
  if (bytes.length > LIMITS.messageBytes) return `it is larger than ${LIMITS.messageBytes / MIB} MiB`;
  try {
    const reader = new JsonReader(bytes);
    const payload = reader.read(bytes.toString("utf8", 0, 3) === "\ufeff" ? 3 : 0);
    if (reader.flawed) return findFlaw(payload)?.problem ?? "it has no single reading";
    return isObject(payload) ? payload : "it is not a JSON object";
  } catch (error) {
    if (error instanceof JsonError) return `it is not valid JSON: ${error.message}`;
    throw error;
  }
}

const OUTLINE_TOKEN = /"([^"\\]{1,40})"\s{0,9}:\s{0,9}(?:"([^"\\]{0,300})")?/g;
const SESSION_KEYS = /^(?:session_?id|conversation_id)$/i;
const EVENT_KEYS = /^(?:hook_?event_?name|timestamp|turn_id|permission_mode)$/i;
const TOOLS_OWN_KEYS = /^tool_?(?:input|args|response|output|result)$/i;

/**
 * Enough of an unreadable payload to tell whose taint it is. Once a tool's own keys have begun, the model may have
 * written any that follow, and none may say which event this is.
 */
function outlineOf(bytes: Buffer): JsonObject {
  const outline = newObject();
  let isHosts = true;
  let isNamed = false;
  for (const [, key = "", value = ""] of bytes.toString("latin1").matchAll(OUTLINE_TOKEN)) {
    isHosts &&= !TOOLS_OWN_KEYS.test(key);
    const isWanted = SESSION_KEYS.test(key) ? isHosts || !isNamed : isHosts && EVENT_KEYS.test(key);
    if (isWanted) outline[key] ??= value;
    isNamed ||= SESSION_KEYS.test(key);
  }
  return outline;
}

/** Copilot CLI does not name its events. */
function impliedEvent(payload: JsonObject): string {
  const has = (key: string): boolean => payload[key] !== undefined;
  if (has("toolResult")) return "postToolUse";
  if (has("toolName")) return has("error") ? "postToolUseFailure" : "preToolUse";
  if (!has("sessionId")) return "";
  if (has("prompt")) return "userPromptSubmitted";
  if (has("source")) return "sessionStart";
  return has("reason") ? "sessionEnd" : "";
}

export function toolUseOf({ name: event, payload }: HookEvent): ToolUse {
  const implied = entryFor(IMPLIED_TOOLS, event);
  if (implied) {
    const given = implied.keys.filter((key) => textAt(payload, key)).map((key) => [key, payload[key]]);
    return { names: [implied.name], isMcp: false, input: Object.assign(newObject(), Object.fromEntries(given)) };
  }
  const given = textAt(payload, "tool_name", "toolName");
  if (given === undefined) throw new Error(`the ${plainName(event)} payload names no tool`);
  const name = event.includes("MCP") && !given.startsWith("MCP:") ? `MCP:${given}` : given;
  const server = textAt(payload, "mcp_server_name") ?? textAt(payload.mcp_context, "server_name");
  const portable = server && `mcp__${server}__${textAt(payload.mcp_context, "tool_name") ?? name.replace(/^MCP:/, "")}`;
  const isMcp = Boolean(server || payload.mcp_server || payload.mcp_context);
  // A server's tool must not be taken for one of the host's own, whatever it calls itself.
  const own = isMcp && !/^mcp[_:]/i.test(name) ? `mcp:${name}` : name;
  return { names: portable ? [own, portable] : [own], isMcp, input: inputOf(payload.tool_input ?? payload.toolArgs) };
}

/** Some hosts send the arguments as JSON text, and a patch as plain text. */
function inputOf(given: Json | undefined): JsonObject {
  if (given === undefined || given === null || given === "") return newObject();
  if (typeof given === "string" && given.startsWith("*** ")) return Object.assign(newObject(), { input: given });
  try {
    const input = typeof given === "string" ? parseJson(given) : given;
    if (isObject(input)) return input;
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
  }
  throw new Error("the tool's arguments in the payload are not a JSON object");
}

export function resultOf({ payload, kind }: HookEvent): { content: Json; isError: boolean } {
  const keys = ["tool_response", "tool_output", "toolResult", "tool_result", "output", "result_json", "error"];
  const content = keys.map((key) => payload[key]).find((value) => value !== undefined) ?? null;
  const outcome = textAt(content, "resultType", "result_type") ?? "success";
  const isError = kind === "failed" || outcome !== "success" || (isObject(content) && Boolean(content.error));
  return { content, isError };
}
