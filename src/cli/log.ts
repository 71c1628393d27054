import type { Call } from "../core/call.ts";
import { type Decision, verdictOf } from "../core/decision.ts";
import { plainName, visible } from "../core/text.ts";

const MOST_UNWRITTEN_BYTES = 64 * 1024;
const GRACE_MS = 200;

/** Lines for stderr. Nobody may be reading it, so lines that do not fit are dropped and counted, never waited for. */
export class Log {
  private unwritten = "";
  private dropped = 0;
  private writing: Promise<void> | undefined;

  readonly line = (text: string): void => {
    if (this.unwritten.length > MOST_UNWRITTEN_BYTES) this.dropped++;
    else this.unwritten += `callgate: ${text}\n`;
    this.writing ??= this.write();
  };

  readonly refusal = (decision: Decision, call: Call | undefined, session: string | undefined): void => {
    const verdict = decision.wouldBe ? `would ${decision.wouldBe}` : verdictOf(decision);
    const where = session === undefined ? "" : ` in session ${plainName(session)}`;
    this.line(
      `${verdict} ${call ? plainName(call.name) : "a call"}${where} [${decision.rule}]: ${visible(decision.reason)}`,
    );
  };

  /** Gives what is left a moment to get out. */
  async close(): Promise<void> {
    if (this.writing) await Promise.race([this.writing, new Promise((resolve) => setTimeout(resolve, GRACE_MS))]);
  }

  private async write(): Promise<void> {
    // Lets the lines of one read gather into one write.
    await undefined;
    while (this.unwritten !== "") {
      const text =
        this.unwritten + (this.dropped > 0 ? `callgate: stderr was full; ${this.dropped} lines dropped\n` : "");
      this.unwritten = "";
      this.dropped = 0;
      await writeStderr(text);
    }
    this.writing = undefined;
  }
}

declare const Deno: { stderr: { writable: WritableStream<Uint8Array> } } | undefined;
let denoStderr: WritableStreamDefaultWriter<Uint8Array> | undefined;

/** Never blocks and never fails. On Deno `process.stderr` is synchronous, and would stop the daemon when it is full. */
function writeStderr(text: string): Promise<unknown> {
  if (typeof Deno === "undefined") {
    if (process.stderr.listenerCount("error") === 0) process.stderr.on("error", () => {});
    return new Promise((resolve) => process.stderr.write(text, resolve));
  }
  denoStderr ??= Deno.stderr.writable.getWriter();
  return denoStderr.write(Buffer.from(text)).catch(() => {});
}
