import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "./context.ts";
import { Peer } from "./peer.ts";
import { Relay } from "./relay.ts";
import { startServer } from "./server-process.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2"] as const;
const POLL_MS = 500;
/** A process that the server left behind can keep its stdout open for ever. */
const LAST_WORDS_MS = 1000;

/** Runs a server behind the gate, on this process's stdio. Returns its exit status, or the signal that ended it. */
export async function runProxy(
  command: readonly string[],
  settings: Omit<Context, "client" | "server">,
): Promise<number | NodeJS.Signals> {
  const child = await startServer(command);
  const exit = once(child, "exit");
  const passOn = (signal: NodeJS.Signals): unknown => child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, passOn);

  const client = new Peer(process.stdin, process.stdout);
  const relay = new Relay({ ...settings, client, server: new Peer(child.stdout, child.stdin) });
  relay.carryFromClient().then(() => child.stdin.end());
  const carried = relay.carryFromServer();
  const poll = setInterval(() => {
    try {
      relay.announceChanges();
    } catch {
      // The pins cannot be read. The next call or list says so.
    }
  }, POLL_MS);

  const [status, signal] = await exit;
  clearInterval(poll);
  for (const signal of SIGNALS) process.off(signal, passOn);
  const giveUp = async (): Promise<void> => {
    do await sleep(LAST_WORDS_MS);
    while (child.stdout.isPaused());
    child.stdout.destroy();
  };
  giveUp();
  await carried;
  await client.flush();
  return signal ?? status;
}
