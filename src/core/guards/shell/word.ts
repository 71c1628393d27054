import type { Assignment, Word, WordPart } from "unbash";

/** What can be known of a word before the shell expands it. */
export interface ShellWord {
  /** The word without its quotes. If it is not literal, the text that each of its expansions starts with. */
  readonly text: string;
  /** The program receives exactly `text`, but for a leading `~/`. */
  readonly literal: boolean;
  /** It may become several words, or none. */
  readonly many: boolean;
}

/** Any number of words with any content. */
export const ANY_WORDS: ShellWord = { text: "", literal: false, many: true };

export function describeWord(word: Word | Assignment): ShellWord {
  // `~+`, `~-` and `~user` stand for folders that the line itself can choose.
  if (word.type === "Assignment" || /^~[^/]/.test(word.text)) return ANY_WORDS;
  const parts: readonly WordPart[] = word.parts ?? [
    { type: "Literal", text: word.text, value: word.value, pos: word.pos, end: word.end },
  ];
  let text = "";
  let literal = true;
  let many = false;
  for (const part of parts) {
    const isQuoted = part.type === "DoubleQuoted";
    for (const piece of isQuoted ? part.parts : [part]) {
      if (piece.type === "Literal" || piece.type === "SingleQuoted" || piece.type === "AnsiCQuoted") {
        if (literal) text += piece.value;
        continue;
      }
      literal = false;
      if (piece.type === "Glob" || piece.type === "BraceExpansion") many = true;
      // The shell splits the result at blanks, so later words need not share this one's start.
      else if (!isQuoted || /^\$\{?@/.test(piece.text)) return ANY_WORDS;
    }
  }
  // A quoted `~/` must not compare equal to the home folder.
  if (text.startsWith("~/") && !word.text.startsWith("~")) return { text, literal: false, many };
  return literal && mayExpand(parts) ? ANY_WORDS : { text, literal, many };
}

/** A second opinion on a word that the parser calls literal. Bash finds braces and brackets in odd places. */
function mayExpand(parts: readonly WordPart[]): boolean {
  const bare = parts.map((part) => (part.type === "Literal" ? part.text.replace(/\\./gs, "_") : "_")).join("");
  const between = (open: string, close: string): string =>
    bare.includes(open) ? bare.slice(bare.indexOf(open), bare.lastIndexOf(close) + 1) : "";
  return /[*?]/.test(bare) || between("[", "]") !== "" || /,|\.\./.test(between("{", "}"));
}

/** Whether the shell could turn the word into an option that cannot be told from its text. */
export function mayHideOption({ text, literal }: ShellWord): boolean {
  return !literal && (text === "" || (text.startsWith("-") && !/^--[^=]+=/.test(text)));
}

/** How many of the first words a pattern covers, when each is followed by a blank. It covers only literal ones. */
export function countLeading(words: readonly ShellWord[], pattern: RegExp): number | undefined {
  const line = words.map(({ text, literal }) => (literal && text ? `${text.replace(/\s/g, "?")} ` : " ")).join("");
  const match = pattern.exec(line);
  return match ? match[0].split(" ").length - 1 : undefined;
}
