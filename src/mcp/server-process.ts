import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { sha256 } from "../core/hash.ts";
import { visible } from "../core/text.ts";

export type ServerProcess = ChildProcessByStdio<Writable, Readable, null>;

/** The same after a restart. One command is often two servers, with a database or an account set in the environment. */
export function identityOf(command: readonly string[]): string {
  return sha256(JSON.stringify([command, process.cwd(), Object.entries(process.env).sort()])).slice(0, 32);
}

/** Starts a stdio server. It writes to callgate's own stderr. */
export async function startServer([program = "", ...args]: readonly string[]): Promise<ServerProcess> {
  try {
    const server = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"], windowsHide: true });
    await once(server, "spawn");
    return server;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "no such program; give its full path, and each argument as a word" : message;
    throw new Error(`cannot start the server \`${visible(program)}\`: ${cause}`);
  }
}
