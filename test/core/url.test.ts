import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { decide } from "../../src/core/decide/decide.ts";
import { checkAnyLink } from "../../src/core/guards/any-link.ts";
import { normaliseDomain } from "../../src/core/guards/url.ts";
import { Session } from "../../src/core/session/session.ts";
import { casesFor } from "../guards/cases.ts";
import { startDnsServer } from "../support/dns-server.ts";
import { gateOf, policyOf, verdict, wire } from "../support/gate.ts";

const policy = (options, top = "") =>
  `version: 1\n${top}\ntools:\n  get: { effect: read, args: { url: { type: url, ${options} } } }`;
const guard = (options) => (url) => gateOf(policy(options)).outcome("get", { url });
const listed = gateOf(policy("domains: [docs.example.com, example.org]"));

test.each(casesFor("url"))("$expect: $why", ({ value, expect: expected }) => {
  expect(listed.outcome("get", { url: value })).toBe(expected === "allow" ? "allow" : "deny url");
});

test.each([
  " https://example.org/",
  "https://example.org/a b",
  "https://example.org/\n",
  "https://example.org/a\\b",
  "https://example.org../",
  "https://.example.org/",
  "https://a..example.org/",
  "https://example.org:0443/",
  "https://example.org:/",
  "https://example。org/",
  "https://xn--0.example.org/",
  `https://${"a.".repeat(130)}example.org/`,
  "https:example.org",
  "ftp://example.org/",
  "http://example.org:443/",
])("%j is refused", (url) => {
  expect(listed.outcome("get", { url })).toBe("deny url");
});

test.each(["xn--0", "xn--", "xn--localhost-", "xn--xample-hy68a"])("%s is no punycode, for any guard", (label) => {
  const outcomes = (name) =>
    ["domains: [example.org]", "anyLink: true"].map((options) => guard(options)(`https://${name}.example.org/`));
  expect([outcomes(label), outcomes("xn--bcher-kva")]).toEqual([
    ["deny url", "deny url"],
    ["allow", "allow"],
  ]);
  expect(() => policyOf(policy(`domains: [${label}.example.org]`))).toThrow("is not a domain");
});

