import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { transformSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { callgate, folderWith, NODE } from "./support/daemon.ts";
import { lacks } from "./support/needs.ts";

const pages = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));
const anchorsOf = (page) =>
  Array.from(readFileSync(page, "utf8").matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe.each(pages)("%s", (page) => {
  const text = readFileSync(page, "utf8");
  const blocks = (language) =>
    Array.from(text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms")), (match) => match[1]);

  test("its links lead somewhere, and its npm scripts exist", () => {
    const prose = text.replace(/```.*?```|`[^`]*`/gs, "");
    const broken = Array.from(prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)).filter(([, path, anchor]) => {
      const target = path === "" ? page : join(dirname(page), path);
      return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    });
    const unknown = Array.from(text.matchAll(/npm run (?:-s )?(\w+)/g)).filter(([, name]) => !(name in scripts));
    expect([...broken, ...unknown].map(([whole]) => whole)).toEqual([]);
  });

  for (const [index, policy] of blocks("yaml").entries()) {
    test(`policy ${index + 1} passes check`, () => {
      const run = callgate(["check"], { cwd: folderWith({ "callgate.yaml": policy }) });
      expect(run.status, run.stdout + run.stderr).toBe(0);
    });
  }

  // npm's own commands install, build and run this very suite.
  for (const [index, script] of blocks("sh")
    .filter((block) => !/^npm /m.test(block))
    .entries()) {
    test.skipIf(lacks("bash"))(`commands ${index + 1} run`, () =>
      expectToRun("bash", "-euo", "pipefail", "-c", script),
    );
  }

  for (const [index, program] of blocks("python")
    .filter((block) => block.includes("import "))
    .entries()) {
    test.skipIf(lacks("python3"))(`Python program ${index + 1} runs`, () => expectToRun("python3", "-c", program));
  }

  for (const [index, program] of blocks("ts")
    .filter((block) => block.includes("import "))
    .entries()) {
    test(`TypeScript program ${index + 1} runs`, () => {
      const { code } = transformSync(program.replace('"callgate"', JSON.stringify(resolve("dist/client.mjs"))), {
        loader: "ts",
      });
      expectToRun(process.execPath, "--input-type=module", "-e", code);
    });
  }
});

/** In a copy of the examples, with `callgate` on the PATH and a state folder of its own. */
function expectToRun(program, ...args) {
  const bin = folderWith({ callgate: `#!/bin/sh\nexec ${NODE.map((word) => `'${word}'`).join(" ")} "$@"\n` });
  chmodSync(join(bin, "callgate"), 0o755);
  const cwd = folderWith();
  cpSync("examples", join(cwd, "examples"), { recursive: true });
  const own = {
    PATH: bin + delimiter + process.env.PATH,
    CALLGATE: undefined,
    PYTHONPATH: "examples/python",
    XDG_STATE_HOME: folderWith(),
    TMPDIR: folderWith(),
  };
  const run = spawnSync(program, args, { cwd, env: { ...process.env, ...own }, encoding: "utf8" });
  expect(run.status, run.stderr).toBe(0);
}
