import { isIP } from "node:net";
import { type Decision, denial } from "../core/decision.ts";
import { isPublicAddress } from "../core/guards/address.ts";
import { type CheckedLink, checkUrl, normaliseOrigin } from "../core/guards/url.ts";
import type { TypeOptions } from "../core/policy/document.ts";
import { sessionList } from "../core/policy/lists.ts";
import { hasSeenLink } from "../core/session/observe.ts";
import type { Session } from "../core/session/session.ts";
import { lookUp } from "../outbound/dns.ts";
import { OutboundError } from "../outbound/errors.ts";
import { bareHost, type Incoming, send } from "../outbound/http.ts";
import type { Gate } from "./gate.ts";
import type { Fetched, FetchParams } from "./outer-types.ts";

const DEFAULT_SECONDS = 30;
const DEFAULT_BYTES = 2 * 1024 * 1024;
const MOST_REDIRECTS = 5;
const HEADERS = { accept: "*/*" };
const CHARSET = /charset="?([\w-]{1,40})/i;
const UNREACHABLE = denial(
  "url",
  "fetch connects only to public https hosts that resolve, and to the tool's exact `origins`",
);

/** A fetch whose first URL the gate has allowed, in a session that it has tainted. */
export interface Start {
  readonly tool: string;
  readonly guard: TypeOptions;
  readonly decision: Decision;
  readonly wasTainted: boolean;
  readonly state: Session;
}

/** Makes the request. Each redirect is a call of its own: it is counted, and it can ask or be denied. */
export async function follow(gate: Gate, params: FetchParams, start: Start): Promise<Fetched> {
  const { session, allowlist, timeoutSeconds = DEFAULT_SECONDS } = params;
  const maxBytes = Math.ceil(params.maxBytes ?? DEFAULT_BYTES);
  const signal = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  const mayCarryData = start.wasTainted && isModelsOwn(gate, params, start.state);
  let { url } = params;
  let { decision } = start;

  for (let redirects = 0; decision.allowed; redirects++) {
    const addresses = await checkedAddresses(gate, url, decision, start);
    if (addresses.length === 0) return { decision: await gate.overrule(session, callTo(start, url), UNREACHABLE), url };
    const reply = await send({ url: new URL(url), addresses, headers: HEADERS, maxBytes, signal });
    const { status, location, truncated } = reply;
    if (location === undefined) {
      const text = textOf(reply);
      await gate.observe({ session, source: "report", origin: url, content: text, isError: status >= 400 });
      return { decision, url, status, contentType: reply.headers["content-type"] ?? "", text, truncated };
    }

    if (redirects === MOST_REDIRECTS) throw new OutboundError(`there were more than ${MOST_REDIRECTS} redirects`);
    if (!URL.parse(location, url)) throw new OutboundError("the server redirected to something that is not a URL");
    const next = new URL(location, url).href;
    // A link that a server wrote can be followed without a leak, unless the server may be passing on the model's text.
    if (!mayCarryData) await gate.markTainted({ session, source: url, content: next });
    url = next;
    decision = await gate.route({ session, call: callTo(start, url), allowlist });
  }
  return { decision, url };
}

function callTo({ tool }: Start, url: string): { name: string; arguments: { url: string } } {
  return { name: tool, arguments: { url } };
}

function isModelsOwn({ policy }: Gate, { url, sources }: FetchParams, session: Session): boolean {
  if (policy.trustsUser && sources?.url === "user") return false;
  return !hasSeenLink(session, url) && !session.trust.vouches("trusted", url, "plain");
}

/**
 * Where an allowed URL may be connected to; nowhere if the list is empty. It does not lean on the decision, which
 * allows anything in report-only mode, and a listed host unresolved.
 */
async function checkedAddresses(gate: Gate, url: string, decision: Decision, start: Start): Promise<readonly string[]> {
  const origins = sessionList(start.guard.origins ?? [], [], normaliseOrigin, (all) => new Set(all))(start.state.vars);
  // With no domain listed, a link that comes out as listed is one of the origins.
  const links: CheckedLink[] = [];
  checkUrl(url, { domains: new Set(), origins, subdomains: false, anyHost: true, mustResolve: true }, links);
  const [link] = links;
  if (!link) return [];
  const host = bareHost(new URL(url));
  const addresses = isIP(host)
    ? [host]
    : (decision.addresses?.[link.host] ?? (await lookUp(host, gate.policy.document.dnsServers)));
  return link.listed || addresses.every(isPublicAddress) ? addresses : [];
}

function textOf({ headers, body }: Incoming): string {
  try {
    return new TextDecoder(CHARSET.exec(headers["content-type"] ?? "")?.[1]).decode(body);
  } catch {
    // A charset that nobody knows.
    return body.toString();
  }
}
