import { ErrorCodes } from "vscode-jsonrpc";
import { version } from "../../package.json";
import type { Json, JsonObject } from "../core/json/value.ts";
import { writeJson } from "../core/json/write.ts";
import { readDefinitions, type ToolDefinition } from "../core/policy/definitions.ts";
import { shortLabel } from "../core/text.ts";
import { failure, listAt, META, objectAt, pick } from "./message.ts";
import { Peer } from "./peer.ts";
import { startServer } from "./server-process.ts";

/** Long enough for a launcher such as npx to install the server first. */
const PATIENCE_MS = 120_000;
const MOST_PAGES = 1000;
const MOST_TOOLS = 10_000;
const DEFINITION_KEYS = new Set(["name", "description", "inputSchema", "annotations"]);

/** Each result of `tools/list`, under the cursor that asked for it. */
export type Pages = ReadonlyMap<Json | undefined, JsonObject>;

/** The server did not list its tools. `answer` is the JSON-RPC error, which the server may have written. */
export class ListingError extends Error {
  constructor(readonly answer: { readonly error: Json }) {
    super("the server did not list its tools");
  }
}

/** Follows the cursors to the end. Throws a `ListingError`. */
export async function listPages(server: Peer, params: JsonObject): Promise<Pages> {
  const pages = new Map<Json | undefined, JsonObject>();
  const signal = AbortSignal.timeout(PATIENCE_MS);
  let tools = 0;
  for (let cursor: string | undefined; !pages.has(cursor) && pages.size < MOST_PAGES && tools <= MOST_TOOLS;) {
    const answer = await server.request("tools/list", cursor === undefined ? params : { ...params, cursor }, signal);
    if ("error" in answer) throw new ListingError(answer);
    const page = objectAt(answer.result);
    pages.set(cursor, page);
    tools += listAt(page, "tools").length;
    if (typeof page.nextCursor === "string") cursor = page.nextCursor;
    else if (tools <= MOST_TOOLS) return pages;
  }
  const problem = `the list of tools repeats itself, or has over ${MOST_PAGES} pages or ${MOST_TOOLS} tools`;
  throw new ListingError(failure(ErrorCodes.InternalError, problem));
}

export function toolsIn(pages: Pages): JsonObject[] {
  return [...pages.values()].flatMap((page) => listAt(page, "tools").map((tool) => objectAt(tool)));
}

/** Throws if one of them is no definition, or if two have the same name. */
export function definitionsOf(tools: readonly JsonObject[]): ToolDefinition[] {
  const known = tools.map((tool) => pick(tool, (key) => DEFINITION_KEYS.has(key)));
  return readDefinitions(JSON.parse(writeJson({ tools: known })));
}

/** Starts a stdio server, lists its tools in whichever style of the protocol it speaks, and ends it. */
export async function listServerTools(command: string[]): Promise<ToolDefinition[]> {
  const child = await startServer(command);
  const server = new Peer(child.stdout, child.stdin);
  server.listen((messages) => {
    for (const { id, method } of messages) {
      if (id === undefined || method === undefined) continue;
      server.answer(id, method === "ping" ? { result: {} } : failure(ErrorCodes.MethodNotFound, "only listing tools"));
    }
  });
  try {
    return definitionsOf(toolsIn(await listPages(server, await greet(server))));
  } catch (error) {
    if (!(error instanceof ListingError)) throw error;
    const cause = String(objectAt(error.answer.error).message).replace(/^callgate: /, "");
    throw new Error(`${error.message}: ${shortLabel(cause)}; check that the command starts an MCP server on stdio`);
  } finally {
    child.stdin.end();
    child.stdout.destroy();
    child.kill();
  }
}

/** Returns the params that later requests need. `initialize` goes first, as older servers may ignore anything else. */
async function greet(server: Peer): Promise<JsonObject> {
  const clientInfo = { name: "callgate", version };
  const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo };
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const answer = await server.request("initialize", hello, signal);
  if ("result" in answer) {
    server.notify("notifications/initialized");
    return {};
  }
  if (signal.aborted) throw new ListingError(answer);
  return { _meta: { [META.version]: "2026-07-28", [META.client]: clientInfo, [META.capabilities]: {} } };
}
