import type { Readable, Writable } from "node:stream";
import { ErrorCodes } from "vscode-jsonrpc";
import type { Eventual } from "../core/eventual.ts";
import type { Json, JsonObject } from "../core/json/value.ts";
import { writeJson } from "../core/json/write.ts";
import { randomId } from "../gate/ids.ts";
import { type Answer, answerIn, failure, type Id, type Message } from "./message.ts";
import { MessageReader } from "./reader.ts";

/** Input pauses while this much of it waits to be handled. A message counts as at least a kilobyte. */
const MOST_WAITING_BYTES = 32 * 1024 * 1024;
const SMALLEST_BYTES = 1024;
const NEWLINE = Buffer.from("\n");
const GONE = failure(ErrorCodes.InternalError, "the connection closed before an answer came");
const WITHDRAWN = failure(ErrorCodes.InternalError, "no answer came in time");

/** One end of a conversation: the client or the server. */
export class Peer {
  /** Never shown to the other end, which therefore can neither forge nor collide with these ids. */
  private readonly idPrefix = `callgate-${randomId()}-`;
  private asked = 0;
  private readonly awaited = new Map<string, (answer: Answer) => void>();
  private waitingBytes = 0;
  private ended = false;
  private written: Promise<void> | undefined;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {
    // The end of the input tells that a peer has gone.
    output.on("error", () => {});
  }

  /** Hands on all but the answers to `request`. Resolves at the end of the input. */
  listen(handle: (messages: Message[], isBatch: boolean) => Eventual<unknown>): Promise<void> {
    const reader = new MessageReader((received, size) => {
      const others = (Array.isArray(received) ? received : [received]).filter((message) => !this.takeAnswer(message));
      const work = others.length > 0 && handle(others, Array.isArray(received));
      if (work instanceof Promise) this.throttle(work, Math.max(size, SMALLEST_BYTES));
    });
    this.input.on("data", (chunk: Buffer) => reader.push(chunk));
    return new Promise((resolve) => {
      const end = (): void => {
        reader.end();
        this.ended = true;
        for (const settle of this.awaited.values()) settle(GONE);
        resolve();
      };
      this.input.once("end", end).once("close", end).once("error", end);
    });
  }

  /** Writes one line. Returns a promise while the peer is behind in reading. */
  send(message: Json | Buffer): Eventual<void> {
    const line = Buffer.isBuffer(message) ? Buffer.concat([message, NEWLINE]) : `${oneLine(message)}\n`;
    this.written = new Promise((resolve) => this.output.write(line, () => resolve()));
    return this.output.writableLength > this.output.writableHighWaterMark ? this.written : undefined;
  }

  answer(id: Id | null, answer: Answer): Eventual<void> {
    return this.send({ jsonrpc: "2.0", id, ...answer });
  }

  notify(method: string, params?: JsonObject): Eventual<void> {
    return this.send({ jsonrpc: "2.0", method, ...(params && { params }) });
  }

  /** A request of callgate's own. Never rejects: a failure is an error answer. */
  request(method: string, params: JsonObject, signal: AbortSignal): Promise<Answer> {
    if (this.ended) return Promise.resolve(GONE);
    if (signal.aborted) return Promise.resolve(WITHDRAWN);
    const id = this.idPrefix + ++this.asked;
    return new Promise((resolve) => {
      const settle = (answer: Answer): void => {
        this.awaited.delete(id);
        signal.removeEventListener("abort", withdraw);
        resolve(answer);
      };
      const withdraw = (): void => {
        this.notify("notifications/cancelled", { requestId: id });
        settle(WITHDRAWN);
      };
      signal.addEventListener("abort", withdraw);
      this.awaited.set(id, settle);
      this.send({ jsonrpc: "2.0", id, method, params });
    });
  }

  /** Resolves once all that was sent is out. */
  async flush(): Promise<void> {
    await this.written;
  }

  private takeAnswer(message: Message): boolean {
    const { id, problem } = message;
    if (isRequest(message) || typeof id !== "string" || !id.startsWith(this.idPrefix)) return false;
    this.awaited.get(id)?.(problem === undefined ? answerIn(message) : unreadable(problem));
    return true;
  }

  private throttle(work: Promise<unknown>, size: number): void {
    this.waitingBytes += size;
    if (this.waitingBytes > MOST_WAITING_BYTES) this.input.pause();
    work.finally(() => {
      this.waitingBytes -= size;
      if (this.waitingBytes <= MOST_WAITING_BYTES) this.input.resume();
    });
  }
}

/** Also true of a notification, and of a broken message that does not look like an answer. */
export function isRequest({ body }: Message): boolean {
  return "method" in body || !("result" in body || "error" in body);
}

export function unreadable(problem: string): Answer {
  return failure(
    ErrorCodes.InternalError,
    `the request may have been carried out, but its answer was dropped: ${problem}`,
  );
}

/** JSON lets these three stand in a string, and some readers end a line at them. */
function oneLine(message: Json): string {
  const escaped = (mark: string): string => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return writeJson(message).replace(/[\u0085\u2028\u2029]/g, escaped);
}
