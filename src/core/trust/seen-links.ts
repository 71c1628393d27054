import { LIMITS } from "../limits.ts";
import { percentDecoded } from "../text.ts";
import { HTML_TARGET, linkKey, TARGETS, targetOf, trimLink, unescapeAmpersands } from "./links.ts";

// A link that an outsider wrote holds nothing of the user's, however it is cut. So this is generous about where a link
// ends. It looks at a bounded number of places, however long the text.

const LONGEST_LINK = 4000;
const REST = `(?:[^\\s"'\`<>\\]|\\\\。，]|'(?=\\w)|\\](?!\\()){0,${LONGEST_LINK}}`;
/** Each starts with fixed text, which the engine finds quickly. What stands before is picked up by looking behind. */
const WITH_SCHEME = new RegExp(`https?://${REST}`, "g");
const BARE = new RegExp(`\\.(?=[a-z]{2})(?<=(?:^|[\\s"'\`>([*])([\\w-]{1,63})\\.)${REST}`, "g");
/** A shorter link that the text can equally be read as. */
const CUT = /[#,]/;

/**
 * The keys of the links in a text, with relative ones resolved against `base`. `isEcho` is asked about each as it is
 * spelt, before anything is added to it.
 */
export function linksMentioned(text: string, base: string | undefined, isEcho: (link: string) => boolean): Set<string> {
  const keys = new Set<string>();
  const keepReading = (reading: string): void => {
    const key = linkKey(reading);
    if (key !== undefined && !keys.has(key) && !isEcho(key)) keys.add(key);
  };
  const keep = (link: string): void => {
    keepReading(link);
    const cut = link.search(CUT);
    if (cut > 0) keepReading(link.slice(0, cut));
  };
  // As JSON writers escape them, for JSON that arrives as text.
  const plain = text.includes("\\")
    ? text.replace(/\\\/|\\u0026/g, (escaped) => (escaped === "\\/" ? "/" : "&"))
    : text;
  each(plain, WITH_SCHEME, "://", ([link]) => keep(trimLink(unescapeAmpersands(link))));
  each(plain, BARE, ".", ([rest, firstLabel]) => keep(trimLink(firstLabel + rest)));

  if (base === undefined || !/^https?:\/\//i.test(base)) return keys;
  // Real pages repeat most of their targets.
  const targets = new Set<string>();
  for (const pattern of TARGETS) {
    each(plain, pattern, pattern === HTML_TARGET ? "=" : "]", (match) => {
      const target = targetOf(match);
      if (!target.startsWith("https://")) targets.add(target);
    });
  }
  for (const target of targets) {
    if (isEcho(target)) continue;
    const href = URL.parse(target, base)?.href ?? "";
    keep(href);
    if (href.includes("%") && !target.includes("%")) keep(percentDecoded(href));
  }
  return keys;
}

/** Every match holds `sign` within its first few characters. A plain search gets to the first one far sooner. */
function each(text: string, pattern: RegExp, sign: string, visit: (match: RegExpExecArray) => void): void {
  const first = text.indexOf(sign);
  if (first < 0) return;
  pattern.lastIndex = Math.max(0, first - "https".length);
  for (let count = 0; count < LIMITS.seenLinksPerMessage; count++) {
    const match = pattern.exec(text);
    if (!match) break;
    visit(match);
  }
  pattern.lastIndex = 0;
}
