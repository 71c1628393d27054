import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { BUNDLE } from "../support/daemon.ts";
import { lacks } from "../support/needs.ts";

/** .ci/run makes the environment, with the frameworks in it. */
export const PYTHON = existsSync(".venv/bin/python") ? resolve(".venv/bin/python") : "python3";
export const lacksPython = () => lacks(PYTHON, "-c", "import sys; assert sys.version_info >= (3, 10)");
export const lacksGo = () => lacks("go", "version");

/** Runs a program that can find the daemon and the Python client. Rejects, with all its output, if it fails. */
export async function run(program, args, { env = {}, ...options } = {}) {
  const found = { CALLGATE: resolve(process.env.CALLGATE ?? BUNDLE), PYTHONPATH: resolve("examples/python") };
  try {
    return await promisify(execFile)(program, args, { env: { ...process.env, ...found, ...env }, ...options });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}
