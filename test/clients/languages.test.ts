import { expect, test } from "vitest";
import { modelServer } from "./model-server.ts";
import { lacksGo, lacksPython, PYTHON, run } from "./programs.ts";

test.skipIf(lacksPython())("the Python client's own tests pass", async () => {
  const env = { TEST_ORIGIN: (await modelServer()).origin };
  const { stderr } = await run(PYTHON, ["-X", "dev", "-W", "error", "test/clients/test_python.py"], { env });
  expect(stderr).toMatch(/\nOK\n$/);
});

test.skipIf(lacksGo())("the Go client's own tests pass, under the race detector", { timeout: 300_000 }, async () => {
  const env = { TEST_ORIGIN: (await modelServer()).origin };
  const { stdout } = await run("go", ["test", "-C", "examples/go", "-race", "-count=1", "."], { env });
  expect(stdout).toMatch(/^ok /);
});
