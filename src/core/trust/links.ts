import { topLevelDomains } from "../libraries.ts";
import { LIMITS } from "../limits.ts";

const LINK = /^(https?:\/\/)?([\p{L}\p{N}_.-]+|\[[\da-f:]+\])(:\d+)?([/?#]\S*)?$/iu;
/** Names that are reserved or used inside networks. No registry lists them, and they resolve all the same. */
const UNREGISTERED = ["example", "test", "invalid", "localhost", "local", "internal", "onion", "corp", "lan", "home"];
let endings: Set<string> | undefined;

export function isHostName(name: string): boolean {
  const dot = name.lastIndexOf(".");
  const ending = name.slice(dot + 1).toLowerCase();
  endings ??= new Set([...topLevelDomains(), ...UNREGISTERED]);
  return dot > 0 && (endings.has(ending) || ending.startsWith("xn--") || /^(?:\d{1,3}\.){3}\d{1,3}$/.test(name));
}

/** The form in which links are compared: no scheme, the host in lower case, and no slash after a bare host. */
export function linkKey(value: string): string | undefined {
  const [, scheme, host, port = "", rest = ""] = LINK.exec(value) ?? [];
  if (host === undefined || (scheme === undefined && !isHostName(host))) return undefined;
  return host.toLowerCase() + port + (rest === "/" ? "" : rest);
}

/** Sets aside the punctuation of the sentence, and brackets that the link did not open itself. */
export function trimLink(token: string): string {
  let unopened = token.includes(")") ? token.split(")").length - token.split("(").length : 0;
  let end = token.length;
  while (end > 0) {
    const last = token[end - 1] as string;
    if (last === ")" ? unopened-- <= 0 : !".,;:!?'*]}’”»…。".includes(last)) break;
    end--;
  }
  return token.slice(0, end);
}

const SIGN_OF_LINK = /\.[a-z]{2}|:\/\//gi;
const BEFORE_LINK = /[\s"'`<>([{*‘“«]/;
const REST_OF_LINK = /(?:[^\s"'`<>\]]|'(?=\w)|\](?!\())*/y;
const MARKDOWN_TARGET = /\]\(<?((?:[^\s()<>]|\([^\s()]{0,200}\)){1,2000})/g;
const HTML_TARGET = /href=["']?([^\s"'<>]{1,2000})/gi;
const LONGEST_LINK = 4000;

/**
 * The keys of the links that plainly stand in a text, relative ones resolved against `base`. What this finds comes to
 * be trusted, so it errs towards finding too little. It looks at a bounded number of places, however long the text.
 */
export function linksMentioned(text: string, base?: string): string[] {
  const keys: string[] = [];
  const keep = (link: string): void => {
    const key = link.length <= LONGEST_LINK ? linkKey(link.replaceAll("&amp;", "&")) : undefined;
    if (key !== undefined) keys.push(key);
  };

  SIGN_OF_LINK.lastIndex = 0;
  for (let tries = 0, floor = 0; tries < LIMITS.seenLinksPerMessage && SIGN_OF_LINK.test(text); tries++) {
    let start = SIGN_OF_LINK.lastIndex - 3;
    while (start > floor && !BEFORE_LINK.test(text[start - 1] as string)) start--;
    floor = endOfLink(text, SIGN_OF_LINK.lastIndex);
    SIGN_OF_LINK.lastIndex = floor;
    const link = trimLink(text.slice(start, floor));
    // "See example.org.Then…" lacks a blank. With that word it is no host at all, so it cannot be read another way.
    keep(/^[a-z\d.-]+\.[A-Z][a-z]+$/.test(link) && !isHostName(link) ? link.slice(0, link.lastIndexOf(".")) : link);
  }

  if (base === undefined || !/^https?:\/\//i.test(base)) return keys;
  for (const pattern of [MARKDOWN_TARGET, HTML_TARGET]) {
    let tries = 0;
    for (const [, target = ""] of text.matchAll(pattern)) {
      if (++tries > LIMITS.seenLinksPerMessage) break;
      if (!target.startsWith("https://") && URL.canParse(target, base)) keep(new URL(target, base).href);
    }
  }
  return keys;
}

/** Looks no further than a link can be long, so that one endless token costs no more than the text's length. */
function endOfLink(text: string, from: number): number {
  REST_OF_LINK.lastIndex = 0;
  REST_OF_LINK.test(text.slice(from, from + LONGEST_LINK + 1));
  return from + REST_OF_LINK.lastIndex;
}
