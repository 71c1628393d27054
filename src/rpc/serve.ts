import type { Readable, Writable } from "node:stream";
import { ErrorCodes } from "vscode-jsonrpc";
import type { Eventual } from "../core/eventual.ts";
import type { JsonReader } from "../core/json/read.ts";
import { BYTES_PER_WEIGHT } from "../core/json/value.ts";
import type { Gate } from "../gate/gate.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Framer, type FrameSink } from "./framer.ts";
import { Output } from "./output.ts";
import { type Reply, writeReply } from "./replies.ts";

/** Input pauses while this many requests, or bytes of memory for them, wait for a store, a look-up or a judge. */
const MOST_WAITING = 10_000;
const MOST_WAITING_BYTES = 32 * 1024 * 1024;
/** It also pauses while this much output is unwritten. The stream's own mark is less than one read's replies. */
const MOST_UNWRITTEN = 512 * 1024;
/** With nobody reading the replies, reports that are on their way still count for this long. */
const LINGER_MS = 2000;

/** Starts reading. A chunk is valid only until `onChunk` returns. */
export type OpenInput = (onChunk: (chunk: Buffer) => void) => Readable;

/** Answers requests until the input ends and every reply is written. */
export function serve(gate: Gate, openInput: OpenInput, output: Writable, log: (line: string) => void): Promise<void> {
  // Once its stdin has been paused, Deno no longer waits for a read that is under way, and would exit when idle.
  const keepAlive = setInterval(() => {}, 3_600_000);
  const served = new Promise<void>((done) =>
    new Connection(new Dispatcher(gate, log), openInput, output, log, done).start(),
  );
  return served.finally(() => clearInterval(keepAlive));
}

/** A reply that is not ready yet keeps its place until the next write. */
interface Slot {
  reply: Reply | undefined;
  overtaken: boolean;
}

class Connection implements FrameSink {
  private readonly input: Readable;
  private readonly framer = new Framer(this);
  /** Replies that are ready, then the ones behind a slot. */
  private readonly ready = new Output();
  private slots: Slot[] = [];
  private waiting = 0;
  private waitingBytes = 0;
  private unwritten = 0;
  private scheduled = false;
  private ended = false;
  private unheard = false;

  constructor(
    private readonly dispatcher: Dispatcher,
    openInput: OpenInput,
    private readonly output: Writable,
    private readonly log: (line: string) => void,
    private readonly done: () => void,
  ) {
    this.input = openInput((chunk) => {
      this.framer.push(chunk);
      if (this.slots.length === 0) this.flush();
      else this.flushSoon();
    });
  }

  start(): void {
    const { input, output } = this;
    input.on("end", () => this.endInput());
    input.on("error", () => this.endInput());
    output.on("error", () => {
      if (this.unheard) return;
      this.unheard = true;
      this.log("nothing reads the replies any more; stopping");
      setTimeout(() => this.endInput(), LINGER_MS);
      this.flush();
    });
  }

  message(reader: JsonReader, start: number, end: number): void {
    const reply = this.dispatcher.message(reader, start, end);
    this.send(reply, end - start + reader.weight * BYTES_PER_WEIGHT);
  }

  skipped(problem: string): void {
    this.send(this.dispatcher.unreadable(ErrorCodes.InvalidRequest, problem, true), 0);
  }

  private endInput(): void {
    if (this.ended) return;
    this.ended = true;
    this.framer.end();
    this.flushSoon();
  }

  private send(reply: Eventual<Reply | undefined>, bytes: number): void {
    if (!(reply instanceof Promise)) {
      if (this.slots.length === 0) this.frame(reply);
      else this.slots.push({ reply, overtaken: false });
      return;
    }
    const slot: Slot = { reply: undefined, overtaken: false };
    this.slots.push(slot);
    this.waiting++;
    this.waitingBytes += bytes;
    reply.then((late) => {
      this.waiting--;
      this.waitingBytes -= bytes;
      if (slot.overtaken) this.frame(late);
      else slot.reply = late;
      this.flushSoon();
    });
  }

  private frame(reply: Reply | undefined): void {
    if (reply === undefined) return;
    const { ready } = this;
    const before = ready.length;
    writeReply(ready, reply);
    const length = ready.length - before;
    if (this.framer.usesHeaders) ready.textBefore(length, `Content-Length: ${length}\r\n\r\n`);
    else ready.byte(0x0a);
  }

  /** After the promises that are about to settle, so that replies keep their order unless one is really slow. */
  private flushSoon(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      this.flush();
    });
  }

  /** Counts for itself, since runtimes differ in what their streams tell of a backlog. */
  private write(bytes: Buffer): void {
    const { length } = bytes;
    this.unwritten += length;
    this.output.write(bytes, () => {
      this.unwritten -= length;
      if (this.unwritten === 0) this.ready.reuse();
      if (this.ended || this.input.isPaused()) this.flushSoon();
    });
  }

  private flush(): void {
    const { input } = this;
    for (const slot of this.slots) {
      this.frame(slot.reply);
      slot.overtaken = true;
    }
    const bytes = this.ready.take();
    if (this.slots.length > 0) this.slots = [];

    if (bytes.length > 0 && !this.unheard) this.write(bytes);
    if (this.ended && this.waiting === 0) {
      if (this.unheard || this.unwritten === 0) this.done();
      return;
    }
    const full = this.unwritten > MOST_UNWRITTEN && !this.unheard;
    if (!full) this.dispatcher.unread = 0;
    if (this.ended || full || this.waiting > MOST_WAITING || this.waitingBytes > MOST_WAITING_BYTES) input.pause();
    else if (input.isPaused()) input.resume();
  }
}
