import { distance } from "fastest-levenshtein";

/** The end of a message about an unknown word: the nearest known one as a question, or "" when none is near. */
export function didYouMean(word: string, known: Iterable<string>): string {
  const typed = bare(word);
  let nearest = "";
  let fewest = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const candidate of known) {
    const meant = bare(candidate);
    if (candidate === word || Math.abs(meant.length - typed.length) >= fewest) continue;
    const count = slips(typed, meant);
    // A word with nothing left of it is no slip: `x` does not suggest `y`.
    if (count < fewest && count < Math.max(typed.length, meant.length)) [nearest, fewest] = [candidate, count];
  }
  return nearest === "" ? "" : `; did you mean \`${nearest}\`?`;
}

/** `maxLength`, `max_length` and `MAX-LENGTH` are the same word. */
function bare(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, "");
}

/** Edit distance, in which swapping the first two letters that differ is one slip and not two. */
function slips(typed: string, meant: string): number {
  let at = 0;
  while (at < typed.length && typed[at] === meant[at]) at++;
  const swapped = typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2);
  return Math.min(distance(typed, meant), 1 + distance(swapped, meant));
}
