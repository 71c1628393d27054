import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { draftPolicy } from "../../authoring/init/draft.ts";
import { STARTER } from "../../authoring/init/starter.ts";
import { parseFlags, print } from "../command.ts";
import { definitionsFrom, splitAtServer, TOOLS_FLAG } from "../trial.ts";

export const help = `Usage: callgate init [--tools FILE | -- SERVER…] > callgate.yaml

Prints a commented policy that works as it is: a starter, or one with an entry for each of your tools. Effects and
guards are proposed from names, formats and hints. Where that is unsure it takes the safer label, and says so.

  --tools FILE     tool definitions, as MCP, OpenAI, Anthropic, Gemini or Bedrock write them
  -- SERVER…       start this MCP server, and ask it for its tools`;

export async function run(args: string[]): Promise<number> {
  const [own, server] = splitAtServer(args);
  const { tools } = parseFlags(own, TOOLS_FLAG).values;
  const definitions = await definitionsFrom(tools, server);
  if (definitions?.length === 0) throw new Error(`${tools ?? "the server"} defines no tools`);
  // A pipe cannot be read a second time, so it cannot be imported.
  const file = tools !== undefined && statSync(tools).isFile() ? realpathSync(tools) : undefined;
  await print(definitions ? draftPolicy(definitions, { file, roots: rootsFor(server ?? []) }) : STARTER);
  return 0;
}

/** The folders at the end of a server's command line, where file servers take theirs, or else the working folder. */
function rootsFor(server: readonly string[]): string[] {
  const folders = server.slice(server.findLastIndex((word) => !isFolder(word)) + 1);
  return (folders.length > 0 ? folders : ["."]).map((folder) => resolve(folder));
}

function isFolder(word: string): boolean {
  try {
    return statSync(word).isDirectory();
  } catch {
    return false;
  }
}
