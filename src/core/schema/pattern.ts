// JavaScript's regular expressions, which JSON Schema uses, run on RE2.
//
// RE2 can look behind in linear time, but not ahead, and zod and pydantic write look-aheads. A pattern matches a text
// exactly when its mirror image matches the text backwards, and in the mirror each look-ahead is a look-behind.
import { re2 } from "../libraries.ts";

const TOKEN = new RegExp(
  [
    /\(\?[a-zA-Z-]+[:)]|\((?:\?(?:<?[=!]|:|P?<\w+>))?/, // flags, or the start of a group
    /\[\^?(?:\\.|\[:\^?[a-z]+:\]|[^\]])*\]?/, // a class
    /(?:[*+?]|\{\d+(?:,\d*)?\})\??/, // a repeat
    /\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\[pPux]\{[\w=^]+\}|\\(?:u\w{4}|x\w\w|[cpP]\w|\d+|.)|./,
  ]
    .map((part) => part.source)
    .join("|"),
  "gsu",
);
const REPEAT = /^(?:[*+?]|\{\d)/;
const FLAGS = /^\(\?[a-zA-Z-]+\)$/;
const MIRRORED: Record<string, string> = {
  "^": "$",
  $: "^",
  "\\A": "\\z",
  "\\z": "\\A",
  "(?=": "(?<=",
  "(?!": "(?<!",
};

/** A test that takes time linear in the text. Throws an error that names the cause for a pattern that cannot. */
export function compilePattern(source: string, whole: boolean): (text: string) => boolean {
  const { RE2JS } = re2();
  try {
    const dotMatchesAll = /\(\?[a-z]*s[a-z]*[:)]/.test(source);
    const tokens = (source.match(TOKEN) ?? []).map((token) => translate(token, dotMatchesAll));
    const backwards = tokens.some(looksAhead);
    // As written, so that the pattern is known to be well formed before it is mirrored.
    const forwards = RE2JS.compile(
      tokens.map((token) => (looksAhead(token) ? "(?:" : token)).join(""),
      RE2JS.LOOKBEHINDS,
    );
    const pattern = backwards ? RE2JS.compile(mirror(tokens), RE2JS.LOOKBEHINDS) : forwards;
    const test = whole ? pattern.testExact.bind(pattern) : pattern.test.bind(pattern);
    return backwards ? (text) => test([...text.toWellFormed()].reverse().join("")) : test;
  } catch (error) {
    const cause = (error as Error).message
      .replace("error parsing regexp: ", "")
      .replace("invalid repeat count", "a repeat can count to 1000 at most (bound a length with `maxLength`)");
    throw new Error(`the pattern \`${source}\` cannot be used: ${cause}`);
  }
}

function looksAhead(token: string): boolean {
  return token === "(?=" || token === "(?!";
}

function translate(token: string, dotMatchesAll: boolean): string {
  // Nothing is captured, and RE2 refuses a capture within a look-behind.
  if (token === "(" || /^\(\?P?<\w/.test(token)) return "(?:";
  if (token === ".") return dotMatchesAll ? "." : "[^\\n\\r\\x{2028}\\x{2029}]";
  if (/^\\[1-9k]/.test(token)) throw new Error("a back-reference cannot be matched in linear time");
  if (token === "\\Z") return "\\z";
  if (token === "\\Q") throw new Error("escape each character instead of using `\\Q`");
  // `translateRegExp` reads an unknown escape as the letter itself. RE2 knows some of those, and refuses the rest.
  if (/^\\[^sS]$/.test(token) || !/^[\\[]/.test(token)) return token;
  const inClass = token.startsWith("[");
  const known = token.replace(/\\([pP])\{([\w=]+)\}|\\./gs, (sequence, sign?: string, name?: string) => {
    if (sequence === "\\b") return "\\x08";
    if (!sign || isKnownToRe2(sequence)) return sequence;
    const ranges = rangesOf(new RegExp(`\\${sign}{${name}}`, "u"));
    return inClass ? ranges : `[${ranges}]`;
  });
  return re2().RE2JS.translateRegExp(known);
}

function isKnownToRe2(source: string): boolean {
  try {
    return Boolean(re2().RE2JS.compile(source));
  } catch {
    return false;
  }
}

/** The inside of a class for a Unicode property that RE2 has no name for. */
function rangesOf(property: RegExp): string {
  let ranges = "";
  let inside = false;
  for (let point = 0; point <= 0x110000; point++) {
    if (inside === (point < 0x110000 && property.test(String.fromCodePoint(point)))) continue;
    ranges += inside ? `-\\u{${(point - 1).toString(16)}}` : `\\u{${point.toString(16)}}`;
    inside = !inside;
  }
  return ranges;
}

function mirror(tokens: string[]): string {
  const flags = FLAGS.test(tokens[0] ?? "") ? tokens[0] : "";
  const rest = tokens.slice(flags ? 1 : 0).values();
  // Reads up to the end of the current group.
  const group = (): string => {
    const terms: string[] = [];
    for (const token of rest) {
      if (token === ")") break;
      if (token === "(?<=" || token === "(?<!") throw new Error("it may look ahead or behind, but not both");
      if (FLAGS.test(token)) throw new Error("with a look-ahead, flags must come first");
      const image = MIRRORED[token] ?? token;
      if (token.startsWith("(")) terms.push(`${image}${group()})`);
      else if (REPEAT.test(token)) terms.push(terms.pop() + token);
      // Wrapped, so that new neighbours do not join into another token, as `}2{` would.
      else terms.push(token === "|" ? token : `(?:${image})`);
    }
    return terms.reverse().join("");
  };
  return flags + group();
}
