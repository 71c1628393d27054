import { spawnSync } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";

export interface ProcessFacts {
  readonly parent: number;
  /** Tells the process from every other that had, or will have, its pid. */
  readonly started: string;
  readonly command: string;
  /** Whether there is a sign, other than its name, that it only hands callgate its input. */
  readonly handsOn: boolean;
}

/** Returns undefined for a process that cannot be seen. */
export type ReadProcess = (pid: number) => ProcessFacts | undefined;

/** A name too many here makes two clients share taint. A name too few could split one client's. */
const LAUNCHERS = new Set([
  ...["sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "csh", "tcsh", "busybox"],
  ...["npx", "npx-cli", "npm", "npm-cli", "pnpm", "pnpx", "yarn", "corepack", "bunx", "tsx", "uv", "uvx", "pipx"],
  ...["env", "timeout", "nice", "nohup", "stdbuf", "sudo", "doas", "mise", "volta", "direnv", "op", "disclaimer"],
  "callgate",
]);
const INTERPRETER = /^(?:node|nodejs|bun|python[\d.]*)$/;
const MOST_LAUNCHERS = 32;

/** The nearest ancestor that is not a launcher, or undefined if there is no telling. */
export function findClient(pid: number, read: ReadProcess): { pid: number; started: string } | undefined {
  // Process 1 adopts every orphan, so it stands for nobody in particular.
  for (let steps = 0, at = pid; at > 1 && steps < MOST_LAUNCHERS; steps++) {
    const facts = read(at);
    if (!facts) return undefined;
    if (!facts.handsOn && !isLauncher(facts.command)) return { pid: at, started: facts.started };
    at = facts.parent;
  }
  return undefined;
}

function isLauncher(command: string): boolean {
  const [program = "", script = ""] = command.split(" ", 2).map((word) => basename(word).replace(/^-|\.[cm]?js$/g, ""));
  return LAUNCHERS.has(INTERPRETER.test(program) ? script : program);
}

export function readFromProc(pid: number): ProcessFacts | undefined {
  const stat = ifVisible(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const command = ifVisible(() => readFileSync(`/proc/${pid}/cmdline`, "utf8"));
  if (stat === undefined || command === undefined) return undefined;
  // The fields after the program's name, which may itself hold blanks and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const boot = ifVisible(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8"));
  const inputOf = (owner: number): string | undefined => ifVisible(() => readlinkSync(`/proc/${owner}/fd/0`));
  const input = inputOf(pid);
  return {
    parent: Number(fields[1]),
    started: `${boot} ${fields[19]}`,
    command: command.replaceAll("\0", " "),
    handsOn: input !== undefined && input === inputOf(process.pid),
  };
}

export function readFromPs(pid: number): ProcessFacts | undefined {
  // Each proxy may have its own environment, and all must read the same time.
  const env = { LC_ALL: "C", TZ: "UTC", PATH: "/bin:/usr/bin" };
  const columns = ["ppid=", "lstart=", "command="].flatMap((column) => ["-o", column]);
  const { status, stdout } = spawnSync("ps", ["-ww", ...columns, "-p", String(pid)], { env, encoding: "utf8" });
  if (status !== 0) return undefined;
  const [parent, ...words] = stdout.trim().split(/\s+/);
  const command = words.slice(5).join(" ");
  const handsOn = command.includes("callgate") && words.includes("mcp");
  return { parent: Number(parent), started: words.slice(0, 5).join(" "), command, handsOn };
}

/** Any other error, such as a permission that Deno lacks, would part this proxy from its siblings, and is thrown. */
function ifVisible<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}
