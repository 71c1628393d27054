import { sha256 } from "../core/hash.ts";
import type { Json, JsonObject } from "../core/json/value.ts";
import { canonicalJson } from "../core/json/write.ts";
import { detached } from "../core/text.ts";
import { LONGEST_REMEMBERED, loggedName } from "./names.ts";

const MOST_KEYS = 32;
const MOST_SHAPES = 1000;

/** All that depends only on a call's tool and keys, which seldom differ from those of the tool's last call. */
interface Shape {
  readonly keys: readonly string[];
  readonly fields: string;
  /** In canonical order, each key with the JSON text that precedes its value. */
  readonly members: readonly { readonly key: string; readonly lead: string }[];
}

const shapes = new Map<string, Shape>();

/** A record's `tool`, `keys` and `args`. The last is the hash of `canonicalJson(args)`, reached in half the time. */
export function callFields(tool: string, args: JsonObject): string {
  const { fields, members } = shapeOf(tool, Object.keys(args));
  let json = "{";
  for (const { key, lead } of members) json += lead + canonicalJson(args[key] as Json);
  return `${fields}${sha256(`${json}}`)}"`;
}

function shapeOf(tool: string, keys: string[]): Shape {
  const last = shapes.get(tool);
  if (last?.keys.length === keys.length && last.keys.every((key, index) => key === keys[index])) return last;

  const listed = JSON.stringify(keys.slice(0, MOST_KEYS).map(loggedName));
  const more = keys.length > MOST_KEYS ? `,"moreKeys":${keys.length - MOST_KEYS}` : "";
  const fields = detached(`,"tool":"${loggedName(tool)}","keys":${listed}${more},"args":"`);
  const members = keys
    .toSorted()
    .map((key, index) => ({ key, lead: `${index > 0 ? "," : ""}${JSON.stringify(key)}:` }));
  const shape = { keys, fields, members };
  if (shapes.size >= MOST_SHAPES) shapes.clear();
  if (more === "" && [tool, ...keys].every((name) => name.length <= LONGEST_REMEMBERED))
    shapes.set(detached(tool), shape);
  return shape;
}
