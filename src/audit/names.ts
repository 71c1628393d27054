import { sha256 } from "../core/hash.ts";
import { detached, plainName } from "../core/text.ts";

export const LONGEST_REMEMBERED = 256;
const MOST_REMEMBERED = 10_000;

const names = new Map<string, string>();

/** A name as the log spells it, which needs no escapes. One that is not plain goes by its hash, and so stays distinct. */
export function loggedName(name: string): string {
  let logged = names.get(name);
  if (logged !== undefined) return logged;
  logged = plainName(name) === name ? detached(name) : `#${sha256(name).slice(0, 16)}`;
  if (names.size >= MOST_REMEMBERED) names.clear();
  if (name.length <= LONGEST_REMEMBERED) names.set(detached(name), logged);
  return logged;
}
