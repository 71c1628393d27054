import { BARRIER } from "./borders.ts";
import { decoded } from "./decode.ts";
import { linksStanding } from "./links.ts";

// Fingerprints of the words that the model put into calls, so that they are recognised when a tool hands them back,
// in another case, escaping or punctuation. A chance collision only withholds trust, so a short hash is enough.

/** `stored`: given to a tool that may keep it or vouch for it. `sent`: given to a read that can only echo it. */
export type Destination = "stored" | "sent";
const SEEDS = { stored: 1, sent: 2 };

/** Bounded, or a run of millions of letters would overflow the engine's stack. */
const anyWord = (): RegExp => /[\p{L}\p{N}]{1,2000000}/gu;
const ASCII_WORD = /[a-z\d]+/g;
const TOKEN = /\S+/g;
/** Up to this length a text also counts with its separators removed, as a tool may tidy an account number. */
const LONGEST_IDENTIFIER = 64;

/** Whether a word is unlikely to be in a link by chance. */
function isDistinctive(word: string): boolean {
  return word.length >= 20 || (word.length >= 8 && /\d/.test(word));
}

/** The words of a text as it is spelt and, where that differs, as it is decoded. A link's scheme is none of them. */
function readingsOf(text: string): string[][] {
  const plain = decoded(text.includes("\\") ? text.replace(/\\[bfnrt]/g, " ") : text);
  return plain === text ? [wordsOf(text)] : [wordsOf(text), wordsOf(plain)];
}

function wordsOf(text: string): string[] {
  const lower = text.toLowerCase();
  const rest = lower.includes("://") ? lower.replace(/https?:\/\//g, " ") : lower;
  return rest.match(/[^\0-\x7f]/.test(rest) ? anyWord() : ASCII_WORD) ?? [];
}

function fingerprint(word: string, destination: Destination): number {
  return mix(SEEDS[destination], word) >>> 2;
}

/** That of the words written together. */
function jointFingerprint(words: readonly string[], destination: Destination): number {
  return words.reduce(mix, SEEDS[destination]) >>> 2;
}

function mix(before: number, word: string): number {
  let hash = before;
  for (let at = 0; at < word.length; at++)
    hash = (Math.imul(hash ^ word.charCodeAt(at), 0x01000193) + (hash >>> 17)) | 0;
  return hash;
}

export function addStored(text: string, prints: Set<number>): void {
  for (const words of readingsOf(text)) {
    for (const word of words) prints.add(fingerprint(word, "stored"));
    if (text.length <= LONGEST_IDENTIFIER) prints.add(jointFingerprint(words, "stored"));
  }
}

/** A query's ordinary words turn up in honest links, so only those that are part of a link, or distinctive, count. */
export function addSent(text: string, prints: Set<number>): void {
  for (const [token] of text.matchAll(TOKEN)) {
    const mayBeLink = /[./=(%]/.test(token);
    for (const word of readingsOf(token).flat()) {
      if (mayBeLink || isDistinctive(word)) prints.add(fingerprint(word, "sent"));
    }
  }
}

function isWritten(words: string[], destination: Destination, prints: ReadonlySet<number>): boolean {
  const has = (word: string): boolean => prints.has(fingerprint(word, destination));
  return words.length > 0 && (words.every(has) || prints.has(jointFingerprint(words, destination)));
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
  const echoes = (words: string[], destination: Destination): boolean =>
    isWritten(words, destination, prints) ||
    words.some((word) => isDistinctive(word) && prints.has(fingerprint(word, destination)));
  return readingsOf(link).some((words) => echoes(words, "stored") || echoes(words, "sent"));
}
