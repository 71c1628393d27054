import { Script } from "node:vm";

const SLOT = "callgate.step";
const RUN_SLOT = new Script(`globalThis["${SLOT}"]()`);

const late = (): Error => new Error("no answer was reached in time; the state or the input may be stalled");

/** A time by which the hook must have answered, because a host that gives up on a hook lets the call through. */
export class Deadline {
  /** Counted from the start of the process. */
  constructor(private readonly atMs: number) {}

  /** Runs a step, and fails at the deadline whether the step is waiting or computing. */
  async run<T>(step: () => T | Promise<T>): Promise<T> {
    const timeout = this.left();
    if (timeout <= 0) throw late();
    let started: T | Promise<T>;
    try {
      // No timer fires during a long computation. The engine's own watchdog does, but only for a script.
      Reflect.set(globalThis, SLOT, step);
      started = RUN_SLOT.runInThisContext({ timeout, displayErrors: false });
    } catch (error) {
      throw this.left() <= 1 ? late() : error;
    }
    return started instanceof Promise ? this.wait(started) : started;
  }

  /** For a step that computes nothing before it waits. It spares the watchdog, which is a thread for each step. */
  wait<T>(started: Promise<T>): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const expiry = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(late()), Math.max(0, this.left()));
    });
    return Promise.race([started, expiry]).finally(() => clearTimeout(timer));
  }

  private left(): number {
    return Math.ceil(this.atMs - process.uptime() * 1000);
  }
}
