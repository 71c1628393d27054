// What the commands that try a policy out have in common: init, check and replay.
import { readDefinitions, type ToolDefinition } from "../core/policy/definitions.ts";
import { PolicyError } from "../core/policy/load.ts";
import type { Policy } from "../core/policy/policy.ts";
import { visible } from "../core/text.ts";
import { PolicyFile, readText } from "../gate/policy-file.ts";
import { listServerTools } from "../mcp/list-tools.ts";
import { POLICY_FLAG } from "./setup.ts";

export const TOOLS_FLAG = { tools: { type: "string" } } as const;
export const TRIAL_FLAGS = {
  ...POLICY_FLAG,
  ...TOOLS_FLAG,
  online: { type: "boolean" },
  json: { type: "boolean" },
} as const;

export const TRIAL_HELP = `  --policy FILE    the policy, in YAML or JSON (default: callgate.yaml)
  --tools FILE     for a policy that \`callgate mcp\` uses: the server's tool definitions
  -- SERVER…       the same, from the running server
  --online         ask DNS and the judge; without it they are assumed to raise no objection
  --json           print one JSON object`;

export const DEFINITIONS_HINT =
  "if an MCP server defines these arguments, name it after `--`, or give its definitions with --tools FILE";

/** A command's own words, and the server's command line that follows `--`. */
export function splitAtServer(args: string[]): [own: string[], server: string[] | undefined] {
  const at = args.indexOf("--");
  if (at === args.length - 1 && at >= 0) throw new Error("name the server's command after `--`");
  return at < 0 ? [args, undefined] : [args.slice(0, at), args.slice(at + 1)];
}

export async function definitionsFrom(
  file: string | undefined,
  server: string[] | undefined,
): Promise<ToolDefinition[] | undefined> {
  if (file !== undefined && server) throw new Error("give --tools FILE or `-- SERVER…`, not both");
  if (server) return listServerTools(server);
  if (file === undefined) return undefined;
  const text = readText(file);
  try {
    return readDefinitions(JSON.parse(text));
  } catch (error) {
    const kind = error instanceof SyntaxError ? "not valid JSON: " : "";
    throw new Error(`${file}: ${kind}${visible((error as Error).message)}`);
  }
}

/** Loads a policy as `serve` would, or with `served` as `mcp` would. */
export function loadForTrial(path: string, served: ToolDefinition[] | undefined): Policy {
  const file = new PolicyFile(path);
  try {
    return file.load(served);
  } catch (error) {
    if (served || !(error instanceof PolicyError) || !loadsForServer(file)) throw error;
    throw new PolicyError(`${error.message}\n${DEFINITIONS_HINT}`);
  }
}

function loadsForServer(file: PolicyFile): boolean {
  try {
    file.load([]);
    return true;
  } catch {
    return false;
  }
}
