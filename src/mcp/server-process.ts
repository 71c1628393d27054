import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { visible } from "../core/text.ts";

export type ServerProcess = ChildProcessByStdio<Writable, Readable, null>;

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
