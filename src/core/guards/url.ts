import { domainToUnicode } from "node:url";
import { isPublicAddress } from "./address.ts";
import { malformed, type Objection, unlisted } from "./objection.ts";

export interface UrlLists {
  readonly domains: ReadonlySet<string>;
  readonly origins: ReadonlySet<string>;
  readonly subdomains: boolean;
  readonly anyHost: boolean;
  readonly mustResolve: boolean;
}

export interface CheckedLink {
  readonly url: string;
  readonly host: string;
  /** False for a host that the policy does not name. */
  readonly listed: boolean;
  /** The host passes only if every address that it has is public. */
  readonly mustResolve: boolean;
}

// The part of the grammar that WHATWG and RFC 3986 parsers read alike: no userinfo, no escape or non-ASCII letter in
// the host, and no blank, control or backslash anywhere.
const PLAIN_URL = /^(https?):\/\/([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?(?:[/?#][^\0- \\\x7f-\x9f\s]*)?$/i;
/** Hosts that WHATWG may rewrite or refuse: those that end in a number, and punycode. */
const NEEDS_SECOND_LOOK = /(?:^|\.)(?:\d+|0x[\da-f]*)$|xn--|^\[/;
const PUNYCODE = /(?:^|\.)xn--/;
const EMPTY_LABEL = /^\.|\.\.|\.$|^$/;
export const IP_ADDRESS = /^\[|^[\d.]+$/;
export const LOCAL_NAME = /^[^.]*$|\.(?:localhost|localdomain|local|internal|home\.arpa)$/;
const LONGEST_HOST = 253;
const MOST_DOMAINS_SHOWN = 10;

const NOT_PLAIN = malformed(
  "must be a plain https://host/path link, with no user name, blank or backslash, and its host in ASCII",
);
const NOT_HTTPS = malformed("must use https on its default port");
const NOT_PUBLIC = malformed("names a host that is not public");

/**
 * Undefined also for a host that is not valid punycode. Node, unlike Deno and Bun, lets such a host through, and a lax
 * client decodes `xn--localhost-` to another name.
 */
export function parseUrl(text: string): URL | undefined {
  const url = URL.parse(text);
  if (!url) return undefined;
  return PUNYCODE.test(url.hostname) && PUNYCODE.test(domainToUnicode(url.hostname)) ? undefined : url;
}

/** Judges a URL, and adds it to `links` if it is well formed. */
export function checkUrl(url: string, lists: UrlLists, links: CheckedLink[]): Objection | undefined {
  const parts = PLAIN_URL.exec(url);
  if (!parts) return NOT_PLAIN;
  const scheme = (parts[1] as string).toLowerCase();
  const spelt = (parts[2] as string).toLowerCase();
  const host = spelt.endsWith(".") ? spelt.slice(0, -1) : spelt;
  const port = parts[3] ?? (scheme === "https" ? "443" : "80");
  if (host.length > LONGEST_HOST || EMPTY_LABEL.test(host) || Number(port) > 65_535) return NOT_PLAIN;
  const unusual = NEEDS_SECOND_LOOK.test(host);
  if (unusual && parseUrl(url)?.hostname !== spelt) return NOT_PLAIN;

  const { origins } = lists;
  if (origins.size > 0 && (origins.has(`${scheme}://${host}:${port}`) || origins.has(`${scheme}://${host}:*`))) {
    links.push({ url, host, listed: true, mustResolve: false });
    return undefined;
  }
  if (scheme !== "https" || port !== "443") return NOT_HTTPS;

  const isAddress = unusual && IP_ADDRESS.test(host);
  const listed = isListed(host, lists.domains, lists.subdomains && !isAddress);
  if (lists.mustResolve) {
    const isPublic = isAddress ? isPublicAddress(host.replace(/[[\]]/g, "")) : listed || !LOCAL_NAME.test(host);
    if (!isPublic) return NOT_PUBLIC;
  }
  links.push({ url, host, listed, mustResolve: lists.mustResolve && !isAddress });
  return listed || lists.anyHost ? undefined : outside(lists.domains);
}

function isListed(host: string, domains: ReadonlySet<string>, subdomains: boolean): boolean {
  if (domains.has(host)) return true;
  for (let dot = host.indexOf("."); subdomains && dot >= 0; dot = host.indexOf(".", dot + 1)) {
    if (domains.has(host.slice(dot + 1))) return true;
  }
  return false;
}

const objections = new WeakMap<ReadonlySet<string>, Objection>();

function outside(domains: ReadonlySet<string>): Objection {
  let objection = objections.get(domains);
  if (!objection) {
    const shown = [...domains].slice(0, MOST_DOMAINS_SHOWN).join(", ") || "the policy lists none";
    const more = domains.size > MOST_DOMAINS_SHOWN ? " and more" : "";
    objection = unlisted(`names a host outside the allowed domains (${shown}${more})`);
    objections.set(domains, objection);
  }
  return objection;
}

/** A domain as people type it, in the form in which hosts are compared. Throws if it is more than a domain. */
export function normaliseDomain(entry: string): string {
  const typed = entry.trim().replace(/\.$/, "");
  const bare = typed.replace(/^\w+:\/\/|^\*?\.|^.*@/, "").replace(/[/?#].*|:\d+(?:[/?#].*)?$/, "");
  const host = parseUrl(`https://${bare}`)?.hostname ?? "";
  if (!PLAIN_URL.test(`https://${host}`) || EMPTY_LABEL.test(host)) throw new Error(`\`${entry}\` is not a domain`);
  if (bare !== typed) {
    throw new Error(`\`${entry}\` is more than a domain; write \`${host}\`, with no scheme, port, path, @ or wildcard`);
  }
  return host;
}

/** An origin with its port spelt out, which may be `*`. */
export function normaliseOrigin(entry: string): string {
  const anyPort = /:\*\/?$/;
  const typed = entry.trim().replace(anyPort, "");
  const url = PLAIN_URL.test(typed) ? parseUrl(typed) : undefined;
  if (!url || url.href !== `${url.origin}/`) {
    throw new Error(`\`${entry}\` is not an origin such as http://localhost:3000 or http://localhost:*`);
  }
  const port = anyPort.test(entry.trim()) ? "*" : url.port || (url.protocol === "https:" ? "443" : "80");
  return `${url.protocol}//${url.hostname}:${port}`;
}
