// Slips that people make in YAML, which the parser either misreads in silence or explains in its own terms.
import { EVENT_ID, parseEvents, SCALAR_STYLE } from "js-yaml";

/** Spares most policies a second pass of the parser. */
const SUSPECT = /[“”‘’„]|(?<!\S)!\s/;
const NEGATION = "YAML takes a leading `!` for a tag; put the whole condition in quotes";

const CAUSES: readonly [line: RegExp, cause: string][] = [
  [/^\s*```/, "remove the ``` lines around the policy"],
  [/\u00a0/, "the line has a no-break space, as text copied from a page may; type a plain one"],
  [/^\s*\/[/*]/, "a comment begins with #"],
  [/^\s*\*|[[,:-] ?\*(?:\W|$)/, 'YAML takes a leading `*` for a reference; put the text in quotes, as in "*"'],
  [/: !/, NEGATION],
];

/** What probably made the parser stop at a line (from 0), and where. It often notices only one line later. */
export function likelyCause(text: string, stop: number): { line: number; cause: string } | undefined {
  const lines = text.split(/\r\n?|\n/);
  for (const line of [stop, stop - 1, 0]) {
    const written = lines[line] ?? "";
    const cause = /^\s*#/.test(written) ? undefined : CAUSES.find(([pattern]) => pattern.test(written))?.[1];
    if (cause) return { line, cause };
  }
  return undefined;
}

/**
 * Valid YAML that does not mean what it shows: `when: ! tainted` loses its `!`, and `“delete_*”` keeps its quotes and
 * so matches nothing. Either would let calls through that the author meant to stop.
 */
export function findMisreading(text: string): { offset: number; problem: string } | undefined {
  if (!SUSPECT.test(text)) return undefined;
  for (const event of parseEvents(text, {})) {
    if (event.type !== EVENT_ID.SCALAR) continue;
    if (text.slice(event.tagStart, event.tagEnd) === "!") return { offset: event.tagStart, problem: NEGATION };
    const value = event.style === SCALAR_STYLE.PLAIN ? text.slice(event.valueStart, event.valueEnd) : "";
    if (/^[“”‘’„]/.test(value) && /[“”‘’]$/.test(value)) {
      return {
        offset: event.valueStart,
        problem: 'curly quotes would count as part of the text; type straight ones (")',
      };
    }
  }
  return undefined;
}