test("an allowed URL has the same host for WHATWG and for RFC 3986", async () => {
  const piece = fc.constantFrom(
    "example.org",
    "docs.example.com",
    "other.example",
    ..."./\\@:#?%;\t []",
    "443",
    "a",
    "%2e",
    "。",
    "0x7f",
  );
  let allowed = 0;
  await fc.assert(
    fc.property(fc.array(piece, { minLength: 1, maxLength: 6 }), (pieces) => {
      const url = `https://${pieces.join("")}`;
      if (listed.outcome("get", { url }) !== "allow") return;
      allowed++;
      const authority = /^(?:[^:/?#]+):\/\/([^/?#]*)/.exec(url)[1];
      const host = authority.replace(/^.*@/, "").replace(/:\d*$/, "");
      expect(new URL(url).hostname).toBe(host);
      expect(host).toMatch(/(^|\.)(example\.org|docs\.example\.com)\.?$/);
    }),
    { numRuns: 10_000 },
  );
  expect(allowed).toBeGreaterThan(100);
});

test("subdomains: false, origins and otherwise: ask", () => {
  expect(["https://a.org/", "https://x.a.org/"].map(guard("domains: [a.org], subdomains: false"))).toEqual([
    "allow",
    "deny url",
  ]);
  const local = guard("origins: ['http://localhost:3000', 'http://[::1]:*', 'https://a.org:8443']");
  for (const url of ["http://localhost:3000/a", "http://[::1]:9/", "https://a.org:8443/"])
    expect(local(url)).toBe("allow");
  for (const url of [
    "http://localhost:3001/",
    "https://localhost:3000/",
    "http://x.localhost:3000/",
    "https://a.org/",
    "http://[::1]:99999/",
  ]) {
    expect(local(url)).toBe("deny url");
  }
  const soft = guard("domains: [a.org], otherwise: ask");
  expect(["https://a.org/", "https://b.org/", "https://x@b.org/"].map(soft)).toEqual(["allow", "ask url", "deny url"]);
});

test("an origin without a port has its scheme's, and no other", () => {
  const urls = ["http://a.org/", "https://b.org/", "http://a.org:443/", "https://b.org:80/"];
  expect(urls.map(guard("origins: ['http://a.org', 'https://b.org']"))).toEqual([
    "allow",
    "allow",
    "deny url",
    "deny url",
  ]);
});

test.each([
  ["domains: ['a..org']", "is not a domain"],
  ["domains: ['a!b.org']", "is not a domain"],
  ["origins: [localhost]", "is not an origin"],
  ["origins: ['ftp://a.org']", "is not an origin"],
  ["origins: ['http://a.org:99999']", "is not an origin"],
])("%s stops the start", (options, problem) => expect(() => policyOf(policy(options))).toThrow(problem));

test("`anyLink` asks about an inside host after taint, and about a link that cannot be read", () => {
  const { outcome } = gateOf(
    policy("anyLink: true, otherwise: ask").replace("get: {", "get: { newLinks: askIfPrivate,"),
  );
  const after = (host) => outcome("get", { url: `http://${host}/` }, { tainted: true });
  expect(["8.8.8.8", "a.example"].map(after)).toEqual(["allow", "allow"]);
  expect(["10.0.0.1", "intranet", "db.internal", "[bad"].map(after)).toEqual(Array(4).fill("ask url"));
});

test("a port must exist, and a listed address needs no look-up", () => {
  expect(guard("origins: ['http://localhost:*']")("http://localhost:99999/")).toBe("deny url");
  expect(guard("domains: [10.0.0.7]")("https://10.0.0.7/")).toBe("allow");
});

test("a refusal lists the first domains", () => {
  const reason = (count) => {
    const domains = Array.from({ length: count }, (_, n) => `d${n}.org`);
    return gateOf(policy(`domains: [${domains}]`)).route("get", { url: "https://a.org/" }).reason;
  };
  expect(reason(0)).toContain("(the policy lists none)");
  expect(reason(2)).toContain("(d0.org, d1.org)");
  expect(reason(11)).toContain("d9.org and more)");
});

test("a host with a Latin-1 letter is read alike however often it is seen", () => {
  const lists = { domains: new Set(), origins: new Set(), subdomains: true };
  const readings = new Set();
  for (let count = 0; count < 20_000; count++) {
    readings.add(checkAnyLink("https://bücher.example/", lists, { links: [] }) ?? normaliseDomain("bücher.example"));
  }
  expect([...readings]).toEqual(["xn--bcher-kva.example"]);
});

describe("hosts that must be public", () => {
  const withAnswers = (options, url, addresses) => {
    const answers = addresses && { addresses: new Map([[new URL(url).hostname, addresses]]), verdicts: new Map() };
    const request = { calls: [wire({ name: "get", arguments: { url } })] };
    return decide(policyOf(policy(options)), new Session(), request, { now: 0, answers, newApprovalId: () => "id" });
  };

  test.each([
    "localhost",
    "a.localhost",
    "intranet",
    "db.internal",
    "127.0.0.1",
    "10.0.0.1",
    "2130706433",
    "0x7f.1",
    "127.1",
    "010.0.0.1",
    "[::1]",
    "[::ffff:7f00:1]",
  ])('"*" refuses %s without a look-up', (host) => {
    const { decisions, needs } = withAnswers('domains: "*"', `https://${host}/`);
    expect([verdict(decisions[0]), needs]).toEqual(["deny", []]);
  });

  test("a public literal needs no look-up, and a host that is not listed gets none", () => {
    expect(withAnswers('domains: "*"', "https://93.184.216.34/")).toMatchObject({
      needs: [],
      decisions: [{ allowed: true }],
    });
    expect(withAnswers("domains: [a.org], resolve: true", "https://b.org/").needs).toEqual([]);
    expect(withAnswers("domains: [a.org], resolve: true, otherwise: ask", "https://b.org/").needs).toEqual([]);
    expect(withAnswers("domains: [a.org], resolve: true", "https://a.org/").needs).toEqual([
      { kind: "dns", host: "a.org" },
    ]);
  });

  test("a listed name that looks local is judged by its addresses", () => {
    const { needs } = withAnswers("domains: [db.internal], resolve: true", "https://db.internal/");
    expect(needs).toEqual([{ kind: "dns", host: "db.internal" }]);
  });

  test("every answer must be public, and there must be one", () => {
    const outcome = (addresses) => verdict(withAnswers('domains: "*"', "https://a.org/", addresses).decisions[0]);
    expect([["93.184.216.34"], ["93.184.216.34", "10.0.0.1"], []].map(outcome)).toEqual(["allow", "deny", "deny"]);
  });

  test("the gate asks the policy's resolver and returns the addresses", async () => {
    const dns = await startDnsServer({ "good.example": ["93.184.216.34"], "bad.example": ["169.254.169.254"] });
    onTestFinished(() => dns.close());
    const { route } = gateOf(policy('domains: "*"', `dnsServers: ["${dns.address}"]`));
    const get = (host) => route("get", { url: `https://${host}/` }, { tainted: false });
    expect(await get("good.example")).toMatchObject({
      allowed: true,
      addresses: { "good.example": ["93.184.216.34"] },
    });
    expect(await get("bad.example")).toMatchObject({ allowed: false, rule: "url" });
    expect(await get("missing.example")).toMatchObject({ allowed: false, rule: "url" });
    // The look-up itself would carry the name out.
    expect(await route("get", { url: "https://secret.good.example/" }, { tainted: true })).toMatchObject({
      rule: "data-leak",
    });
    expect(dns.asked.join()).not.toContain("secret");
  });
});
