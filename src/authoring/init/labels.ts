// Proposes a tool's effect and privacy. A server's annotations can make a label stricter, and only fill a gap otherwise.
import type { ToolDefinition } from "../../core/policy/definitions.ts";
import type { Effect } from "../../core/policy/document.ts";
import { effectOfName, type Kind, soundsLikeShell, soundsPersonal } from "../names.ts";

export interface Label {
  readonly effect: Effect;
  /** Why the effect needs a second look. */
  readonly doubt?: string;
}

/** `kinds` are those of the tool's arguments, and `guarded` those among them that get a guard. */
export function proposeEffect(tool: ToolDefinition, kinds: readonly Kind[], guarded: readonly Kind[]): Label {
  const { readOnlyHint, destructiveHint } = tool.annotations ?? {};
  const named = effectOfName(tool.name);
  const overruled = readOnlyHint === true ? "marked read-only, but its name says otherwise" : undefined;
  if (named === "destructive") return { effect: named, doubt: overruled };
  // Some libraries leave `destructiveHint` at its default of true on tools that only read.
  const isPlainRead = readOnlyHint === true && named === "read";
  if (destructiveHint === true && !isPlainRead) return { effect: "destructive" };

  const runsShell = kinds.includes("command") || (soundsLikeShell(tool.name) && named !== "read");
  if (guarded.includes("command")) return { effect: "write" };
  if (runsShell || kinds.includes("code") || (kinds.includes("sql") && readOnlyHint !== true)) {
    return { effect: "destructive", doubt: "it seems to run whatever it is given, which no guard here can judge" };
  }
  if (named === "write") return { effect: named, doubt: overruled };
  if (readOnlyHint === true) {
    return { effect: "read", doubt: isPlainRead && !kinds.includes("sql") ? undefined : "only its own hint says so" };
  }
  if (readOnlyHint === false) {
    return { effect: "write", doubt: named && "its name says read, but it is marked as changing things" };
  }
  if (named === "read") return { effect: "read" };
  return { effect: "write", doubt: "neither its name nor a hint says what it does; `read` if it changes nothing" };
}

export function seemsPrivate(name: string, effect: Effect, kinds: readonly Kind[]): boolean {
  if (kinds.some((kind) => kind === "command" || kind === "sql" || kind === "code")) return true;
  return effect === "read" && (soundsPersonal(name) || kinds.includes("path"));
}
