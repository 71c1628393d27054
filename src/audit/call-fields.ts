import { sha256 } from "../core/hash.ts";
import type { JsonObject } from "../core/json/value.ts";
import { canonicalJson } from "../core/json/write.ts";
import { detached } from "../core/text.ts";
import { LONGEST_REMEMBERED, loggedName } from "./names.ts";

const MOST_KEYS = 32;
const MOST_SHAPES = 1000;

/** All that depends only on a call's tool and keys, which seldom differ from those of the tool's last call. */
interface Shape {
  readonly keys: readonly string[];
  readonly fields: string;
}

const shapes = new Map<string, Shape>();

/** A record's `tool`, `keys` and `args`. */
export function callFields(tool: string, args: JsonObject): string {
  return `${shapeOf(tool, Object.keys(args)).fields}${sha256(canonicalJson(args))}"`;
}

function shapeOf(tool: string, keys: string[]): Shape {
  const last = shapes.get(tool);
  if (last?.keys.length === keys.length && last.keys.every((key, index) => key === keys[index])) return last;

  const listed = JSON.stringify(keys.slice(0, MOST_KEYS).map(loggedName));
  const more = keys.length > MOST_KEYS ? `,"moreKeys":${keys.length - MOST_KEYS}` : "";
  const fields = detached(`,"tool":"${loggedName(tool)}","keys":${listed}${more},"args":"`);
  const shape = { keys, fields };
  if (shapes.size >= MOST_SHAPES) shapes.clear();
  if (more === "" && [tool, ...keys].every((name) => name.length <= LONGEST_REMEMBERED))
    shapes.set(detached(tool), shape);
  return shape;
}
