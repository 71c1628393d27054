import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { callgate, folderWith } from "../support/daemon.ts";
import { run } from "./programs.ts";

const AGENT = `import { type Decision, Refused, start } from "callgate";

const gate = await start({ policy: { version: 1, tools: { send: { effect: "write", args: { to: "string" } } } } });
const send = gate.guard("send", ({ to }: { to: string }) => to.length);
const length: number = await send({ to: "ana" });
const refusal: unknown = await send({ to: "bob" }).catch((error) => error);
const decision: Decision | undefined = refusal instanceof Refused ? refusal.decision : undefined;
// @ts-expect-error The types are real, not \`any\`.
gate.missing;
console.log(length, decision?.rule);
await gate.close();
`;

test("the packed package installs offline, with a command, a typed client and its notices", async () => {
  // A copy without scripts: `prepare` would rebuild dist under the other tests.
  const { scripts, ...manifest } = JSON.parse(readFileSync("package.json", "utf8"));
  const copy = folderWith({ "package.json": JSON.stringify(manifest) });
  for (const file of manifest.files) cpSync(file, join(copy, file), { recursive: true });
  const cwd = folderWith({ "package.json": '{"type": "module"}', "agent.ts": AGENT });
  const npm = (...args) => run("npm", [...args, "--offline", `--cache=${join(copy, "cache")}`], { cwd });
  await npm("pack", copy);
  await npm("install", "--no-audit", `./callgate-${manifest.version}.tgz`);

  expect((await run(join(cwd, "node_modules/.bin/callgate"), ["--version"])).stdout).toBe(`${manifest.version}\n`);

  const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: [] };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  await run(resolve("node_modules/.bin/tsc"), [], { cwd });
  expect((await run(process.execPath, ["agent.js"], { cwd })).stdout).toBe("3 tainted-write\n");

  const notices = readFileSync(join(cwd, "node_modules/callgate/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["valibot", "vscode-jsonrpc", "re2js", "@redis/client"]) expect(notices).toContain(`\n${name} `);
  expect(notices).toContain("Copyright (c) Microsoft Corporation");
  expect(notices).not.toContain("\nvitest ");
});

// npm builds a git dependency, and fetches every development dependency to do so.
test.skipIf(!process.env.CI)("a local git URL installs and decides a call", { timeout: 600_000 }, async () => {
  const [repository, cwd] = [folderWith(), folderWith({ "package.json": "{}" })];
  const filter = (path) => !["node_modules", "dist", ".git", ".venv"].includes(basename(path));
  cpSync(".", repository, { recursive: true, filter });
  const git = (...args) =>
    run("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: repository });
  await git("init");
  await git("add", ".");
  await git("commit", "--no-gpg-sign", "-m", "Test");
  await run("npm", ["install", "--no-audit", "--prefer-offline", `git+file://${repository}`], { cwd });

  writeFileSync(join(cwd, "callgate.yaml"), "{version: 1, tools: {send: {effect: write}}}");
  const options = { runtime: [join(cwd, "node_modules/.bin/callgate")], cwd, input: '{"name": "send"}' };
  expect([callgate(["route"], options).status, callgate(["route", "--tainted"], options).status]).toEqual([0, 3]);
});
