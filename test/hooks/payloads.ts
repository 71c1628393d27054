// Payloads shaped after each host's published types or documentation. None was recorded from a running host.

const pascal = (common) => ({
  start: (source = "startup") => ({ ...common, hook_event_name: "SessionStart", source }),
  prompt: (prompt) => ({ ...common, hook_event_name: "UserPromptSubmit", prompt }),
  before: ([tool_name, tool_input]) => [
    { ...common, hook_event_name: "PreToolUse", tool_name, tool_input, tool_use_id: "t1" },
  ],
  after: ([tool_name, tool_input], tool_response) => ({
    ...common,
    hook_event_name: "PostToolUse",
    tool_name,
    tool_input,
    tool_response,
  }),
});
const patch = (path, text) => `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch\n`;
const timestamp = "2026-08-01T10:00:00.000Z";

export const DIALECTS = {
  claude: (cwd, id) => ({
    ...pascal({ session_id: id, transcript_path: "/t/.claude/t.jsonl", cwd, permission_mode: "default" }),
    shell: (command, description = "Run it") => ["Bash", { command, description }],
    read: (file_path) => ["Read", { file_path }],
    write: (file_path, content = "x") => ["Write", { file_path, content }],
    fetch: (url) => ["WebFetch", { url, prompt: "Summarise index.md" }],
    todo: () => ["TodoWrite", { todos: [{ content: "Fix it", status: "pending" }] }],
    mcp: (tool, input) => [`mcp__files__${tool}`, input],
  }),
  codex: (cwd, id) => ({
    ...pascal({ session_id: id, turn_id: "u1", transcript_path: null, cwd, model: "m", permission_mode: "default" }),
    shell: (command, description = "Run it") => ["Bash", { command, description }],
    read: (path) => ["Bash", { command: `sed -n 1,200p '${path}'` }],
    write: (path, text = "x") => ["apply_patch", { command: patch(path, text) }],
    todo: () => ["update_plan", { plan: [{ step: "Fix it", status: "pending" }] }],
    mcp: (tool, input) => [`mcp__files__${tool}`, input],
  }),
  vscode: (cwd, id) => ({
    ...pascal({ timestamp, cwd, session_id: id }),
    host: "copilot",
    shell: (command, explanation = "Run it") => ["run_in_terminal", { command, explanation, isBackground: false }],
    read: (filePath) => ["read_file", { filePath, startLine: 1, endLine: 200 }],
    write: (filePath, newString = "x") => [
      "multi_replace_string_in_file",
      { replacements: [{ filePath, oldString: "a", newString }] },
    ],
    fetch: (url) => ["fetch_webpage", { urls: [url], query: "usage" }],
    todo: () => ["manage_todo_list", { todoList: [] }],
    mcp: (tool, input) => [`mcp_files_${tool}`, input],
  }),
  copilot: (cwd, sessionId) => {
    const common = { sessionId, timestamp: 1785578400000, cwd };
    const call = ([toolName, args]) => ({ ...common, toolName, toolArgs: JSON.stringify(args) });
    return {
      start: (source = "new") => ({ ...common, source }),
      prompt: (prompt) => ({ ...common, prompt }),
      before: (use) => [call(use)],
      after: (use, textResultForLlm) => ({ ...call(use), toolResult: { resultType: "success", textResultForLlm } }),
      shell: (command, description = "Run it") => ["bash", { command, description }],
      read: (path) => ["view", { path }],
      write: (path, file_text = "x") => ["create", { path, file_text }],
      fetch: (url) => ["web_fetch", { url }],
      todo: () => ["report_intent", { intent: "Fixing it" }],
      mcp: (tool, input) => [`files-${tool}`, input],
    };
  },
  gemini: (cwd, session_id) => {
    const common = { session_id, transcript_path: "", cwd, timestamp };
    const call = ([tool_name, tool_input, mcp_context]) => ({ ...common, tool_name, tool_input, mcp_context });
    return {
      start: (source = "startup") => ({ ...common, hook_event_name: "SessionStart", source }),
      prompt: (prompt) => ({ ...common, hook_event_name: "BeforeAgent", prompt }),
      before: (use) => [{ ...call(use), hook_event_name: "BeforeTool" }],
      after: (use, llmContent) => ({
        ...call(use),
        hook_event_name: "AfterTool",
        tool_response: { llmContent, returnDisplay: "" },
      }),
      shell: (command, description = "Run it") => ["run_shell_command", { command, description }],
      read: (file_path) => ["read_file", { file_path }],
      write: (file_path, content = "x") => ["write_file", { file_path, content }],
      fetch: (url) => ["web_fetch", { prompt: `Summarise ${url} for me.` }],
      todo: () => ["write_todos", { todos: [] }],
      mcp: (tool, input) => [`mcp_files_${tool}`, input, { server_name: "files", tool_name: tool }],
    };
  },
  cursor: (cwd, conversation_id, root = cwd) => {
    const common = { conversation_id, generation_id: "g1", cursor_version: "2.4.0", workspace_roots: [root] };
    const event = (hook_event_name, fields) => ({ ...common, hook_event_name, ...fields });
    const exact = ([name, input]) => {
      if (name === "Shell") return [event("beforeShellExecution", { command: input.command, cwd })];
      const mcp = { tool_name: name.slice(4), tool_input: JSON.stringify(input), mcp_server_name: "files" };
      return name.startsWith("MCP:") ? [event("beforeMCPExecution", mcp)] : [];
    };
    return {
      event,
      start: () => event("sessionStart", { session_id: conversation_id, is_background_agent: false }),
      prompt: (prompt) => event("beforeSubmitPrompt", { prompt, attachments: [] }),
      before: (use) => [
        event("preToolUse", { tool_name: use[0], tool_input: use[1], tool_use_id: "t1", cwd }),
        ...exact(use),
      ],
      after: ([tool_name, tool_input], output) =>
        event("postToolUse", { tool_name, tool_input, tool_output: JSON.stringify({ output }) }),
      shell: (command) => ["Shell", { command, cwd }],
      read: (file_path) => ["Read", { file_path }],
      write: (file_path, content = "x") => ["Write", { file_path, content }],
      fetch: (url) => ["Fetch", { url }],
      todo: () => ["TodoWrite", { todos: [] }],
      mcp: (tool, input) => [`MCP:${tool}`, input],
    };
  },
};

/** "pass" for no opinion. An explicit allow is returned as it is, and so fails every test. */
export function verdictIn(reply) {
  if (Object.keys(reply).length === 0) return "pass";
  return reply.hookSpecificOutput?.permissionDecision ?? reply.permission ?? reply.decision;
}

export function reasonIn(reply) {
  return reply.hookSpecificOutput?.permissionDecisionReason ?? reply.agent_message ?? reply.reason;
}
