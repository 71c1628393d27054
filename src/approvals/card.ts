import type { Call } from "../core/call.ts";
import { shown } from "../core/decide/preview.ts";
import { maskSecrets } from "../core/guards/tripwires.ts";
import { parseJson } from "../core/json/read.ts";
import type { JsonObject } from "../core/json/value.ts";
import { quoted, writeJson } from "../core/json/write.ts";
import { isoTime, visible } from "../core/text.ts";
import type { HeldApproval } from "../gate/settling.ts";

/** A pending call in parts, for the terminal and the page to lay out. Each text is one line with nothing invisible. */
export interface Card {
  readonly id: string;
  readonly title: string;
  readonly tool: string;
  readonly session: string;
  readonly expiresAt: string;
  readonly arguments: readonly Argument[];
  readonly reasons: readonly string[];
}

export interface Argument {
  readonly name: string;
  /** As JSON. */
  readonly value: string;
  /** Whether the value has no trusted source. */
  readonly doubted: boolean;
}

const ARGUMENT_LINE = /^ {2}("[^"\\]*(?:\\.[^"\\]*)*"|.*?)( \[no trusted source\])?: /;
const NAME_KEY = ',"name":';
const PLAIN_NAME = /^[\w.-]+$/;

/**
 * The tool and the values come from the call that a yes is bound to, and only the commentary from its preview. Whoever
 * can write to a shared store could otherwise show an approver one call and get a signature over another.
 */
export function cardOf({ id, session, expiresAt, call, preview }: HeldApproval): Card {
  const { name: tool, arguments: values } = callIn(call);
  const [title = "", ...lines] = preview.split("\n");
  const firstReason = lines.findIndex((line) => line.startsWith("Why: "));
  const reasons = firstReason < 0 ? [] : lines.splice(firstReason);
  const remarks = new Map(
    lines.map((line, position) => {
      const [, label, mark] = ARGUMENT_LINE.exec(line) ?? [];
      return [label, { position, doubted: mark !== undefined }];
    }),
  );
  const placed = Object.entries(values).map(([key, value]) => {
    const { position = -1, doubted = true } = remarks.get(shown(quoted(key))) ?? remarks.get(visible(key)) ?? {};
    // Quoted unless plain, so that no name can pass for a name and its value.
    const name = PLAIN_NAME.test(key) ? maskSecrets(key) : shown(quoted(key));
    return { position, argument: { name, value: shown(writeJson(value)), doubted } };
  });
  return {
    id: visible(id),
    title: visible(title),
    tool: visible(tool),
    session: visible(session),
    expiresAt: isoTime(expiresAt),
    arguments: placed.sort((a, b) => a.position - b.position).map(({ argument }) => argument),
    reasons: reasons.filter((line) => line !== "").map(visible),
  };
}

/** Undoes `callText`. Reads the parts singly, since the arguments alone may be nested as deep as the reader allows. */
function callIn(text: string): Call {
  const split = text.lastIndexOf(NAME_KEY);
  return {
    name: (parseJson(`{${text.slice(split + 1)}`) as JsonObject).name as string,
    arguments: parseJson(text.slice(text.indexOf(":") + 1, split)) as JsonObject,
  };
}
