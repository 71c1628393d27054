import { spawnSync } from "node:child_process";

/** For `skipIf`: a test that needs more than Node skips on a machine without it, but fails in CI. */
export function lacks(program, ...args) {
  const missing = spawnSync(program, args.length > 0 ? args : ["--version"], { stdio: "ignore" }).status !== 0;
  if (missing && process.env.CI) throw new Error(`CI must provide: ${program} ${args.join(" ")}`);
  return missing;
}
