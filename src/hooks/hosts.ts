import type { JsonObject } from "../core/json/value.ts";
import { didYouMean } from "../core/spelling.ts";
import { CLAUDE_TOOLS, CODEX_TOOLS, COPILOT_TOOLS, CURSOR_TOOLS, GEMINI_TOOLS, type ToolTable } from "./tools.ts";

/** A hook's command line for each kind of shell. `blocking` also exits 2 when callgate could not start at all. */
export interface CommandLine {
  readonly posix: string;
  readonly blocking: string;
  readonly powershell: string;
}

export interface Host {
  readonly name: string;
  readonly title: string;
  readonly tools: ToolTable;
  /** The variable in which the host tells a hook its project folder. */
  readonly projectVariable?: string;
  /** Where in the home folder plan mode has the agent write its plan. */
  readonly plans?: string;
  /** Whether the host can be relied on to show its own prompt for an `ask`. If not, it may just run the call. */
  asks(event: string, payload: JsonObject): boolean;
  refusal(verdict: "ask" | "deny", reason: string, event: string): object;

  /** The project's settings file, what a new one starts with, and the events that callgate needs. */
  readonly settings: string;
  readonly blank?: object;
  readonly events: readonly string[];
  entry(command: CommandLine, isBeforeTool: boolean): object;
  /** What the person must still do or know. */
  readonly note?: string;
}

/** Well past callgate's own deadline, because most hosts let a call through when they give up on a hook. */
const SECONDS = 30;

const native = (command: CommandLine): string => (process.platform === "win32" ? command.powershell : command.blocking);
const permission = (verdict: string, reason: string): object => ({
  permissionDecision: verdict,
  permissionDecisionReason: reason,
});
const claudeRefusal = (verdict: string, reason: string, hookEventName = "PreToolUse"): object => ({
  hookSpecificOutput: { hookEventName, ...permission(verdict, reason) },
});

const claude: Host = {
  name: "claude",
  title: "Claude Code",
  tools: CLAUDE_TOOLS,
  projectVariable: "CLAUDE_PROJECT_DIR",
  plans: ".claude/plans",
  // In these modes some versions take a hook's ask for a yes.
  asks: (event, { permission_mode: mode }) => event === "PreToolUse" && mode !== "auto" && mode !== "bypassPermissions",
  refusal: claudeRefusal,
  settings: ".claude/settings.json",
  events: [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PreSkillShellCommand",
  ],
  entry: ({ blocking }, isBeforeTool) => ({
    hooks: [{ type: "command", command: blocking, timeout: SECONDS, ...(isBeforeTool && { onFailure: "block" }) }],
  }),
  note: "This needs Claude Code 2.1.101 or later. An older one skips a settings file that names an event new to it.",
};

const cursor: Host = {
  name: "cursor",
  title: "Cursor",
  tools: CURSOR_TOOLS,
  asks: (event) => event === "beforeShellExecution",
  refusal: (verdict, reason) => ({ permission: verdict, user_message: reason, agent_message: reason }),
  settings: ".cursor/hooks.json",
  blank: { version: 1 },
  events: [
    ...["sessionStart", "beforeSubmitPrompt", "preToolUse", "beforeShellExecution", "beforeMCPExecution"],
    ...["postToolUse", "postToolUseFailure", "subagentStart", "subagentStop"],
  ],
  // Cursor may append the payload to the line as a here-document, so the line must end with callgate's own command.
  entry: ({ posix, powershell }, isBeforeTool) => ({
    command: process.platform === "win32" ? powershell : posix,
    timeout: SECONDS,
    ...(isBeforeTool && { failClosed: true }),
  }),
  note: "Cursor can ask only about shell commands. Answer for other calls with `callgate approvals`.",
};

const gemini: Host = {
  name: "gemini",
  title: "Gemini CLI",
  tools: GEMINI_TOOLS,
  projectVariable: "GEMINI_PROJECT_DIR",
  asks: () => true,
  refusal: (verdict, reason) => ({ decision: verdict, reason, systemMessage: reason }),
  settings: ".gemini/settings.json",
  events: ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool"],
  entry: (command) => ({ hooks: [{ type: "command", command: native(command), timeout: SECONDS * 1000 }] }),
};

const codex: Host = {
  name: "codex",
  title: "Codex",
  tools: CODEX_TOOLS,
  asks: () => false,
  refusal: claudeRefusal,
  settings: ".codex/hooks.json",
  events: ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"],
  entry: (command) => ({ hooks: [{ type: "command", command: native(command), timeout: SECONDS }] }),
  note: "Codex skips new hooks until you trust them with /hooks. It cannot ask: answer with `callgate approvals`.",
};

const copilot: Host = {
  name: "copilot",
  title: "GitHub Copilot",
  tools: COPILOT_TOOLS,
  asks: () => true,
  // The CLI reads the top level, and VS Code the nested form.
  refusal: (verdict, reason) => ({ ...permission(verdict, reason), ...claudeRefusal(verdict, reason) }),
  settings: ".github/hooks/callgate.json",
  blank: { version: 1 },
  events: ["sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse", "postToolUseFailure"],
  entry: ({ blocking, powershell }) => ({ type: "command", bash: blocking, powershell, timeoutSec: SECONDS }),
  note: "This is for VS Code and the CLI. The Copilot app ignores a hook's ask, and needs --no-host-ask.",
};

const HOSTS = [claude, cursor, gemini, codex, copilot];
export const HOST_NAMES = HOSTS.map(({ name }) => name);

export function hostNamed(name: string | undefined): Host {
  const host = HOSTS.find((one) => one.name === name);
  if (host) return host;
  const hint = didYouMean(name ?? "", HOST_NAMES) || `; the hosts are ${HOST_NAMES.join(", ")}`;
  throw new Error(`${name === undefined ? "name a host" : `unknown host \`${name}\``}${hint}`);
}

/** The host that wrote a payload. Cursor and Copilot also run the hooks in Claude's settings. */
export function senderOf(payload: JsonObject, registered: Host): Host {
  const has = (key: string): boolean => payload[key] !== undefined;
  const event = String(payload.hook_event_name);
  if (has("cursor_version") || has("conversation_id")) return cursor;
  if (/^(?:Before|After)[A-Z]/.test(event)) return gemini;
  if (has("sessionId") || has("toolName")) return copilot;
  if (registered === gemini && event === "SessionStart") return gemini;
  if (registered === copilot || (registered === codex && !has("timestamp"))) return registered;
  if (has("turn_id")) return codex;
  const isClaudes = has("permission_mode") || /[\\/]\.claude[\\/]/.test(String(payload.transcript_path));
  return has("timestamp") && !isClaudes ? copilot : registered === codex ? codex : claude;
}
