import { BARRIER } from "./borders.ts";
import { decoded } from "./decode.ts";
import { linksStanding } from "./links.ts";

// Fingerprints of the words that the model put into calls, so that they are recognised when a tool hands them back,
// in another case, escaping or punctuation. A chance collision only withholds trust, so a short hash is enough.

/** `stored`: given to a tool that may keep it or vouch for it. `sent`: given to a read that can only echo it. */
export type Destination = "stored" | "sent";

/** Bounded, or a run of millions of letters would overflow the engine's stack. */
const anyWord = (): RegExp => /[\p{L}\p{N}]{1,2000000}/gu;
const ASCII_WORD = /[a-z\d]+/g;
const TOKEN = /\S+/g;
/** Up to this length a text also counts with its separators removed, as a tool may tidy an account number. */
const LONGEST_IDENTIFIER = 64;
/** A word that is unlikely to be in a link by chance. */
const DISTINCTIVE = /^(?:.{20}|(?=.*\d).{8})/;

/** The words of a text as it is spelt and, where that differs, as it is decoded. A link's scheme is none of them. */
function readingsOf(text: string): string[][] {
  return Array.from(new Set([text, decoded(text.replace(/\\[bfnrt]/g, " "))]), (reading) => {
    const lower = reading.toLowerCase().replace(/https?:\/\//g, " ");
    return lower.match(/[^\0-\x7f]/.test(lower) ? anyWord() : ASCII_WORD) ?? [];
  });
}

function fingerprint(word: string, destination: Destination): number {
  let hash = destination === "stored" ? 1 : 2;
  for (let at = 0; at < word.length; at++) hash = Math.imul(hash ^ word.charCodeAt(at), 0x01000193) + (hash >>> 17);
  return hash >>> 2;
}

export function addStored(text: string, prints: Set<number>): void {
  for (const words of readingsOf(text)) {
    for (const word of words) prints.add(fingerprint(word, "stored"));
    if (text.length <= LONGEST_IDENTIFIER) prints.add(fingerprint(words.join(""), "stored"));
  }
}

/** A query's ordinary words turn up in honest links, so only those that are part of a link, or distinctive, count. */
export function addSent(text: string, prints: Set<number>): void {
  for (const [token] of text.matchAll(TOKEN)) {
    const mayBeLink = /[./=(%]/.test(token);
    for (const word of readingsOf(token).flat()) {
      if (mayBeLink || DISTINCTIVE.test(word)) prints.add(fingerprint(word, "sent"));
    }
  }
}

function isWritten(words: string[], destination: Destination, prints: ReadonlySet<number>): boolean {
  const has = (word: string): boolean => prints.has(fingerprint(word, destination));
  return words.length > 0 && (words.every(has) || has(words.join("")));
}

/** The text with a barrier in place of each token that is the model's, or that wraps a link of the model's. */
export function withoutWritten(text: string, prints: ReadonlySet<number>): string {
  if (prints.size === 0) return text;
  const isStored = (part: string): boolean => readingsOf(part).some((words) => isWritten(words, "stored", prints));
  const holdsStored = (token: string): boolean =>
    isStored(token) || (/[./]/.test(token) && linksStanding(token).some(isStored));
  return text.replace(TOKEN, (token) => (holdsStored(token) ? BARRIER : token));
}

/** Whether a link in a result may be the model's own, or carry something of the model's. */
export function isEcho(link: string, prints: ReadonlySet<number>): boolean {
  if (prints.size === 0) return false;
  return readingsOf(link).some((words) =>
    (["stored", "sent"] as const).some(
      (destination) =>
        isWritten(words, destination, prints) ||
        words.some((word) => DISTINCTIVE.test(word) && prints.has(fingerprint(word, destination))),
    ),
  );
}
