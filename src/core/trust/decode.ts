import { compatibilityForm, percentDecoded } from "../text.ts";

const NAMED = new Map(
  Object.entries({
    amp: "&",
    period: ".",
    colon: ":",
    sol: "/",
    bsol: "\\",
    commat: "@",
    lt: "<",
    gt: ">",
    quot: '"',
    nbsp: " ",
  }),
);
const ESCAPE = /&#(x[\da-f]{1,200}|\d{1,200});?|&([a-z]{2,32});|\\u([\da-f]{4})|\\([.:/_-])/gi;
const MAY_BE_SPELT = /[%&\\\x80-\uffff]/;
const MOST_LAYERS = 4;
/** Two characters stand for whole Arabic phrases. Spelt out, they would make a text up to 18 times as long. */
const BUT_PHRASES = /[^\ufdfa\ufdfb]+/g;

/**
 * The text with the spellings undone that a renderer, a parser or a resolver would undo. For recognising something,
 * never for trusting it: not every reader undoes the same ones.
 */
export function decoded(text: string): string {
  if (!MAY_BE_SPELT.test(text)) return text;
  let current = text;
  for (let layer = 0; layer < MOST_LAYERS && /[%&\\]/.test(current); layer++) {
    current = percentDecoded(current).replace(ESCAPE, undo);
  }
  return /[^\0-\x7f]/.test(current)
    ? current.replace(/\p{Default_Ignorable_Code_Point}/gu, "").replace(BUT_PHRASES, compatibilityForm)
    : current;
}

/** Of the other named characters, the ones that matter here are invisible. */
function undo(spelt: string, code?: string, name?: string, unit?: string, literal?: string): string {
  if (name !== undefined) return NAMED.get(name) ?? "";
  if (literal !== undefined) return literal;
  const point = Number(unit === undefined ? `0${code}` : `0x${unit}`);
  return point <= 0x10ffff ? String.fromCodePoint(point) : spelt;
}
