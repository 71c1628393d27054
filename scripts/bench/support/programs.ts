import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";

export type Command = readonly [program: string, ...args: string[]];

export const ROOT = resolve(import.meta.dirname, "../../..");
const BUNDLE = join(ROOT, "dist/callgate.mjs");
const BINARY = join(ROOT, "dist/callgate");
export const DENO = join(ROOT, "node_modules/deno/deno");
export const BUN = join(ROOT, "node_modules/.bin/bun");

export const CHILD_ENV: NodeJS.ProcessEnv = {
  ...process.env,
  // Reading certificates adds tens of milliseconds to every start of Node.
  NODE_EXTRA_CA_CERTS: undefined,
  NODE_OPTIONS: undefined,
  DENO_NO_UPDATE_CHECK: "1",
  NO_COLOR: "1",
};

export interface Runtime {
  readonly name: string;
  readonly command: Command;
}

export const NODE: Runtime = { name: "Node", command: [process.execPath, BUNDLE] };

export function runtimes(): Runtime[] {
  const all: Runtime[] = [NODE, { name: "Deno", command: [DENO, "run", "--no-config", "--allow-all", BUNDLE] }];
  return existsSync(BINARY) ? [...all, { name: "binary", command: [BINARY] }] : all;
}

export function serve(runtime: Runtime, policyFile: string, ...flags: string[]): Command {
  return [...runtime.command, "serve", "--quiet", "--policy", policyFile, ...flags];
}

export function outputOf([program, ...args]: Command): string {
  return execFileSync(program, args, { cwd: ROOT, encoding: "utf8", env: CHILD_ENV }).trim();
}

export function isInstalled([program, ...args]: Command): boolean {
  return spawnSync(program, args).status === 0;
}

/** The interpreter itself. `python3` is often a version manager's shell script, which takes far longer to start. */
export function python(): string {
  return outputOf(["python3", "-c", "import sys; print(sys.executable)"]);
}

/** Compiles a program of peers/, so that it starts without a TypeScript loader. */
export function peer(name: string, ...args: string[]): Command {
  const outfile = join(ROOT, `dist/bench/${name}.mjs`);
  const entryPoints = [join(ROOT, `scripts/bench/peers/${name}.ts`)];
  buildSync({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
  return [process.execPath, outfile, ...args];
}

let scratch: string | undefined;

export function newFolder(): string {
  scratch ??= realpathSync(mkdtempSync(join(tmpdir(), "callgate-bench-")));
  return mkdtempSync(join(scratch, "run-"));
}

export function removeFolders(): void {
  if (scratch) rmSync(scratch, { recursive: true, force: true });
  scratch = undefined;
}

export function jsonFile(value: unknown): string {
  const file = join(newFolder(), "file.json");
  writeFileSync(file, JSON.stringify(value));
  return file;
}
