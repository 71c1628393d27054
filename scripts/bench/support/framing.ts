export interface Framing {
  join(messages: readonly string[]): Buffer;
  split(text: string): string[];
  /** Where the message that starts at `start` ends, or 0 if it is not all there. It does not end before `fresh`. */
  end(bytes: Buffer, start: number, fresh: number): number;
}

const NEWLINE = 10;
const HEADER = "Content-Length: ";

export const LINES: Framing = {
  join: (messages) => Buffer.from(`${messages.join("\n")}\n`),
  split: (text) => text.split("\n").slice(0, -1),
  end: (bytes, _start, fresh) => bytes.indexOf(NEWLINE, fresh) + 1,
};

export const HEADERS: Framing = {
  join: (messages) =>
    Buffer.from(messages.map((text) => `${HEADER}${Buffer.byteLength(text)}\r\n\r\n${text}`).join("")),
  split: (text) => text.split(/Content-Length: \d+\r\n\r\n/).slice(1),
  end(bytes, start) {
    const newline = bytes.indexOf(NEWLINE, start);
    if (newline < 0) return 0;
    const end = newline + "\n\r\n".length + Number(bytes.toString("latin1", start + HEADER.length, newline));
    return end <= bytes.length ? end : 0;
  },
};
