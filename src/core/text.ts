import { unescape as unescapeQuery } from "node:querystring";
import { findSecret, maskSecrets } from "./guards/tripwires.ts";

const BEYOND_PLAIN_ASCII = /[^ -~]/;
/** Controls, direction marks, zero-width and tag characters, odd blanks: all that a screen hides or obeys. */
// A function, like every pattern with a Unicode property: building its sets at start would slow each editor hook.
const invisible = (): RegExp => /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Zs}/gu;
const NAME = /^[\w.:/-]{1,128}$/;
const LONGEST_LABEL = 120;

/** Text for a person's eyes, on one line, with each invisible character spelt out as `\u{…}`. */
export function visible(text: string): string {
  if (!BEYOND_PLAIN_ASCII.test(text)) return text;
  return text.replace(invisible(), (character) => `\\u{${character.codePointAt(0)?.toString(16).padStart(4, "0")}}`);
}

/** A name that the model chose, if it is plain enough to repeat in a refusal or a log. */
export function plainName(name: string): string {
  return NAME.test(name) && findSecret(name) === undefined ? name : "(unprintable name)";
}

/** A short description from the host, such as a URL, without the parts that tend to carry credentials or orders. */
export function shortLabel(text: string): string {
  const bare = text.slice(0, 1000).replace(/^(\w+:\/\/)(?:[^/?#\s]*@)?([^?#\s]*).*/s, "$1$2");
  const label = visible(maskSecrets(bare));
  return detached(label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL)}…`.toWellFormed() : label);
}

/** A copy for keeping. V8 would otherwise hold the whole message that a string was sliced from. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}

/** Never throws: an escape that is not valid stays as it is. */
export function percentDecoded(text: string): string {
  return text.includes("%") ? unescapeQuery(text) : text;
}

let latest = { ms: 0, text: new Date(0).toISOString() };

/** Remembers its last answer: formatting a date costs a sixth of a decision, and many share a millisecond. */
export function isoTime(ms: number): string {
  if (ms !== latest.ms) latest = { ms, text: new Date(ms).toISOString() };
  return latest.text;
}

/** NFKC, a piece at a time: on a long run of combining marks, `normalize` takes quadratic time. */
export function compatibilityForm(text: string): string {
  return text.replace(/[^\0-\x7f]{1,64}/gu, (run) => run.normalize("NFKC"));
}
