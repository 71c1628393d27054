import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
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
    test.skipIf(lacks("bash"))(`commands ${index + 1} run`, () => {
      const bin = folderWith({ callgate: `#!/bin/sh\nexec ${NODE.map((word) => `'${word}'`).join(" ")} "$@"\n` });
      chmodSync(join(bin, "callgate"), 0o755);
      const cwd = folderWith();
      cpSync("examples", join(cwd, "examples"), { recursive: true });
      const env = { PATH: bin + delimiter + process.env.PATH, HOME: folderWith(), TMPDIR: folderWith() };
      const run = spawnSync("bash", ["-euo", "pipefail", "-c", script], { cwd, env, encoding: "utf8" });
      expect(run.status, run.stderr).toBe(0);
    });
  }
});
