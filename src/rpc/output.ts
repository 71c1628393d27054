import { plainBytesIn } from "../core/json/plain.ts";

const BLOCK_BYTES = 256 * 1024;
/** A longer string is left to `JSON.stringify`, and is measured before room is made for it. */
const SHORT_TEXT = 4096;
const MOST_BYTES_A_CHARACTER = 3;

const NEWLINE = 0x0a;
const QUOTE = 0x22;
const ZERO = 0x30;
const BACKSLASH = 0x5c;

/** Gathers what is to be written as bytes. Joining and then encoding strings would take a sixth of the daemon's time. */
export class Output {
  private block = Buffer.alloc(0);
  private view = new DataView(this.block.buffer);
  /** The bytes before `start` have been taken, and may still be on their way. */
  private start = 0;
  private end = 0;

  get length(): number {
    return this.end - this.start;
  }

  /** Returns all that was added since the last time. */
  take(): Buffer {
    const taken = this.block.subarray(this.start, this.end);
    this.start = this.end;
    if (this.block.length > BLOCK_BYTES) this.moveTo(BLOCK_BYTES);
    return taken;
  }

  /** To be called when nothing that was taken is in use any more. */
  reuse(): void {
    if (this.length === 0) this.start = this.end = 0;
  }

  byte(byte: number): void {
    this.makeRoom(1);
    this.block[this.end++] = byte;
  }

  bytes(bytes: Uint8Array): void {
    this.makeRoom(bytes.length);
    this.block.set(bytes, this.end);
    this.end += bytes.length;
  }

  text(text: string): void {
    this.makeRoom(text.length > SHORT_TEXT ? Buffer.byteLength(text) : text.length * MOST_BYTES_A_CHARACTER);
    this.end += this.block.write(text, this.end);
  }

  /** Puts text in front of the last `count` bytes. */
  textBefore(count: number, text: string): void {
    const length = Buffer.byteLength(text);
    this.makeRoom(length);
    this.block.copyWithin(this.end - count + length, this.end - count, this.end);
    this.block.write(text, this.end - count);
    this.end += length;
  }

  /** For a whole number from 0 to 2^31 - 1. */
  digits(number: number): void {
    let count = 1;
    for (let rest = number; rest >= 10; rest = (rest / 10) | 0) count++;
    this.makeRoom(count);
    this.end += count;
    for (let at = 1, rest = number; at <= count; at++, rest = (rest / 10) | 0) {
      this.block[this.end - at] = ZERO + (rest % 10);
    }
  }

  /** A string as JSON. */
  quoted(text: string): void {
    if (text.length > SHORT_TEXT || !this.quotedInPlace(text)) this.text(JSON.stringify(text));
  }

  /** Encodes the text further on, and copies it back with its escapes. Gives up at any control but a line break. */
  private quotedInPlace(text: string): boolean {
    const roomForEscapes = text.length + 8;
    this.makeRoom(roomForEscapes + text.length * MOST_BYTES_A_CHARACTER + 4);
    const { block, view } = this;
    let from = this.end + roomForEscapes;
    const last = from + block.write(text, from);
    // A control, which ends the last run of plain bytes.
    block[last] = 0;
    let to = this.end;
    block[to++] = QUOTE;
    for (;;) {
      const word = view.getInt32(from, true);
      const plain = plainBytesIn(word);
      view.setInt32(to, word, true);
      from += plain;
      to += plain;
      if (plain === 4) continue;
      if (from === last) break;
      const byte = block[from++] as number;
      if (byte < 0x20 && byte !== NEWLINE) return false;
      if (byte < 0x80) block[to++] = BACKSLASH;
      block[to++] = byte === NEWLINE ? 0x6e : byte;
    }
    block[to++] = QUOTE;
    this.end = to;
    return true;
  }

  private makeRoom(bytes: number): void {
    if (this.end + bytes > this.block.length) this.moveTo(Math.max(BLOCK_BYTES, 2 * this.length + bytes));
  }

  private moveTo(size: number): void {
    const block = Buffer.allocUnsafeSlow(size);
    this.end = this.block.copy(block, 0, this.start, this.end);
    this.start = 0;
    this.block = block;
    this.view = new DataView(block.buffer);
  }
}
