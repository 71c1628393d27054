import { existsSync } from "node:fs";
import { absolute, type Place } from "../core/editor/place.ts";
import { trimLink } from "../core/trust/links.ts";
import { type HookEvent, textAt } from "./payload.ts";

/** Gemini CLI appends the files that a prompt mentions after this line. */
const APPENDED_FILES = "--- Content from referenced files ---";
/** Hosts wrap their own messages, such as a finished task's report, in a tag like `<task-notification>`. */
const HOST_MESSAGE = /^\s*<[a-z]+[-_][\w-]+[ >]/;
const MENTION = /(?<![^\s("'])(?:@|#file:)(?:"([^"\n]{1,1000})"|((?:\\ |\S){1,1000}))/g;
const MOST_MENTIONS = 200;

export interface Prompt {
  /** What a person typed, if a person did. */
  readonly typed: string | undefined;
  /** Whether anything else came with it. */
  readonly bringsContent: boolean;
  /** Files that the host reads into the conversation with no tool call. */
  readonly files: readonly string[];
}

export function readPrompt({ kind, payload }: HookEvent, text: string, { cwd, home }: Place): Prompt {
  const source = (kind === "prompt" && textAt(payload, "source")) || "user";
  const isHuman = source === "user" && !payload.agent_id && !payload.parent_conversation_id && !HOST_MESSAGE.test(text);
  const [typed = "", ...appended] = text.split(APPENDED_FILES, 2);
  const mentions = Array.from(typed.matchAll(MENTION), ([, quoted, bare = ""]) => quoted ?? trimLink(bare))
    .map((mention) => mention.replaceAll("\\ ", " ").replace(/(?:#L?|:)\d[\d-]*$/, ""))
    // `@ana` and `@types/node` name no file.
    .filter((mention) => /^[~/]|[.:]/.test(mention) || (mention !== "" && existsSync(absolute(mention, cwd, home))));
  const attached = (Array.isArray(payload.attachments) ? payload.attachments : [])
    .filter((attachment) => textAt(attachment, "type") !== "rule")
    .map((attachment) => textAt(attachment, "file_path", "filePath", "path") ?? ".");
  const named = [...mentions, ...attached];
  return {
    typed: isHuman ? typed : undefined,
    bringsContent: !isHuman || appended.length + named.length > 0,
    files: named.length > MOST_MENTIONS ? ["/"] : named,
  };
}
