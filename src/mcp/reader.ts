import { JsonError, type JsonReader, parseJson } from "../core/json/read.ts";
import { newObject } from "../core/json/value.ts";
import { LIMITS } from "../core/limits.ts";
import { Framer, type FrameSink } from "../rpc/framer.ts";
import { type Id, type Message, readMessage } from "./message.ts";

const NEWLINE = 0x0a;
const RETURN = 0x0d;
/** What some readers take for the end of a line, and JSON lets stand in a message. One character to a byte. */
const LINE_BREAKS = ["\r", "\u0085", "\u2028", "\u2029"].map((text) => Buffer.from(text).toString("latin1"));

const NOTHING: Buffer = Buffer.alloc(0);
const EDGE_BYTES = 256;
const ID = String.raw`"id": ?(-?(?:0|[1-9]\d{0,30})|"[ !#-[\]-~]{0,128}")`;
const VERSION = String.raw`"jsonrpc": ?"2\.0"`;
const ID_FIRST = new RegExp(String.raw`^\{(?:(?:${VERSION}|"method": ?"[\w/]{1,64}"), ?){0,2}${ID},`);
const ID_LAST = new RegExp(String.raw`[, ]${ID}(?:, ?${VERSION})?\}\r?\n?$`);
const KIND = /"(method|params|result|error)": ?/;

/** Turns a stream's bytes into messages and batches. A line that cannot be read becomes a message with a `problem`. */
export class MessageReader implements FrameSink {
  private readonly framer = new Framer(this, "lines");
  /** The two ends of the current line. They are all that is kept of one past the size limit. */
  private head: Buffer = NOTHING;
  private tail: Buffer = this.head;
  private problem: string | undefined;

  constructor(private readonly deliver: (received: Message | Message[], size: number) => void) {}

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, at) + 1 || chunk.length;
      const part = chunk.subarray(at, end);
      if (this.head.length === 0) this.head = this.tail = part;
      else {
        if (this.head.length < EDGE_BYTES) this.head = Buffer.concat([this.head, part.subarray(0, EDGE_BYTES)]);
        this.tail = Buffer.concat([this.tail.subarray(-EDGE_BYTES), part.subarray(-EDGE_BYTES)]);
      }
      this.framer.push(part);
      if (part.at(-1) === NEWLINE) this.endLine();
      at = end;
    }
  }

  end(): void {
    this.framer.end();
    this.endLine();
  }

  message(reader: JsonReader, start: number, end: number): void {
    let value: ReturnType<JsonReader["read"]>;
    try {
      value = reader.read(start, end);
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      this.problem = `it is not valid JSON: ${error.message}`;
      return;
    }
    const bytes = reader.bytes.subarray(start, reader.bytes[end - 1] === RETURN ? end - 1 : end);
    if (!Array.isArray(value)) {
      // Deno searches a string far faster than a buffer.
      const text = bytes.toString("latin1");
      const isOneLine = !LINE_BREAKS.some((mark) => text.includes(mark));
      this.deliver(readMessage(value, reader.flawed, isOneLine ? bytes : undefined), bytes.length);
    } else if (value.length === 0 || value.length > LIMITS.batch) {
      this.problem = `a batch must hold 1 to ${LIMITS.batch} messages`;
    } else {
      const batch = value.map((member) => readMessage(member, reader.flawed));
      this.deliver(batch, bytes.length);
    }
  }

  skipped(problem: string): void {
    this.problem = problem;
  }

  private endLine(): void {
    const { problem, head, tail } = this;
    this.problem = undefined;
    this.head = this.tail = NOTHING;
    if (problem === undefined) return;
    this.deliver(
      guessFromEdges(head.toString("utf8", 0, EDGE_BYTES), tail.subarray(-EDGE_BYTES).toString(), problem),
      0,
    );
  }
}

/** Only decides who is told of the failure, so that nobody waits for ever. The line itself goes nowhere. */
function guessFromEdges(head: string, tail: string, problem: string): Message {
  const text = (ID_FIRST.exec(head) ?? ID_LAST.exec(tail))?.[1];
  const kind = KIND.exec(head)?.[1];
  const body = newObject();
  if (kind !== undefined) body[kind] = null;
  if ((head + tail).includes('"jsonrpc"')) body.jsonrpc = "2.0";
  const id = text === undefined ? undefined : (parseJson(text) as Id);
  return { id, method: undefined, params: newObject(), body, problem };
}
