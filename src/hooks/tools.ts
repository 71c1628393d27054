/** The names under which one policy serves every host. */
export const SHARED_NAMES = ["shell", "powershell", "read", "edit", "fetch", "search", "plan", "agent"] as const;
export type SharedName = (typeof SHARED_NAMES)[number];

/** What a host's tool is, and under which of its keys, at any depth, it keeps what. */
export interface ToolShape {
  readonly as: SharedName;
  /** The command, the paths or the links. */
  readonly keys?: readonly string[];
  /** The folder that a command runs in. */
  readonly folder?: readonly string[];
  /** Patterns that pick the files to read. */
  readonly globs?: readonly string[];
  /** Text that holds paths (a patch) or links (a prompt). */
  readonly text?: readonly string[];
}

/** A key may name several tools. */
export type ToolTable = Readonly<Record<string, ToolShape>>;

const PLAN: ToolShape = { as: "plan" };
const AGENT: ToolShape = { as: "agent" };
const SEARCH: ToolShape = { as: "search" };
const READ: ToolShape = { as: "read" };
const PATCH: ToolShape = { as: "edit", text: ["command", "input", "patch"] };
/** These hosts run a line with PowerShell on Windows. */
const NATIVE_SHELL = process.platform === "win32" ? "powershell" : "shell";

export const CLAUDE_TOOLS: ToolTable = {
  Bash: { as: "shell", keys: ["command"] },
  // It may be given a socket to open, which is no listed command.
  Monitor: { as: "shell", keys: ["command", "ws", "url"] },
  PowerShell: { as: "powershell", keys: ["command"] },
  "Read NotebookRead LS Glob LSP": { as: "read", keys: ["file_path", "notebook_path", "path", "filePath"] },
  Grep: { as: "read", keys: ["path"], globs: ["glob"] },
  "BashOutput TaskOutput ListMcpResourcesTool": AGENT,
  "Write Edit MultiEdit NotebookEdit": { as: "edit", keys: ["file_path", "notebook_path", "path"], text: ["input"] },
  WebFetch: { as: "fetch", keys: ["url"], text: ["prompt"] },
  WebSearch: SEARCH,
  "Agent Task Skill SendMessage": AGENT,
  "TodoWrite TodoRead TaskCreate TaskUpdate TaskGet TaskList TaskStop KillShell KillBash": PLAN,
  "EnterPlanMode ExitPlanMode AskUserQuestion ToolSearch StructuredOutput CronList": PLAN,
};

export const CURSOR_TOOLS: ToolTable = {
  Shell: { as: NATIVE_SHELL, keys: ["command"], folder: ["cwd", "working_directory"] },
  "Read List LS Glob ReadLints SemanticSearch": { as: "read", keys: ["file_path", "path", "target_directory"] },
  Grep: { as: "read", keys: ["file_path", "path"], globs: ["glob"] },
  "Write Delete Edit StrReplace EditNotebook": { as: "edit", keys: ["file_path", "path", "target_notebook"] },
  "Fetch WebFetch": { as: "fetch", keys: ["url"] },
  WebSearch: SEARCH,
  "Task Await ListMcpResources": AGENT,
  "TodoWrite AskQuestion CreatePlan SwitchMode": PLAN,
};

export const GEMINI_TOOLS: ToolTable = {
  run_shell_command: { as: NATIVE_SHELL, keys: ["command"], folder: ["dir_path", "directory"] },
  "read_file list_directory glob": { as: "read", keys: ["file_path", "absolute_path", "dir_path", "path"] },
  "read_many_files grep_search search_file_content": {
    as: "read",
    keys: ["dir_path", "path"],
    globs: ["include", "include_pattern", "paths"],
  },
  "write_file replace": { as: "edit", keys: ["file_path"] },
  web_fetch: { as: "fetch", keys: ["url"], text: ["prompt"] },
  google_web_search: SEARCH,
  "invoke_agent codebase_investigator cli_help activate_skill get_internal_docs read_background_output": AGENT,
  "write_todos ask_user enter_plan_mode exit_plan_mode complete_task update_topic list_background_processes": PLAN,
};

export const CODEX_TOOLS: ToolTable = {
  Bash: { as: NATIVE_SHELL, keys: ["command"], folder: ["workdir"] },
  apply_patch: PATCH,
  view_image: { as: "read", keys: ["path"] },
  "spawn_agent send_input wait wait_agent resume_agent close_agent list_mcp_resources": AGENT,
  "update_plan request_user_input tool_search": PLAN,
};

/** VS Code's tools, then the CLI's, which also reports its tools under Claude's names. */
export const COPILOT_TOOLS: ToolTable = {
  ...CLAUDE_TOOLS,
  run_in_terminal: { as: NATIVE_SHELL, keys: ["command"] },
  "read_file list_dir get_errors view_image view glob": { as: "read", keys: ["filePath", "filePaths", "path"] },
  "grep_search grep rg": { as: "read", keys: ["path", "paths"], globs: ["includePattern", "glob"] },
  "file_search semantic_search list_code_usages get_changed_files test_failure": READ,
  "create_file create_directory replace_string_in_file multi_replace_string_in_file insert_edit_into_file": {
    as: "edit",
    keys: ["filePath", "dirPath"],
  },
  "edit_notebook_file editFiles create edit": { as: "edit", keys: ["filePath", "files", "path"] },
  apply_patch: PATCH,
  "fetch_webpage web_fetch": { as: "fetch", keys: ["urls", "url"], text: ["query"] },
  bash: { as: "shell", keys: ["command"] },
  powershell: { as: "powershell", keys: ["command"] },
  web_search: SEARCH,
  "runSubagent search_subagent get_terminal_output await_terminal task skill read_agent read_bash": AGENT,
  "manage_todo_list vscode_askQuestions ask_questions kill_terminal tool_search": PLAN,
  "report_intent update_todo ask_user exit_plan_mode task_complete stop_bash list_bash list_agents": PLAN,
};
