import { JsonReader } from "../core/json/read.ts";
import { LIMITS } from "../core/limits.ts";

export interface FrameSink {
  /** One message, between two offsets of the reader's bytes. */
  message(reader: JsonReader, start: number, end: number): void;
  /** Input that cannot be delivered, such as a message past the size limit. It is skipped. */
  skipped(problem: string): void;
}

const NEWLINE = 0x0a;
/** A part costs over a hundred bytes however short it is, so this many are joined into one. */
const MOST_LOOSE_PARTS = 1024;
const BYTE_ORDER_MARK = "\xef\xbb\xbf";
const TOO_LARGE = `a message is larger than the limit of ${LIMITS.messageBytes / 1024 / 1024} MiB`;
const HEADER = /^[\w-]+:/;
/** Also at the end of a line, where it lands when the last length was too short. */
const CONTENT_LENGTH = /content-length:[ \t]*(\d{1,15})[ \t]*\r?$/i;

/** Cuts a byte stream into messages: one to a line, or each after a `Content-Length` header, as the first line settles. */
export class Framer {
  /** Undefined until the first line is whole. */
  usesHeaders: boolean | undefined;
  /** The start of an unfinished line or body. */
  private held: Buffer[] = [];
  private heldBytes = 0;
  private looseParts = 0;
  private skipping = false;
  /** Header state: whether a block has begun, the length that it gave, and then the bytes of body still to come. */
  private inHeaders = false;
  private length: number | undefined;
  private bodyLeft = 0;

  constructor(
    private readonly sink: FrameSink,
    framing?: "lines",
  ) {
    if (framing) this.usesHeaders = false;
  }

  /** Keeps no part of the chunk, so its memory may be used again. */
  push(chunk: Buffer): void {
    let reader: JsonReader | undefined;
    for (let at = 0; at < chunk.length;) {
      const isBody = this.bodyLeft > 0;
      const end = isBody ? at + this.bodyLeft : chunk.indexOf(NEWLINE, at);
      if (end < 0 || end > chunk.length) {
        if (isBody) this.bodyLeft -= chunk.length - at;
        this.hold(chunk.subarray(at));
        return;
      }
      this.bodyLeft = 0;
      if (this.heldBytes > 0 || this.skipping || end - at > LIMITS.messageBytes) {
        this.hold(chunk.subarray(at, end));
        this.release(isBody);
      } else {
        reader ??= new JsonReader(chunk);
        this.deliver(isBody, reader, at, end);
      }
      at = isBody ? end : end + 1;
    }
  }

  /** A last line needs no line break. */
  end(): void {
    const isCut = this.bodyLeft > 0 && !this.skipping;
    if (isCut) this.sink.skipped("the input ends inside a message");
    else this.release(false);
  }

  private hold(part: Buffer): void {
    if (this.skipping) return;
    this.held.push(Buffer.from(part));
    this.heldBytes += part.length;
    this.looseParts = this.held.length === 1 ? 1 : (this.looseParts + 1) % MOST_LOOSE_PARTS;
    if (this.looseParts === 0) this.held.push(Buffer.concat(this.held.splice(-MOST_LOOSE_PARTS)));
    // One byte more, for the carriage return of a line that is just at the limit.
    if (this.heldBytes > LIMITS.messageBytes + (part.at(-1) === 0x0d || part.length === 0 ? 1 : 0)) this.skip();
  }

  private skip(): void {
    this.held = [];
    this.heldBytes = 0;
    this.skipping = true;
    this.sink.skipped(TOO_LARGE);
  }

  private release(isBody: boolean): void {
    const bytes = Buffer.concat(this.held);
    this.held = [];
    this.heldBytes = 0;
    if (this.skipping) this.skipping = false;
    else this.deliver(isBody, new JsonReader(bytes), 0, bytes.length);
  }

  private deliver(isBody: boolean, reader: JsonReader, start: number, end: number): void {
    if (isBody || (this.usesHeaders === false && reader.bytes[start] === 0x7b && start < end)) {
      this.sink.message(reader, start, end);
      return;
    }
    const raw = reader.bytes.toString("latin1", start, end);
    const skip = raw.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
    const line = raw.slice(skip);
    if (/^[ \t\r]*$/.test(line)) {
      if (this.inHeaders) this.startBody(reader);
      return;
    }
    this.usesHeaders ??= /^content-/i.test(line);
    const length = this.usesHeaders ? CONTENT_LENGTH.exec(line) : null;
    const isHeader = this.usesHeaders && HEADER.test(line) && !line.includes("{");
    if (!isHeader && this.usesHeaders)
      this.sink.skipped("expected a Content-Length header, as the stream began with one");
    else if (!isHeader) this.sink.message(reader, start + skip, end);
    this.inHeaders ||= isHeader || length !== null;
    if (length) this.length = this.length === undefined ? Number(length[1]) : Number.NaN;
  }

  private startBody(reader: JsonReader): void {
    const { length = Number.NaN } = this;
    this.inHeaders = false;
    this.length = undefined;
    if (Number.isNaN(length)) this.sink.skipped("a message needs exactly one Content-Length header, with a number");
    else if (length === 0) this.sink.message(reader, 0, 0);
    else this.bodyLeft = length;
    if (length > LIMITS.messageBytes) this.skip();
  }
}
