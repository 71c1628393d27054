import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { singleFile } from "./single-file.mjs";

const hook = (hook_event_name, fields) => ({
  args: ["hook", "claude", "--project", ".", "--state", "state"],
  input: { session_id: "rehearsal", hook_event_name, ...fields },
});
const shell = { tool_name: "Bash", tool_input: { command: 'cd src && grep -rn "a b" *.ts 2>&1 | head -5' } };
const edit = { tool_name: "Edit", tool_input: { file_path: "src/a.ts", old_string: "a", new_string: "b" } };
const call = { name: "search", arguments: { query: "a" } };

/** Ordinary work. V8 compiles a function at its first call, so the bytecode covers what these runs reach. */
const REHEARSALS = [
  hook("SessionStart", { source: "startup" }),
  hook("UserPromptSubmit", { prompt: "Fix the test in src/a.ts" }),
  hook("PostToolUse", { ...shell, tool_response: { stdout: "a.ts:1: a b" } }),
  hook("PreToolUse", shell),
  hook("PreToolUse", edit),
  { args: ["serve"], input: { jsonrpc: "2.0", id: 1, method: "route", params: { call } } },
];

/**
 * V8's bytecode for the parts, by name. Compiling is most of a hook's time. The bytecode goes into the program's own
 * file, because whoever could write a cache anywhere else could run code as callgate.
 */
export function bytecodeOf(parts) {
  const folder = mkdtempSync(join(tmpdir(), "callgate-build-"));
  const saved = join(folder, "bytecode");
  const caches = () =>
    new Map(readdirSync(saved).map((name) => [decodeURIComponent(name), readFileSync(join(saved, name))]));
  // Each run starts from the bytecode of those before it, and adds to it.
  const run = (args, input, ...flags) => {
    writeFileSync(join(folder, "callgate.mjs"), singleFile(parts, caches()));
    const options = { cwd: folder, env: { HOME: join(folder, "home"), BYTECODE_FOLDER: saved }, input };
    const { status, stdout, stderr } = spawnSync(process.execPath, [...flags, "callgate.mjs", ...args], options);
    if (status !== 0)
      throw new Error(`\`callgate ${args.join(" ")}\` failed (--no-bytecode builds without running it)\n${stderr}`);
    return stdout;
  };
  try {
    mkdirSync(saved);
    writeFileSync(join(folder, "callgate.yaml"), run(["install", "--preset"]));
    for (const { args, input } of REHEARSALS) {
      run(args, `${JSON.stringify(input)}\n`, "--import", import.meta.resolve("./keep-bytecode.mjs"));
    }
    return caches();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
