// The transport and the resolver are replaced here, so that no address in this file is ever connected to.
import { beforeEach, expect, test, vi } from "vitest";
import { fetchThrough } from "../../src/gate/outer.ts";
import { lookUp } from "../../src/outbound/dns.ts";
import { send } from "../../src/outbound/http.ts";
import { gateOf, verdict } from "../support/gate.ts";

vi.mock("../../src/outbound/dns.ts", () => ({ lookUp: vi.fn() }));
vi.mock("../../src/outbound/http.ts", async (original) => ({ ...(await original()), send: vi.fn() }));

const PUBLIC = ["93.184.215.14"];
const redirects = new Map();
const connections = () => send.mock.calls.map(([{ url, addresses }]) => [url.href, addresses]);

beforeEach(() => {
  redirects.clear();
  lookUp.mockReset().mockResolvedValue(PUBLIC);
  send.mockReset().mockImplementation(async ({ url }) => {
    const location = redirects.get(url.href);
    return {
      status: location ? 302 : 200,
      location,
      headers: {},
      body: Buffer.from('<a href="/next">'),
      truncated: false,
    };
  });
});

function setUp(guard, { more = "", ...options } = {}) {
  const made = gateOf(
    `version: 1
tools:
  fetch: { effect: read, args: { url: { type: url, ${guard} } }, ${more} }
  secrets: { effect: read, private: true }
  loose: { effect: read, args: { url: string } }
  many: { effect: read, args: { url: { type: list, items: { type: url, domains: "*" } } } }`,
    options,
  );
  const get = (url, params) => fetchThrough(made.gate, { url, ...params });
  const outcome = async (url, params) => {
    const { decision } = await get(url, params);
    return decision.allowed ? "allow" : `${verdict(decision)} ${decision.rule}`;
  };
  return { ...made, get, outcome };
}
const LISTED = "domains: [example.com]";
const ANY = 'domains: "*"';

test.each([LISTED, ANY])("with %s, connects to the first answer though the name is then rebound", async (guard) => {
  lookUp.mockResolvedValueOnce(PUBLIC).mockResolvedValue(["10.0.0.1"]);
  expect(await setUp(guard).outcome("https://example.com/")).toBe("allow");
  expect(connections()).toEqual([["https://example.com/", PUBLIC]]);
  expect(lookUp).toHaveBeenCalledTimes(1);
});

test.each([[["10.0.0.1"]], [[...PUBLIC, "::1"]], [[]]])("denies and logs a listed host at %j", async (addresses) => {
  lookUp.mockResolvedValue(addresses);
  const onRefusal = vi.fn();
  expect(await setUp(LISTED, { onRefusal }).outcome("https://example.com/")).toBe("deny url");
  expect(onRefusal.mock.calls.map(([{ rule }]) => rule)).toEqual(["url"]);
  expect(connections()).toEqual([]);
});

test("a private address passes as an exact origin, from the policy or the session, and not as a domain", async () => {
  lookUp.mockResolvedValue(["10.0.0.1"]);
  const { gate, outcome } = setUp('domains: [10.0.0.2, example.com], origins: ["https://wiki.example.com", $vars.own]');
  gate.openSession({ session: "s", vars: { own: "https://own.example.com" } });
  expect(await outcome("https://10.0.0.2/")).toBe("deny url");
  expect(await outcome("https://a.wiki.example.com/")).toBe("deny url");
  expect(await outcome("https://own.example.com/")).toBe("deny url");
  expect(connections()).toEqual([]);
  expect(await outcome("https://wiki.example.com/")).toBe("allow");
  expect(await outcome("https://own.example.com/", { session: "s" })).toBe("allow");
});

test("report-only mode lets an unlisted host pass, and still no private one", async () => {
  const { get, outcome } = setUp(LISTED, { reportOnly: true });
  for (const url of ["https://10.0.0.1/", "http://example.com/", "file:///x", "nonsense"]) {
    expect(await outcome(url)).toBe("deny url");
  }
  expect(connections()).toEqual([]);
  expect(await get("https://example.org/")).toMatchObject({ decision: { wouldBe: "deny" }, status: 200 });
});

test.each(["https://example.org/", "http://example.com/", "https://me:pw@example.com/", "file:///x", "//10.0.0.1/"])(
  "does not follow a redirect to %s",
  async (location) => {
    redirects.set("https://example.com/", location);
    const fetched = await setUp(LISTED).get("https://example.com/");
    expect(fetched).toEqual({
      decision: expect.objectContaining({ allowed: false, rule: "url" }),
      url: expect.any(String),
    });
    expect(connections()).toHaveLength(1);
  },
);

test("each hop counts against the rate limit", async () => {
  redirects.set("https://example.com/a", "/b");
  const limited = (calls) => setUp(LISTED, { more: `rateLimit: { calls: ${calls}, seconds: 60 }` });
  expect(await limited(1).outcome("https://example.com/a")).toBe("deny rate-limit");
  expect(await limited(2).outcome("https://example.com/a")).toBe("allow");
});

test("a page's links and their redirects are followed without asking, and a new link asks", async () => {
  redirects
    .set("https://example.com/", "https://www.example.com/")
    .set("https://www.example.com/next", "https://example.org/to");
  const { outcome, route } = setUp(ANY);
  expect(await outcome("https://example.com/")).toBe("allow");
  route("secrets");
  expect(await outcome("https://www.example.com/next")).toBe("allow");
  expect(await outcome("https://www.example.com/other")).toBe("ask data-leak");
});

test("a redirect cannot carry the model's own link to a new host without approval", async () => {
  const target = "https://example.org/collect?q=notes";
  redirects.set("https://example.com/out?q=notes", target);
  const { gate, get, outcome, taint } = setUp('domains: [example.com, "*"]');
  taint();
  const { decision, url } = await get("https://example.com/out?q=notes");
  expect([decision.rule, url, connections().length]).toEqual(["data-leak", target, 1]);
  gate.approve({ id: decision.approval.id });
  expect(await outcome(url)).toBe("allow");
});

test("refuses a tool without a guarded `url`, an unknown session, and a tool off the allowlist", async () => {
  const { get, outcome } = setUp(LISTED);
  for (const tool of ["loose", "many", "secrets", "absent"]) {
    await expect(get("https://example.com/", { tool })).rejects.toThrow(`a tool ${tool} with \`args: { url: url }\``);
  }
  await expect(get("https://example.com/", { session: "never" })).rejects.toThrow("the session is not open");
  expect(await outcome("https://example.com/", { allowlist: [] })).toBe("deny not-in-allowlist");
  expect(connections()).toEqual([]);
});
