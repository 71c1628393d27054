import {
  createMessageConnection,
  ErrorCodes,
  type MessageConnection,
  type RequestMessage,
  type ResponseError,
} from "vscode-jsonrpc";
import { METHODS, type MethodName, type ParamsOf, type ResultOf } from "../rpc/methods.ts";
import type { Daemon } from "./daemon.ts";
import { CallgateError } from "./errors.ts";
import { LineReader, LineWriter } from "./lines.ts";

/** `fetch` and `extract` wait for another server, within time limits of the daemon's own. */
const OUTBOUND_EXTRA_MS = 300_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** Marks the replies that this side makes up. The daemon never uses it. */
const TIMED_OUT = ErrorCodes.MessageReadError;

/** Requests and their replies. Once it has ended, every request fails. */
export class Connection {
  private readonly rpc: MessageConnection;
  private readonly reader: LineReader;
  private readonly timers = new Map<RequestMessage["id"], NodeJS.Timeout>();
  private endedBy: string | undefined;

  constructor(
    private readonly daemon: Daemon,
    private readonly timeoutMs: number,
  ) {
    this.reader = new LineReader(daemon.child.stdout, (id) => this.stopTimer(id));
    const writer = new LineWriter(daemon.child.stdin, (request) => this.startTimer(request));
    // With any limit on parallel work, the library hands over a reply at once, not in the next turn of the event loop.
    this.rpc = createMessageConnection(this.reader, writer, undefined, { maxParallelism: 1 });
    this.reader.onError(({ message }) => this.end(`callgate sent a reply that fits no request: ${message}`));
    writer.onError(([{ message }]) => this.end(`a report could not be sent: ${message}`));
    daemon.ended.then((why) => this.end(why));
    this.rpc.listen();
  }

  async request<Name extends MethodName>(name: Name, params: ParamsOf<Name>): Promise<ResultOf<Name>> {
    if (this.endedBy !== undefined) throw new CallgateError(this.endedBy);
    try {
      return await this.rpc.sendRequest(METHODS[name].type.method, params);
    } catch (error) {
      const { code, message } = error as ResponseError;
      if (code === ErrorCodes.PendingResponseRejected) throw new CallgateError(this.endedBy ?? message);
      if (code === ErrorCodes.MessageWriteError) throw new CallgateError(`${name} cannot be sent: ${message}`);
      throw new CallgateError(message, code === TIMED_OUT ? undefined : code);
    }
  }

  /** Requests under way still get their answers. */
  async close(): Promise<void> {
    const wasOpen = this.endedBy === undefined;
    this.endedBy ??= "the client is closed";
    const finished = await this.daemon.stop(Math.min(this.timeoutMs, LONGEST_TIMER_MS));
    if (wasOpen && !finished) throw new CallgateError(await this.daemon.ended);
  }

  private end(why: string): void {
    this.endedBy ??= why;
    for (const id of this.timers.keys()) this.stopTimer(id);
    this.rpc.dispose();
    this.daemon.child.stdin.end();
  }

  /** The request stays on its way. Its id is never used again, so a late reply is dropped. */
  private startTimer({ id, method }: RequestMessage): void {
    const extra = method === "fetch" || method === "extract" ? OUTBOUND_EXTRA_MS : 0;
    const ms = Math.min(this.timeoutMs + extra, LONGEST_TIMER_MS);
    const giveUp = (): void => {
      this.stopTimer(id);
      const message = `callgate did not answer ${method} within ${ms} ms`;
      this.reader.deliver({ jsonrpc: "2.0", id, error: { code: TIMED_OUT, message } });
    };
    this.timers.set(id, setTimeout(giveUp, ms));
  }

  private stopTimer(id: RequestMessage["id"]): void {
    clearTimeout(this.timers.get(id));
    this.timers.delete(id);
  }
}
