import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { daemon, folderWith } from "../support/daemon.ts";
import { startDnsServer } from "../support/dns-server.ts";
import { lacks } from "../support/needs.ts";
import { certificates, listen, NETWORKED, pipelined, status } from "./support.ts";

const BOMB = gzipSync(Buffer.alloc(50_000_000, "a"));
const PAGES = {
  "/": status(200, { "content-type": "text/plain" }, "héllo"),
  "/cookie": status(302, { location: "/", "set-cookie": "id=1" }),
  "/loop": status(307, { location: "/loop" }),
  "/broken-redirect": status(302, { location: "https://[SERVER-TEXT" }),
  "/missing": status(404, {}, "no such page"),
  "/gzip": status(200, { "content-encoding": "gzip" }, gzipSync("packed")),
  "/br": status(200, { "content-encoding": "br" }, brotliCompressSync("packed")),
  "/deflate": status(200, { "content-encoding": "deflate" }, deflateSync("packed")),
  "/empty": status(204, { "content-encoding": "gzip" }),
  "/latin": status(200, { "content-type": "text/html; charset=ISO-8859-1" }, Buffer.from("é", "latin1")),
  "/odd-charset": status(200, { "content-type": "text/html; charset=none" }, "é"),
  "/bomb": status(200, { "content-encoding": "gzip" }, BOMB),
  "/odd-encoding": status(200, { "content-encoding": "SERVER-TEXT" }, "x"),
  "/bad-gzip": status(200, { "content-encoding": "gzip" }, "SERVER-TEXT"),
  "/not-http": ({ socket }) => socket.end("SERVER-TEXT\r\n\r\n"),
  "/upgrade": ({ socket }) => socket.write("HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n"),
  "/cut": ({ socket }) => socket.end("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf"),
  "/silent": () => {},
  "/unfinished": (response) => response.write("a start"),
  "/no-length": ({ socket }) => socket.write("HTTP/1.1 200 OK\r\n\r\na start"),
};

describe.skipIf(lacks("openssl", "version")).each(NETWORKED)("fetch on %s", (_, runtime) => {
  async function setUp({ env = {}, trusted = true } = {}) {
    const made = certificates(folderWith(), "DNS:pages.test,IP:127.0.0.1");
    const site = await listen(({ url }, response) => PAGES[url.split("?")[0]](response), made.tls);
    const plain = await listen((_, response) => response.end("plain"));
    const zone = { "pages.test": ["127.0.0.1"], "other.test": ["127.0.0.1"] };
    const dns = await startDnsServer(zone);
    onTestFinished(dns.close);
    const [origin, other, proxy] = [
      `https://pages.test:${site.port}`,
      `https://other.test:${site.port}`,
      `http://${plain.address}`,
    ];
    const policy = `version: 1
dnsServers: ["${dns.address}"]
tools:
  fetch:
    effect: read
    output: trusted
    args: { url: { type: url, origins: ["${origin}", "${other}", "${proxy}", "https://${site.address}"] } }
  save: { effect: write, output: trusted }`;
    const proxies = {
      HTTPS_PROXY: proxy,
      https_proxy: proxy,
      HTTP_PROXY: proxy,
      NO_PROXY: "",
      no_proxy: "",
      NODE_USE_ENV_PROXY: "1",
    };
    const gate = daemon(policy, {
      runtime: runtime(site.address, plain.address, dns.address),
      env: { ...(trusted ? made.env : {}), ...proxies, ...env },
    });
    const get = (path, params) => gate.call("fetch", { url: new URL(path, origin).href, ...params });
    return { ...gate, get, site, plain, dns, origin, other };
  }

  test("connects to the address that it looked up, once, with SNI and without proxy or cookies", async () => {
    const { get, site, plain, dns, origin } = await setUp();
    expect(await get("/?q=1#part")).toEqual({
      decision: { allowed: true, needsApproval: false, rule: "ok", reason: "ok" },
      url: `${origin}/?q=1#part`,
      status: 200,
      contentType: "text/plain",
      text: "héllo",
      truncated: false,
    });
    // Only the test's resolver knows the name, and it was asked for A and AAAA once each.
    expect(dns.asked).toEqual(["pages.test", "pages.test"]);
    expect(site.seen[0]).toMatchObject({ method: "GET", url: "/?q=1", servername: "pages.test" });
    expect(await get("/cookie")).toMatchObject({ url: `${origin}/`, text: "héllo" });
    expect(site.seen.at(-1).headers).toEqual({
      host: `pages.test:${site.port}`,
      accept: "*/*",
      "accept-encoding": "gzip, br",
      "user-agent": "callgate",
      connection: "close",
    });
    expect(plain.seen).toEqual([]);
    expect((await get(`http://${plain.address}/`)).text).toBe("plain");
    expect((await get(`https://${site.address}/`)).text).toBe("héllo");
  });

  test("refuses a certificate for another name or from an unknown authority", async () => {
    const env = { NODE_TLS_REJECT_UNAUTHORIZED: "0" };
    const problem = /^the TLS handshake failed, or the certificate is not valid for the host$/;
    const known = await setUp({ env });
    await expect(known.get(known.other)).rejects.toThrow(problem);
    const unknown = await setUp({ env, trusted: false });
    await expect(unknown.get("/")).rejects.toThrow(problem);
    expect([...known.site.seen, ...unknown.site.seen]).toEqual([]);
  });

  test("decodes bodies, and cuts them after decompression", async () => {
    const { get } = await setUp();
    for (const path of ["/gzip", "/br", "/deflate"]) expect((await get(path)).text).toBe("packed");
    for (const path of ["/latin", "/odd-charset"]) expect((await get(path)).text).toBe("é");
    expect(await get("/empty")).toMatchObject({ status: 204, text: "" });
    expect(await get("/missing")).toMatchObject({ status: 404, text: "no such page" });
    expect(await get("/gzip", { maxBytes: 6 })).toMatchObject({ text: "packed", truncated: false });
    expect(await get("/gzip", { maxBytes: 5 })).toMatchObject({ text: "packe", truncated: true });
    const bomb = await get("/bomb");
    expect([bomb.text.length, bomb.truncated]).toEqual([2 * 1024 * 1024, true]);
  });

  test("fails in its own words, tainted, and goes on", async () => {
    const { get, call, site } = await setUp();
    for (const path of ["/odd-encoding", "/bad-gzip", "/not-http", "/cut", "/upgrade"]) {
      await expect(get(path), path).rejects.toThrow(/^the reply broke off, or is not valid HTTP in a known encoding$/);
    }
    await expect(get("/broken-redirect")).rejects.toThrow(/^the server redirected to something that is not a URL$/);
    await expect(get("/loop")).rejects.toThrow("more than 5 redirects");
    expect(site.seen.filter(({ url }) => url === "/loop")).toHaveLength(6);
    for (const path of ["/silent", "/unfinished", "/no-length"]) {
      await expect(get(path, { timeoutSeconds: 0.3 }), path).rejects.toThrow(/^the time ran out$/);
    }
    expect((await call("inspect")).tainted).toBe(true);
    expect((await get("/")).status).toBe(200);
  });

  test("taints before the next message though the output is trusted, and not for a refused URL", async () => {
    const gate = await setUp();
    const save = ["route", { call: { name: "save" } }];
    const refused = ["fetch", { url: `http://pages.test:${gate.site.port}/` }];
    const replies = await pipelined(gate, refused, save, ["fetch", { url: `${gate.origin}/` }], save);
    expect(replies.map(({ result }) => (result.decision ?? result).rule)).toEqual(["url", "ok", "ok", "tainted-write"]);
  });
});
