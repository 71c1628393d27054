import { connect, Socket } from "node:net";
import { expect, test, vi } from "vitest";
import { send } from "../../src/outbound/http.ts";
import { listen } from "./support.ts";

vi.mock("node:net", async (original) => {
  const net = await original();
  return { ...net, connect: vi.fn(net.connect) };
});

test("tries the next checked address when one refuses, and no other", async () => {
  const { port } = await listen((_, response) => response.end("here"));
  const outgoing = {
    url: new URL(`http://pages.test:${port}/`),
    headers: {},
    maxBytes: 10,
    signal: new AbortController().signal,
  };
  // The first address is never connected to: a socket that has already failed stands in for it.
  const refuse = () => new Socket().destroy(new Error("refused"));
  connect.mockImplementationOnce(refuse);
  expect(String((await send({ ...outgoing, addresses: ["::1", "127.0.0.1"] })).body)).toBe("here");
  connect.mockImplementationOnce(refuse);
  await expect(send({ ...outgoing, addresses: ["::1"] })).rejects.toThrow("no connection could be made");
  expect(connect.mock.calls.map(([{ host }]) => host)).toEqual(["::1", "127.0.0.1", "::1"]);
});
