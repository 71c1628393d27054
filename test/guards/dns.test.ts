import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, expect, test, vi } from "vitest";
import { lookUp } from "../../src/outbound/dns.ts";
import { startDnsServer } from "../support/dns-server.ts";
import { lacks } from "../support/needs.ts";

const ANSWERS = {
  "both.test": ["192.0.2.1", "10.0.0.1", "2001:db8::1"],
  "four.test": ["192.0.2.1"],
  "six.test": ["2001:db8::1"],
  "missing.test": [],
  "broken.test": [],
};
const server = await startDnsServer({
  ...ANSWERS,
  "missing.test": undefined,
  "broken.test": "fail",
  "half.test": (type) => (type === "A" ? ["192.0.2.1"] : "fail"),
  "silent.test": "silent",
});
afterAll(server.close);

test.each(Object.entries(ANSWERS))("%s gives %j", async (host, addresses) => {
  expect(await lookUp(host, [server.address])).toEqual(addresses);
});

test("one family's answer does not count when the other's look-up fails", async () => {
  expect(await lookUp("half.test", [server.address])).toEqual([]);
});

test("a server that never answers gives nothing", async () => {
  vi.useFakeTimers();
  const answer = lookUp("silent.test", [server.address]);
  await vi.advanceTimersByTimeAsync(3000);
  vi.useRealTimers();
  expect(await answer).toEqual([]);
});

test("a malformed server address gives nothing", async () => {
  expect(await lookUp("four.test", ["not an address"])).toEqual([]);
});

test("without servers the system answers, which for an address needs no query", async () => {
  expect(await lookUp("127.0.0.1")).toEqual(["127.0.0.1"]);
});

const deno = fileURLToPath(new URL("../../node_modules/.bin/deno", import.meta.url));
test.skipIf(lacks(deno))("Deno gives the same answers", async () => {
  const script = `
    import { lookUp } from "${new URL("../../src/outbound/dns.ts", import.meta.url)}";
    const answers = ${JSON.stringify(Object.keys(ANSWERS))}.map((host) => lookUp(host, ["${server.address}"]));
    console.log(JSON.stringify(await Promise.all(answers)));`;
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };
  const { stdout } = await promisify(execFile)(deno, ["eval", "--no-config", "--no-lock", script], { env });
  expect(JSON.parse(stdout)).toEqual(Object.values(ANSWERS));
});
