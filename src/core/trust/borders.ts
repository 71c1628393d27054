// What "whole" means: bordered by white space or the end, once quotes, brackets and sentence punctuation are set aside.

const OPENERS = "\"'`([{<‘“„«‹「『（【¿¡";
const CLOSERS = "\"'`)]}>’”“»›」』）】.,;:!?…。，；：！？、";
const BLANKS = " \t\n\v\f\r\u00a0\u2028\u2029\u202f\u3000";

const OPENS = 1;
const CLOSES = 2;
const BLANK = 4;
const classes = new Uint8Array(0x10000);
for (const [characters, flag] of [
  [OPENERS, OPENS],
  [CLOSERS, CLOSES],
  [BLANKS, BLANK],
] as const) {
  for (const character of characters) classes[character.charCodeAt(0)] = is(character, 0, 0xff) | flag;
}

function is(text: string, at: number, flags: number): number {
  return (classes[text.charCodeAt(at)] ?? 0) & flags;
}

/** Stands between separate texts and in place of withheld words, so that no match can span one. */
export const BARRIER = "\0";

export function standsWholeAt(text: string, value: string, start: number): boolean {
  if (start < 0 || !text.startsWith(value, start)) return false;
  // The dots of `a/..` belong together.
  if (value.endsWith(".") && text[start + value.length] === ".") return false;
  let before = start - 1;
  while (is(text, before, OPENS)) before--;
  let after = start + value.length;
  while (is(text, after, CLOSES)) after++;
  return (before < 0 || is(text, before, BLANK) !== 0) && (after >= text.length || is(text, after, BLANK) !== 0);
}

/** A token without the punctuation around it. */
export function unwrapped(token: string): string {
  let start = 0;
  let end = token.length;
  while (start < end && is(token, start, OPENS)) start++;
  while (end > start && is(token, end - 1, CLOSES)) end--;
  return token.slice(start, end);
}

/**
 * Visits each run of characters that holds no border, with its hash and, from the third on, that of the three runs which
 * it ends. A value that stands whole in a text shares all of these hashes with it.
 */
export function eachRun(text: string, visit: (hash: number, triple: number | undefined, start: number) => void): void {
  let count = 0;
  let previous = 0;
  let pair = 0;
  for (let at = 0; at < text.length; at++) {
    const start = at;
    let hash = 0;
    for (; at < text.length && !is(text, at, 0xff); at++) hash = Math.imul(hash + text.charCodeAt(at), 0x9e3779b1);
    if (at === start) continue;
    hash ^= hash >>> 15;
    visit(hash, ++count >= 3 ? Math.imul(pair, 0x85ebca6b) ^ hash : undefined, start);
    pair = Math.imul(previous, 0xc2b2ae35) ^ hash;
    previous = hash;
  }
}
