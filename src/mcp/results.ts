import type { Json, JsonObject } from "../core/json/value.ts";
import type { Tool } from "../core/policy/tool.ts";
import type { Observation } from "../core/session/observe.ts";
import { type Answer, listAt, objectAt } from "./message.ts";

/** Which tool an answer comes from, and the link that it was given. */
export interface Producer {
  readonly tool: string;
  readonly origin: string | undefined;
}

export function producerOf(params: JsonObject, tool: Tool | undefined): Producer {
  const args = objectAt(params.arguments);
  const links = [...(tool?.arguments.declared ?? [])].filter(([, parts]) => parts.some(({ type }) => type === "url"));
  const origin = [...links.map(([name]) => args[name]), args.url].find((value) => typeof value === "string");
  return { tool: params.name as string, origin };
}

/** A tool's answer as the policy's `output` speaks of it, without MCP's wrapping. */
export function observationOf(producer: Producer, tool: Tool | undefined, answer: Answer): Observation {
  if ("error" in answer) return { source: "tool", ...producer, content: answer.error, isError: true };
  const result = objectAt(answer.result);
  const { structuredContent = null } = result;
  const blocks = listAt(result, "content");
  const texts = blocks.flatMap(textsOfBlock);
  const root = structuredContent ?? objectAt(blocks[0]).text ?? null;
  // Fields are read from the root only. A later block may be a file or a page that merely looks like the result.
  const rootAlone = tool?.trustedFields.length || (structuredContent === null && root !== null && texts.length === 1);
  const content = rootAlone ? root : [structuredContent, ...texts];
  return { source: "tool", ...producer, content, isError: Boolean(result.isError) };
}

/** What a model can read in a content block. Images, audio and blobs say nothing that could vouch. */
export function textsOfBlock(block: Json | undefined): string[] {
  const { type, text, resource, uri } = objectAt(block);
  return [text, objectAt(resource).text, type === "resource_link" && uri].filter((part) => typeof part === "string");
}
