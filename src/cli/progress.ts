const EVERY_MS = 250;
const CLEAR_LINE = "\r\x1b[K";

/** A line on stderr that says how far long work has come. Quick work shows none, and neither does a pipe. */
export class Progress {
  private due = Date.now() + EVERY_MS;
  private shown = false;

  constructor(private readonly stream: { isTTY?: boolean; write(text: string): unknown } = process.stderr) {}

  show(doing: string, done: number, total: number): void {
    if (!this.stream.isTTY || Date.now() < this.due) return;
    this.due = Date.now() + EVERY_MS;
    this.shown = true;
    this.stream.write(`${CLEAR_LINE}${doing}: ${Math.floor((100 * done) / total)}%`);
  }

  clear(): void {
    if (this.shown) this.stream.write(CLEAR_LINE);
  }
}
