import type { Eventual } from "../core/eventual.ts";

/** Keeps each session's work in the order that it arrived, while a slow session holds up no other. */
export class Lanes {
  private readonly busy = new Map<string, Promise<void>>();

  /** Runs `work` after all earlier work on the key, and on `other` if given: at once, when there is none. */
  run<T>(key: string, work: () => Eventual<T>, other?: string): Eventual<T> {
    const waits = this.busy.size > 0 && (this.busy.has(key) || (other !== undefined && this.busy.has(other)));
    const result = waits ? Promise.all([this.busy.get(key), this.busy.get(other ?? key)]).then(work) : work();
    if (result instanceof Promise) for (const lane of new Set([key, other ?? key])) this.occupy(lane, result);
    return result;
  }

  async idle(): Promise<void> {
    while (this.busy.size > 0) await Promise.all(this.busy.values());
  }

  private occupy(key: string, work: Promise<unknown>): void {
    const release = (): void => {
      if (this.busy.get(key) === done) this.busy.delete(key);
    };
    const done = work.then(release, release);
    this.busy.set(key, done);
  }
}
