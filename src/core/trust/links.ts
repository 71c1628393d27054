import { topLevelDomains } from "../libraries.ts";

const LINK = /^(https?:\/\/)?([\w.\u00a1-\uffff-]+|\[[\da-f:]+\])(:\d+)?([/?#]\S*)?$/i;
/** Names that are reserved or used inside networks. No registry lists them, and they resolve all the same. */
const UNREGISTERED = ["example", "test", "invalid", "localhost", "local", "internal", "onion", "corp", "lan", "home"];
/** Top-level domains that end a file's name far more often than a host's. */
export const LOOKS_LIKE_FILE = /^(?!www\.).*\.(?:md|py|sh|rs|zip|mov)$/i;
let endings: Set<string> | undefined;

export function isHostName(name: string): boolean {
  const dot = name.lastIndexOf(".");
  const ending = name.slice(dot + 1).toLowerCase();
  endings ??= new Set([...topLevelDomains(), ...UNREGISTERED]);
  return dot > 0 && (endings.has(ending) || ending.startsWith("xn--") || /^(?:\d{1,3}\.){3}\d{1,3}$/.test(name));
}

/** The form in which links are compared: no scheme, the host in lower case, and no slash after a bare host. */
export function linkKey(value: string): string | undefined {
  const parts = LINK.exec(value);
  if (!parts) return undefined;
  const [, scheme, host = "", port = "", rest = ""] = parts;
  if (scheme === undefined && (!isHostName(host) || (host === value && LOOKS_LIKE_FILE.test(host)))) return undefined;
  return host.toLowerCase() + port + (rest === "/" ? "" : rest);
}

const AFTER_LINK = ".,;:!?'\"`*|>]}’”»…。，」";

/** Sets aside the punctuation of the sentence, and brackets that the link did not open itself. */
export function trimLink(token: string): string {
  let unopened = token.includes(")") ? token.split(")").length - token.split("(").length : 0;
  let end = token.length;
  while (end > 0) {
    const last = token[end - 1] as string;
    if (last === ")" ? unopened-- <= 0 : !AFTER_LINK.includes(last)) break;
    end--;
  }
  return token.slice(0, end);
}

/** Opening punctuation, or anything that holds no dot or slash and stands before a scheme, as `Link:` does. */
const BEFORE_LINK = /^[^./\\@]{1,200}?(?=https?:\/\/)|^[!([{<*|'"`‘“«「]*/i;

/** A token without the words and punctuation that surround a link in a sentence. */
export function bareLink(token: string): string {
  const link = trimLink(token.replace(BEFORE_LINK, ""));
  return token.startsWith("_") && link.endsWith("_") ? link.replace(/^_{1,2}|_{1,2}$/g, "") : link;
}

export const MARKDOWN_TARGET = /\]\(\s{0,200}(?:<([^<>\n]{0,2000})>|((?:[^\s()]|\([^\s()]{0,200}\)){0,2000}))/g;
export const ATTRIBUTE_VALUE = `\\s{0,200}(?:"([^"]{0,2000})"?|'([^']{0,2000})'?|([^\\s>]{0,2000}))`;
export const HTML_TARGET = new RegExp(`=(?<=(?:href|src)\\s{0,9}=)${ATTRIBUTE_VALUE}`, "gi");
export const REFERENCE_TARGET = /\]:\s{0,200}<?([/\\][^\s>]{0,2000})/g;
export const TARGETS = [MARKDOWN_TARGET, HTML_TARGET, REFERENCE_TARGET];

/** The target that one of the patterns above has matched. */
export function targetOf(match: readonly (string | undefined)[]): string {
  return unescapeAmpersands(match.slice(1).find((group) => group !== undefined) ?? "");
}

/** The one escape that a link needs in HTML, and that changes nothing about where it leads. */
export function unescapeAmpersands(link: string): string {
  return link.includes("&") ? link.replace(/&(?:amp|#38);/g, "&") : link;
}

/** The keys of the links that stand whole in a text, or as a target in its Markdown or HTML. These come to be trusted. */
export function linksStanding(text: string): string[] {
  const targets = TARGETS.flatMap((pattern) => Array.from(text.matchAll(pattern), targetOf));
  const tokens = text.split(/\s+|<\/?[a-z]{1,10}>/).filter((token) => token.includes(".") || token.includes("://"));
  return [...targets, ...tokens.map((token) => withoutNextSentence(bareLink(token)))].flatMap(
    (link) => linkKey(link) ?? [],
  );
}

/** "See example.org.Then…" lacks a blank. With that word it is no host at all, so it cannot be read another way. */
function withoutNextSentence(token: string): string {
  return /^[a-z\d.-]+\.[A-Z][a-z]+$/.test(token) && !isHostName(token) ? token.slice(0, token.lastIndexOf(".")) : token;
}
