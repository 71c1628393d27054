import { picomatch } from "../libraries.ts";

const MAX_COMPILED = 1000;
const compiled = new Map<string, (path: string) => boolean>();

/** The pieces of a plain glob: a word, `{a,b}`, `!(a|b)`, a star or a slash. */
const PIECE = /([\w.-]+)|\{([\w.,-]*)\}|!\([\w.|-]*\)|[*/]/g;

/** The first glob that, taken from any of the roots, matches the absolute `path` or a folder above it. */
export function findExcept(
  globs: readonly string[],
  path: string,
  roots: readonly string[],
  separator: string,
): string | undefined {
  if (globs.length === 0) return undefined;
  const asFolder = (text: string): string => `${fold(text).split(separator).filter(Boolean).join("/")}/`;
  const folder = asFolder(path);
  const prefixes = roots.map((root) => asFolder(root).replace(/^\/$/, "")).filter((root) => folder.startsWith(root));
  const readings = prefixes.map((prefix) => folder.slice(prefix.length, -1));
  return globs.find((glob) => {
    const matches = compile(glob);
    // People write a leading slash both for the root, as in .gitignore, and for a full path.
    return readings.some(matches) || (glob.startsWith("/") && matches(folder.slice(0, -1)));
  });
}

/** A quick test that passes each path that `findExcept` would find a glob for, under whichever roots. */
export function matcherUnderAnyRoot(globs: readonly string[]): (path: string) => boolean {
  const matchers = globs.map((glob) => compile(`**/${glob}`));
  return (path) => {
    const folded = fold(path).replace(/^\//, "");
    return matchers.some((matches) => matches(folded));
  };
}

function compile(glob: string): (path: string) => boolean {
  let matches = compiled.get(glob);
  if (!matches) {
    const names = fold(glob)
      .split("/")
      .filter((name) => name !== "" && name !== ".");
    const needed = wordsNeededBy(names.join("/"));
    let pattern: RegExp | undefined;
    // Making the regex takes a millisecond of a hook's time, and most paths lack the glob's words.
    matches = (path) => {
      if (!needed.every((words) => words.some((word) => path.includes(word)))) return false;
      pattern ??= patternOf(names);
      return pattern.test(path);
    };
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    compiled.set(glob, matches);
  }
  return matches;
}

/** Whatever the glob matches holds a word of each list. There are none for a glob with a range or rarer syntax. */
function wordsNeededBy(glob: string): string[][] {
  if (glob.includes("..") || glob.replace(PIECE, "") !== "") return [];
  // In some globs picomatch lets a dot match any character, so a word ends at one.
  const longestPart = (word: string): string => word.split(".").reduce((a, b) => (b.length > a.length ? b : a));
  return [...glob.matchAll(PIECE)].map(([, word, choices]) => (word ?? choices ?? "").split(",").map(longestPart));
}

export function patternOf(names: readonly string[]): RegExp {
  // picomatch would read a folder such as `(admin)` as a regex group.
  const escaped = [...names, "**"].join("/").replace(/(?<![?*+@!\\])\(([^()|]*)\)/g, "\\($1\\)");
  const options = { dot: true, nonegate: true, windows: false, flags: "s" };
  // `name*/**` does not match `name` itself, so the glob is tried with and without its tail.
  const sources = [escaped, escaped.replace(/(?:\/\*\*)+$/, "")].map(
    (form) => picomatch().makeRe(form, options).source,
  );
  return new RegExp(sources.join("|"), "s");
}

/** Makes equal the names that some disk takes as equal: by case, by Unicode form, or but for invisible characters. */
function fold(text: string): string {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  const visible = text.replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return visible.toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFC");
}
