import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Decision } from "../core/decision.ts";
import { andThen, type Eventual, orElse } from "../core/eventual.ts";
import { sha256 } from "../core/hash.ts";
import type { Observation } from "../core/session/observe.ts";
import { RequestError, UnknownSession } from "../gate/errors.ts";
import type { Gate, RouteParams } from "../gate/gate.ts";
import { findClient, readFromProc, readFromPs } from "./client-process.ts";

/** The session of every client that cannot be told from another. */
export const SHARED_SESSION = "mcp-shared";
const OF_A_PROCESS = /^mcp-(\d+)-[0-9a-f]{16}$/;
const MARK_OUTLIVES_CLIENT_MS = 7 * 24 * 3600 * 1000;

/** The name that every proxy of one client arrives at. */
export function sessionOfClient(): string {
  const client = findClient(process.ppid, process.platform === "linux" ? readFromProc : readFromPs);
  return client ? `mcp-${client.pid}-${sha256(client.started).slice(0, 16)}` : SHARED_SESSION;
}

/**
 * A named session that several proxies share. A store forgets an idle session while its client may still remember the
 * conversation, so a mark outside the store says that the name has been used, and it then opens only as tainted.
 */
export class ClientSession {
  private readonly marks: string;
  private readonly mark: string;

  /** `home` is a local state folder, and `state` the store's location if that is elsewhere. */
  constructor(
    readonly gate: Gate,
    readonly name: string,
    { home, state }: { home: string; state?: string },
  ) {
    this.marks = join(home, "clients");
    const pid = OF_A_PROCESS.exec(name)?.[1] ?? "named";
    this.mark = join(this.marks, `${pid}-${sha256(JSON.stringify([state, name])).slice(0, 32)}`);
  }

  /** The mark is made after the session, so that a sibling starting now never takes the session for lost. */
  async open(): Promise<void> {
    try {
      await this.gate.openSession({ session: this.name, resume: existsSync(this.mark) });
    } catch (error) {
      // A sibling opened it first.
      if (!(error instanceof RequestError)) throw error;
    }
    mkdirSync(this.marks, { recursive: true, mode: 0o700 });
    writeFileSync(this.mark, "", { mode: 0o600 });
    this.dropOldMarks();
  }

  /** Lets the name start clean once more. */
  async forget(): Promise<void> {
    await this.gate.openSession({ session: this.name, resume: true });
    await this.gate.closeSession({ session: this.name });
    rmSync(this.mark, { force: true });
  }

  route(params: RouteParams): Eventual<Decision> {
    return this.resuming(() => this.gate.route({ ...params, session: this.name }));
  }

  observe(observation: Observation): Eventual<unknown> {
    return this.resuming(() => this.gate.observe({ ...observation, session: this.name, onlyIfNew: true }));
  }

  private resuming<T>(work: () => Eventual<T>): Eventual<T> {
    return orElse(work, (error) => {
      if (!(error instanceof UnknownSession)) throw error;
      return andThen(this.gate.openSession({ session: this.name, resume: true }), work);
    });
  }

  private dropOldMarks(): void {
    for (const name of readdirSync(this.marks)) {
      const path = join(this.marks, name);
      const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
      if (age > MARK_OUTLIVES_CLIENT_MS && hasEnded(Number.parseInt(name, 10))) rmSync(path, { force: true });
    }
  }
}

function hasEnded(pid: number): boolean {
  try {
    // Signal 0 only asks whether the process exists.
    return pid > 0 && !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
