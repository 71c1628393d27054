import type { Readable, Writable } from "node:stream";
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  Disposable,
  type MessageWriter,
  type NotificationMessage,
  type RequestMessage,
  type ResponseMessage,
} from "vscode-jsonrpc";
import { LIMITS } from "../core/limits.ts";

// One message to a line. The library's own streams add headers and several turns of the event loop to each message.

export class LineReader extends AbstractMessageReader {
  /** Hands a reply to the connection. */
  deliver: (reply: ResponseMessage) => void = () => {};

  constructor(
    private readonly input: Readable,
    private readonly onReply: (id: number) => void,
  ) {
    super();
  }

  listen(callback: DataCallback): Disposable {
    this.deliver = callback;
    let held = "";
    this.input.setEncoding("utf8").on("data", (chunk: string) => {
      let start = 0;
      for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
        this.read(held + chunk.slice(start, end));
        held = "";
        start = end + 1;
      }
      held += chunk.slice(start);
    });
    return Disposable.create(() => {});
  }

  private read(line: string): void {
    try {
      const reply: ResponseMessage = JSON.parse(line);
      const isAnswer = reply.result !== undefined || reply.error !== undefined;
      if (typeof reply.id !== "number" || !isAnswer) throw new Error(reply.error?.message ?? "it is no reply");
      this.onReply(reply.id);
      this.deliver(reply);
    } catch (error) {
      this.fireError(error);
    }
  }
}

export class LineWriter extends AbstractMessageWriter implements MessageWriter {
  constructor(
    private readonly output: Writable,
    private readonly onRequest: (request: RequestMessage) => void,
  ) {
    super();
  }

  /** Queues the line before it returns, so requests keep their order, and no time-out can hold back a report. */
  async write(request: RequestMessage): Promise<void> {
    try {
      this.output.write(lineOf(request));
    } catch (error) {
      const { jsonrpc, method, params } = request;
      // Nothing can be fenced, but the host has met untrusted content all the same.
      if (method === "fence") this.reportWithoutContent({ jsonrpc, method: "markTainted", params });
      if (method !== "observe" && method !== "markTainted") throw error;
      this.reportWithoutContent(request);
    }
    this.onRequest(request);
  }

  end(): void {}

  /** A report taints by where its content came from. Without the content it taints as much, and vouches for nothing. */
  private reportWithoutContent(report: NotificationMessage): void {
    try {
      this.output.write(lineOf({ ...report, params: { ...report.params, content: null } }));
    } catch (error) {
      this.fireError(error);
      throw error;
    }
  }
}

/** The daemon's refusal of a line that is too long carries no id, so such a line is never sent. */
function lineOf(message: NotificationMessage): string {
  const line = JSON.stringify(message);
  const mayBeTooLong = line.length * 3 > LIMITS.messageBytes;
  if (mayBeTooLong && Buffer.byteLength(line) > LIMITS.messageBytes) {
    throw new Error(`it is larger than the limit of ${LIMITS.messageBytes / 1024 / 1024} MiB`);
  }
  return `${line}\n`;
}
