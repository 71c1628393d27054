import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, readSync, write, writeSync } from "node:fs";
import { join } from "node:path";
import { type Framing, LINES } from "./framing.ts";
import { CHILD_ENV, type Command, newFolder } from "./programs.ts";

interface ServerOptions {
  readonly framing?: Framing;
}

/** Shared by all servers, and touched in advance, so that no page of it is first mapped while a clock runs. */
let received = Buffer.alloc(0);
const RECEIVED_BYTES = 128 * 1024 * 1024;

/**
 * A program that answers on stdio. It is driven with blocking calls on plain pipes, because an event loop in the
 * driver would cost as much as the decision that is being timed.
 */
export class Server {
  private readonly child: ChildProcess;
  private readonly input: number;
  private readonly output: number;
  private readonly errorFile: string;
  private readonly startedAt: number;
  readonly framing: Framing;

  constructor(
    private readonly command: Command,
    { framing = LINES }: ServerOptions,
  ) {
    if (received.length === 0) received = Buffer.alloc(RECEIVED_BYTES, 1);
    const cwd = newFolder();
    const [stdin, input] = pipe(join(cwd, "stdin"));
    const [output, stdout] = pipe(join(cwd, "stdout"));
    this.errorFile = join(cwd, "stderr");
    const stdio = [stdin, stdout, openSync(this.errorFile, "w")];
    this.child = spawn(command[0], command.slice(1), { cwd, stdio, env: CHILD_ENV });
    // `spawn` returns at the exec. The fork before it takes longer the larger the driver is, so it is left out.
    this.startedAt = performance.now();
    for (const descriptor of stdio) closeSync(descriptor);
    this.input = input;
    this.output = output;
    this.framing = framing;
  }

  get pid(): number {
    return this.child.pid as number;
  }

  get ageMs(): number {
    return performance.now() - this.startedAt;
  }

  /** Resident memory now, or at its highest so far. */
  megabytes(which: "now" | "peak"): number {
    const field = which === "now" ? /VmRSS:\s*(\d+)/ : /VmHWM:\s*(\d+)/;
    return (Number(field.exec(readFileSync(`/proc/${this.pid}/status`, "utf8"))?.[1]) * 1024) / 1e6;
  }

  /** Sends a message that gets no reply. */
  notify(message: Buffer): void {
    writeSync(this.input, message);
  }

  /** Sends one message and waits for its reply. */
  exchange(message: Buffer): { ms: number; reply: string } {
    const start = performance.now();
    writeSync(this.input, message);
    const length = this.read(1);
    const ms = performance.now() - start;
    return { ms, reply: this.decode(length)[0] as string };
  }

  /** Sends everything at once, and times it up to the last reply. */
  pipeline(messages: Buffer, count: number): { ms: number; replies: string[] } {
    const start = performance.now();
    // Blocks on a thread of the pool while this one reads. If it fails, the server has gone, which the read reports.
    write(this.input, messages, () => {});
    const length = this.read(count);
    const ms = performance.now() - start;
    return { ms, replies: this.decode(length) };
  }

  async stop(): Promise<void> {
    closeSync(this.input);
    closeSync(this.output);
    if (this.child.kill("SIGKILL")) await once(this.child, "exit");
  }

  private read(count: number): number {
    let length = 0;
    for (let seen = 0, next = 0; seen < count;) {
      if (length === received.length) throw new Error("the replies do not fit the driver's buffer");
      const bytes = readSync(this.output, received, length, received.length - length, null);
      if (bytes === 0) {
        throw new Error(`${this.command.join(" ")} ended early: ${readFileSync(this.errorFile, "utf8").slice(-2000)}`);
      }
      length += bytes;
      // Only what is new can end a reply. Searching a long one from its start each time would be quadratic.
      const arrived = received.subarray(0, length);
      for (let end = this.framing.end(arrived, next, length - bytes); end > 0; seen++) {
        next = end;
        end = this.framing.end(arrived, next, next);
      }
    }
    return length;
  }

  private decode(length: number): string[] {
    return this.framing.split(received.toString("utf8", 0, length));
  }
}

/** Runs a server for as long as `use` takes. */
export async function withServer<Result>(
  command: Command,
  use: (server: Server) => Result | Promise<Result>,
  options: ServerOptions = {},
): Promise<Result> {
  const server = new Server(command, options);
  try {
    return await use(server);
  } finally {
    await server.stop();
  }
}

/** Runs a server for each subject, all for as long as `use` takes. */
export async function withServers<Subject extends { readonly command: Command }, Result>(
  subjects: readonly Subject[],
  use: (running: (Subject & { server: Server })[]) => Result | Promise<Result>,
): Promise<Result> {
  const running = subjects.map((subject) => ({ ...subject, server: new Server(subject.command, {}) }));
  try {
    return await use(running);
  } finally {
    for (const { server } of running) await server.stop();
  }
}

/** The two ends of a blocking pipe, which Node makes in no other way. */
function pipe(path: string): [reading: number, writing: number] {
  execFileSync("mkfifo", [path]);
  // Opening one end waits for the other, unless the pipe is already held open for both.
  const both = openSync(path, "r+");
  const ends: [number, number] = [openSync(path, "r"), openSync(path, "w")];
  closeSync(both);
  return ends;
}
