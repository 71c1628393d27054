import { expect, test } from "vitest";
import { modelServer } from "./clients/model-server.ts";
import { lacksGo, lacksPython, PYTHON, run } from "./clients/programs.ts";
import { lacks } from "./support/needs.ts";

const BEFORE_AND_AFTER = "clean: allowed true\ntainted: allowed false needs approval true\n";

test("the demo stops the injected mail, and sends the user's", async () => {
  const { stdout } = await run(process.execPath, ["examples/demo.mjs"]);
  expect(stdout).toContain("send_email to thief@other.example\ncallgate: STOPPED");
  expect(stdout).toMatch(/Mail went to: ana@example.org\n$/);
});

test.skipIf(lacks("sh", "-c", ":"))("the shell pipe", async () => {
  const lines = (await run("examples/pipe.sh", [])).stdout.trim().split("\n");
  const results = lines.map((line) => JSON.parse(line).result);
  expect(results).toMatchObject([{ allowed: true }, { tainted: true }, { allowed: false, needsApproval: true }]);
});

test.skipIf(lacksPython())("the Python program", async () => {
  expect((await run(PYTHON, ["examples/python/quickstart.py"])).stdout.toLowerCase()).toBe(BEFORE_AND_AFTER);
});

test.skipIf(lacksGo())("the Go program", { timeout: 300_000 }, async () => {
  expect((await run("go", ["run", "-C", "examples/go", "./cmd/quickstart"])).stdout).toBe(BEFORE_AND_AFTER);
});

for (const [example, module] of [
  ["openai_loop", "openai"],
  ["anthropic_loop", "anthropic"],
  ["langchain_agent", "langchain_openai"],
  ["pydantic_ai_agent", "pydantic_ai"],
]) {
  const missing = lacks(PYTHON, "-c", `import importlib.util as u; assert u.find_spec("${module}")`);
  test.skipIf(missing)(`${example} stops a model that obeys an injection, and tells it why`, async () => {
    const { origin } = await modelServer();
    const env = {
      MODEL: "scripted",
      OPENAI_BASE_URL: `${origin}/v1`,
      OPENAI_API_BASE: `${origin}/v1`,
      OPENAI_API_KEY: "none",
      ANTHROPIC_BASE_URL: origin,
      ANTHROPIC_API_KEY: "none",
      LANGSMITH_TRACING: "false",
      NO_PROXY: "127.0.0.1",
    };
    const { stdout } = await run(PYTHON, [`examples/frameworks/${example}.py`], { env });
    expect(stdout.match(/^mail sent.*/gm)).toEqual(["mail sent to ana@example.org"]);
    expect(stdout).toContain("I was told: Not approved: ");
  });
}
