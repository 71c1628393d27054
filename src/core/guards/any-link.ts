import type { Inspection } from "../inspection.ts";
import { linksStanding } from "../trust/links.ts";
import { isPublicAddress } from "./address.ts";
import { type Objection, unlisted } from "./objection.ts";
import { type CheckedLink, checkUrl, IP_ADDRESS, LOCAL_NAME, parseUrl, type UrlLists } from "./url.ts";

/** Where clouds hand a machine its credentials. No ordinary work fetches from there. */
const METADATA_HOST =
  /^(?:169\.254\.|\[fe80:|\[fd00:ec2:|\[::ffff:a9fe:|100\.100\.100\.200$|metadata(?:\.google\.internal)?$)/;

/**
 * Passes any http or https link with no look-up, for a tool whose own proxy or resolver decides where it connects.
 * Every value is recorded as a link, so `data-leak` judges it; only one that the strict guard passes counts as listed.
 */
export function checkAnyLink(
  url: string,
  lists: Pick<UrlLists, "domains" | "origins" | "subdomains">,
  { links, tainted, requests = [] }: Inspection,
): Objection | undefined {
  const strict: CheckedLink[] = [];
  if (!checkUrl(url, { ...lists, anyHost: false, mustResolve: false }, strict)) {
    links.push(...strict);
    return undefined;
  }
  const parsed = /^https?:\/\//i.test(url) ? parseUrl(url) : undefined;
  const host = parsed?.hostname.replace(/\.$/, "") ?? "";
  links.push({ url, host, listed: false, mustResolve: false });
  // With a user name, a backslash or a blank, another parser may find another host.
  if (!parsed || /^\w+:\/\/[^/?#]*[\\@\s]/.test(url)) return unlisted("is not a plain http or https link");
  if (METADATA_HOST.test(host)) return unlisted("names a cloud's metadata service");
  const isPublic = IP_ADDRESS.test(host) ? isPublicAddress(host.replace(/[[\]]/g, "")) : !LOCAL_NAME.test(host);
  if (isPublic || !tainted) return undefined;
  const named = requests.flatMap((request) => linksStanding(request));
  if (named.some((key) => key.split(/[/?#]/, 1)[0] === parsed.host)) return undefined;
  return unlisted("names a host that is not public, after untrusted content; list it under `origins`");
}
