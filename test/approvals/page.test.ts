import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { deno, NODE } from "../support/daemon.ts";
import { lacks } from "../support/needs.ts";
import { NO_TERMINAL, newKey, office, until } from "./support.ts";

async function served({ policy, flags = [], runtime } = {}) {
  const { agent, terminal } = await office(policy);
  const person = terminal(["page", ...flags], { runtime });
  await person.sees("http://");
  const link = new URL(`http://${await person.sees("\n")}`);
  const secret = link.hash.slice(1);
  /** As the page would send it, but for the changed headers. */
  const send = async (method, path, changes = {}, body = undefined) => {
    const all = Object.entries({ authorization: `Bearer ${secret}`, origin: link.origin, ...changes });
    const headers = Object.fromEntries(all.filter(([, value]) => value !== undefined));
    const [response] = await once(request(link.origin + path, { method, headers }).end(body), "response");
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { agent, terminal, person, link, secret, send };
}

describe.skipIf(NO_TERMINAL)("the page's server", () => {
  test.each([
    ["Node", NODE],
    ["Deno", deno("--allow-all")],
  ])("needs the secret, its own Host and Origin, and no body, on %s", async (_, runtime) => {
    const { agent, link, secret, send, person } = await served({ runtime });
    const call = `/calls/${await agent.ask("wipe")}`;
    expect(link.hostname).toBe("127.0.0.1");
    expect((await send("POST", `${call}/approve`)).status, "not shown yet").toBe(409);
    expect((await send("GET", call)).status).toBe(200);
    for (const [changes, status] of [
      [{ authorization: undefined }, 401],
      [{ authorization: "Bearer " }, 401],
      [{ authorization: `Bearer ${secret.slice(0, -1)}` }, 401],
      [{ host: `example.com:${link.port}` }, 403],
      [{ host: `example.com:${link.port}`, origin: `http://example.com:${link.port}` }, 403],
      [{ origin: "https://example.com" }, 403],
      [{ origin: "http://127.0.0.1" }, 403],
      [{ origin: "null" }, 403],
    ]) {
      for (const [method, path] of [
        ["GET", "/calls"],
        ["GET", call],
        ["POST", `${call}/approve`],
      ]) {
        expect((await send(method, path, changes)).status, JSON.stringify(changes)).toBe(status);
      }
    }
    expect((await send("POST", `${call}/approve`, { origin: undefined })).status).toBe(403);
    expect((await send("POST", `${call}/approve`, {}, "x")).status).toBe(413);
    expect((await send("POST", `${call}/approve`, { "transfer-encoding": "chunked" }, "x")).status).toBe(413);
    expect((await send("GET", `${call}/approve`)).status).toBe(404);
    expect(await agent.states()).toEqual(["pending"]);
    expect((await send("POST", `${call}/approve`)).status).toBe(200);
    expect(await agent.verdict("wipe")).toBe("allow");

    person.type("\u0003");
    expect(await person.status()).toBe(0);
    expect(person.text().split(secret), "shown once").toHaveLength(2);
  });

  test("gives nothing away without the secret, and forbids framing and foreign code", async () => {
    const { secret, send } = await served();
    for (const path of ["/", "/script.js", "/style.css"]) {
      const { status, headers, body } = await send("GET", path, { authorization: undefined, origin: undefined });
      expect([status, body.includes(secret)]).toEqual([200, false]);
      expect(headers).toMatchObject({ "x-frame-options": "DENY", "referrer-policy": "no-referrer" });
      expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';.*ancestors 'none'/);
    }
  });

  test("says so when its port is taken or is no port", async () => {
    const { terminal, link } = await served();
    expect(await terminal(["page", "--port", link.port]).sees("--port")).toContain("EADDRINUSE");
    expect(await terminal(["page", "--port", "http"]).status()).toBe(1);
  });
});

describe.skipIf(NO_TERMINAL || lacks("chromium"))("the page in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    const off = ["gpu", "quic", "background-networking", "component-update", "sync"];
    browser = await chromium.launch({ executablePath, args: off.map((feature) => `--disable-${feature}`) });
  });
  afterAll(() => browser?.close());

  async function opened(link) {
    const page = await browser.newPage({ viewport: { width: 360, height: 740 } });
    onTestFinished(() => page.close());
    await page.goto(String(link));
    const card = (index) => page.locator("article").nth(index);
    const button = (index, name) => card(index).getByRole("button", { name });
    return { page, card, button, says: (words) => page.getByText(words).first().waitFor() };
  }

  test("shows calls as they arrive, and approves with the key, or rejects", async () => {
    const { file, policy } = newKey();
    const { agent, link } = await served({ policy, flags: ["--key", file] });
    const { button, says } = await opened(link);
    await says("No calls are waiting");
    await agent.ask("wipe");
    await agent.ask("burn");
    await button(0, "Approve").click();
    await button(1, "Reject").click();
    await says("Approved");
    await says("Rejected");
    expect([await agent.verdict("wipe"), await agent.verdict("burn")]).toEqual(["allow", "ask"]);
  });

  test("keeps the secret out of the address bar and of every URL, survives a reload, and needs it", async () => {
    const { agent, link, secret } = await served();
    await agent.ask("wipe");
    const { page, says } = await opened(link.origin);
    await says("open the whole link");
    expect(await page.locator("article").count()).toBe(0);
    await page.goto(link.href);
    await says("Run wipe");
    const sent = [];
    page.on("request", (each) => sent.push(`${each.url()} ${each.headers().referer}`));
    await page.reload();
    await says("Run wipe");
    expect(page.url()).toBe(`${link.origin}/`);
    expect(sent.join()).toContain("/calls");
    expect(sent.join()).not.toContain(secret);
  });

  test("shows markup as text, fits a phone, and makes values without a trusted source stand out", async () => {
    const { agent, link } = await served();
    const markup = '<img src=x onerror="document.title=1"></dd><script>document.title=1</script>\u202e';
    await agent.call("observe", { session: "s", source: "user", content: "ana@example.com" });
    await agent.call("markTainted", { session: "s" });
    await agent.ask("wipe", { to: "ana@example.com", "<b>": markup, long: "W".repeat(5000) });
    const { page, button, says } = await opened(link);
    await says("5,002 characters");
    expect(await page.locator("dd").nth(1).textContent()).toBe(JSON.stringify(markup).replace("\u202e", "\\u{202e}"));
    expect(await page.locator("main :is(img, script, b)").count()).toBe(0);
    const looks = await page
      .locator("dl > div")
      .evaluateAll((rows) =>
        rows.map((row) => [/no trusted/.test(row.textContent), getComputedStyle(row).borderColor]),
      );
    expect(looks.map(([marked]) => marked)).toEqual([false, true, true]);
    expect(looks[0][1]).not.toBe(looks[1][1]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
    expect((await button(0, "Approve").boundingBox()).height).toBeGreaterThanOrEqual(44);
  });

  test("moves no live button when calls come and go, and a button that appears or moves starts switched off", async () => {
    const { agent, link } = await served();
    const first = await agent.ask("wipe");
    await agent.ask("burn");
    const { page, card, button, says } = await opened(link);
    await until(async () => expect(await button(1, "Approve").isEnabled()).toBe(true));
    const place = await button(1, "Approve").boundingBox();
    await page.evaluate(() => {
      const main = document.querySelector("main");
      window.offAtChange = [];
      new MutationObserver(() => {
        window.offAtChange.push([...main.querySelectorAll(".approve")].map((each) => each.disabled));
      }).observe(main, { childList: true });
    });
    await agent.call("reject", { id: first });
    await agent.ask("wipe", { text: "long ".repeat(100) });
    await card(2).waitFor();
    await says("Answered elsewhere");
    expect(await button(1, "Approve").boundingBox()).toEqual(place);
    await page.getByRole("button", { name: "Clear finished" }).click();
    expect(await page.evaluate(() => window.offAtChange)).toEqual([
      [true, false, true],
      [true, true],
    ]);
  });

  test("bounds a flood, and says when callgate has ended", async () => {
    const { agent, link, person } = await served();
    const calls = Array.from({ length: 60 }, (_, n) => ({ name: "wipe", arguments: { n } }));
    await agent.call("routeAll", { session: "s", calls });
    const { page, says } = await opened(link);
    await says("60 calls are waiting, 10 not shown yet");
    expect(await page.locator("article").count()).toBe(50);
    person.type("\u0003");
    await says("callgate does not answer");
  });
});
