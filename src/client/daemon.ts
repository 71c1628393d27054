import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import type { StartOptions } from "./api.ts";
import { CallgateError } from "./errors.ts";

const POLICY_VARIABLE = "CALLGATE_POLICY";
/** Linux takes 128 KiB in one environment variable. */
const MOST_POLICY_BYTES = 120_000;
const STDERR_KEPT = 8192;

/** The child process. It is started once: another would know nothing of this one's taint. */
export class Daemon {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves to why it ended, in its own words if it left any. */
  readonly ended: Promise<string>;
  /** Until then, what it says on stderr is held back for the error of a failed start. */
  private started = false;
  private said = "";

  constructor({ policy = "callgate.yaml", command, flags = [], verbose }: StartOptions) {
    const [program = "", ...first] = command ?? [
      process.execPath,
      fileURLToPath(new URL("callgate.mjs", import.meta.url)),
    ];
    // In an editor extension, `execPath` is Electron.
    const env: NodeJS.ProcessEnv = { ...process.env, ELECTRON_RUN_AS_NODE: "1" };
    if (typeof policy !== "string") env[POLICY_VARIABLE] = policyText(policy);
    const where = typeof policy === "string" ? `--policy=${policy}` : `--policy-env=${POLICY_VARIABLE}`;
    const args = [...first, "serve", where, ...(verbose ? [] : ["--quiet"]), ...flags];
    // Detached, so that a Ctrl-C which the host survives does not end it. It ends with its input.
    const child = spawn(program, args, { env, detached: true, windowsHide: true });
    this.child = child;
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.said = (this.said + text).slice(-STDERR_KEPT);
      if (this.started) process.stderr.write(text);
    });
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(`cannot start callgate: ${error.message}`));
      child.on("close", (status, signal) =>
        resolve(`callgate ended (${signal ?? `status ${status}`})\n${this.said}`.trim()),
      );
    });
  }

  /** From here on, only a request's timer keeps the host alive, so one that never closes the client still exits. */
  markStarted(): void {
    const { child } = this;
    this.started = true;
    if (this.said !== "") process.stderr.write(this.said);
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket, child.stderr as Socket]) handle.unref();
  }

  /** Ends its input, and waits. Resolves to whether it finished its work. */
  async stop(timeoutMs: number): Promise<boolean> {
    this.child.stdin.end();
    const timer = setTimeout(() => this.child.kill("SIGKILL"), timeoutMs);
    await this.ended;
    clearTimeout(timer);
    return this.child.exitCode === 0;
  }
}

function policyText(policy: object): string {
  const text = JSON.stringify(policy);
  if (Buffer.byteLength(text) <= MOST_POLICY_BYTES) return text;
  throw new CallgateError(`a policy in code may hold ${MOST_POLICY_BYTES} bytes; save it as a file, and give its path`);
}
