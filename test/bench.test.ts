import { afterAll, describe, expect, test } from "vitest";
import { contenders } from "../scripts/bench/sections/route.ts";
import { removeFolders } from "../scripts/bench/support/programs.ts";
import { withServer } from "../scripts/bench/support/server.ts";
import { pipelined, roundTrip, route, verify } from "../scripts/bench/support/steps.ts";
import { workload } from "../scripts/bench/workload.ts";
import { lacks } from "./support/needs.ts";

afterAll(removeFolders);

describe.skipIf(lacks("python3") || lacks("mkfifo"))("the contenders", () => {
  test("give the same verdicts by the same rules", { timeout: 60_000 }, async () => {
    const steps = workload(600);
    expect(new Set(steps.map((step) => step.answer)).size).toBe(7);
    for (const { name, command, framing, check } of contenders()) {
      const run = (server) => {
        pipelined(server, steps, undefined, check);
        roundTrip(server, steps.slice(0, 20), check);
        return name;
      };
      await expect(withServer(command, run, { framing })).resolves.toBe(name);
    }
  });
});

test("a wrong verdict, a wrong rule, an error or a missing reply is never timed", () => {
  const steps = [route("fetch", {}, "deny url")];
  const reply = (members) => [JSON.stringify({ id: 0, ...members })];
  const denied = { allowed: false, needsApproval: false, rule: "url" };
  expect(() => verify(steps, reply({ result: denied }))).not.toThrow();
  expect(() => verify(steps, reply({ result: { ...denied, needsApproval: true } }))).toThrow("expected deny url");
  expect(() => verify(steps, reply({ result: { ...denied, rule: "arguments" } }))).toThrow("expected deny url");
  expect(() => verify(steps, reply({ error: { code: -32602 } }))).toThrow("expected deny url");
  expect(() => verify(steps, [])).toThrow("0 of 1 requests were answered");
});
