import { percentDecoded } from "../text.ts";
import { BARRIER } from "./borders.ts";

// Fingerprints of the words that the model put into calls, so that they are recognised when a tool hands them back,
// in another case or with other punctuation. A chance collision only withholds trust, so a short hash is enough.

/** `stored`: given to a tool that may keep it or vouch for it. `sent`: given to a read that can only echo it. */
export type Destination = "stored" | "sent";

const WORD = /[\p{L}\p{N}]+/gu;
const TOKEN = /\S+/g;
/** Up to this length a text also counts with its separators removed, as a tool may tidy an account number. */
const LONGEST_IDENTIFIER = 64;
/** A word that is unlikely to be in a link by chance. */
const DISTINCTIVE = /^(?:.{12}|(?=.*\d).{6})/;

function wordsOf(text: string): string[] {
  return percentDecoded(text).normalize("NFKC").toLowerCase().match(WORD) ?? [];
}

function fingerprint(word: string, destination: Destination): number {
  let hash = destination === "stored" ? 1 : 2;
  for (let at = 0; at < word.length; at++) hash = Math.imul(hash ^ word.charCodeAt(at), 0x01000193) + (hash >>> 17);
  return hash >>> 2;
}

export function addFingerprints(text: string, destination: Destination, prints: Set<number>): void {
  const words = wordsOf(text);
  for (const word of words) prints.add(fingerprint(word, destination));
  if (text.length <= LONGEST_IDENTIFIER) prints.add(fingerprint(words.join(""), destination));
}

function isWritten(words: string[], destination: Destination, prints: ReadonlySet<number>): boolean {
  const has = (word: string): boolean => prints.has(fingerprint(word, destination));
  return words.length > 0 && (words.every(has) || has(words.join("")));
}

/** The text with a barrier in place of each token that the model may have put there. */
export function withoutWritten(text: string, prints: ReadonlySet<number>): string {
  if (prints.size === 0) return text;
  return text.replace(TOKEN, (token) => (holdsWritten(token, prints) ? BARRIER : token));
}

function holdsWritten(token: string, prints: ReadonlySet<number>): boolean {
  return isWritten(wordsOf(token.replace(/https?:\/\//i, "")), "stored", prints);
}

/** Whether a link in a result may be the model's own, or carry something of the model's. */
export function isEcho(link: string, prints: ReadonlySet<number>): boolean {
  if (prints.size === 0) return false;
  const words = wordsOf(link);
  return (["stored", "sent"] as const).some(
    (destination) =>
      isWritten(words, destination, prints) ||
      (destination === "stored" &&
        words.some((word) => DISTINCTIVE.test(word) && prints.has(fingerprint(word, destination)))),
  );
}
