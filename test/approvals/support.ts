import { once } from "node:events";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { vi } from "vitest";
import { callgate, daemon, folderWith, NODE, start } from "../support/daemon.ts";
import { verdict } from "../support/gate.ts";
import { lacks } from "../support/needs.ts";

export const POLICY = `version: 1
tools:
  wipe: { effect: destructive, output: trusted, args: any }
  burn: { effect: destructive, output: trusted, args: any }
  send_email:
    effect: write
    output: trusted
    summary: Send mail to {to}
    args: { to: email, body: string }
`;

/** Made up, in the format of a GitHub token. */
export const TOKEN = `ghp_${"a1B2c3".repeat(6)}`;
export const NO_TERMINAL = lacks("script");
export const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

/** A daemon with the session "s" open, and shorthands for that session. */
export async function agentOf(policy = POLICY, options = {}) {
  const agent = daemon(policy, options);
  await agent.call("openSession", { session: "s" });
  const route = (name, args, params) => agent.route(name, args, { session: "s", ...params });
  return {
    ...agent,
    route,
    verdict: async (...call) => verdict(await route(...call)),
    /** The id of the approval that a call needs. */
    ask: async (...call) => (await route(...call)).approval.id,
    states: async () => (await agent.call("inspect", { session: "s" })).approvals.map(({ state }) => state),
  };
}

/** An agent on a state folder, and the `approvals` command on the same one, in a folder that has no policy. */
export async function office(policy = POLICY) {
  const cwd = folderWith();
  const state = ["--state", join(cwd, "state")];
  return {
    cwd,
    agent: await agentOf(policy, { args: state }),
    shell: (...args) => callgate(["approvals", ...args, ...state], { cwd }),
    terminal: (args = [], options = {}) => inTerminal(["approvals", ...args, ...state], { cwd, ...options }),
  };
}

/** Runs callgate in a pseudo-terminal. `redirect` is shell text that follows the command. */
export function inTerminal(args, { rows = 24, columns = 80, redirect = "", runtime = NODE, ...options } = {}) {
  const words = [...runtime, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  const line = `stty rows ${rows} cols ${columns}; exec ${words} ${redirect}`;
  const env = { SHELL: "/bin/sh", TERM: "xterm", ...options.env };
  const child = start(["-qec", line, "/dev/null"], { ...options, env, runtime: ["script"] });
  const closed = once(child, "close");
  let raw = "";
  let seen = 0;
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    raw += chunk;
  });
  const text = () => stripVTControlCharacters(raw).replaceAll("\r", "");
  return {
    text,
    raw: () => raw,
    type: (keys) => child.stdin.write(keys),
    status: async () => (await closed)[0],
    /** Waits for the words, and returns what has appeared since the last wait, up to their end. */
    sees: (words) =>
      until(() => {
        const at = text().indexOf(words, seen);
        if (at < 0) throw new Error(`no "${words}" in: ${text().slice(seen).slice(-2000)}`);
        const from = seen;
        seen = at + words.length;
        return text().slice(from, seen);
      }),
  };
}

export function newKey() {
  const file = join(folderWith(), "approver.key");
  const publicKey = callgate(["approvals", "keygen", file]).stdout.trim();
  return { file, publicKey, policy: `${POLICY}approvers: ["${publicKey}"]\n` };
}
