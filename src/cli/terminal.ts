import { createInterface } from "node:readline";
import { isatty } from "node:tty";

/** Longer than the delay before a held key repeats, and than a person takes to stop a key press. */
const STILL_MS = 700;
const CONTROL_C = 3;

/** Throws unless a person can see the output and type. `what` is the subject of the message, such as "approving". */
export function requireTerminal(what: string): void {
  if (isatty(0) && isatty(1)) return;
  throw new Error(`${what} needs a person at a terminal; run it yourself in one, without a pipe or a redirect`);
}

/** Asks a question to which only "y" or "yes" says yes. */
export async function confirm(question: string): Promise<boolean> {
  const answer = await ask(`${question} [y/N] `);
  return answer === "y" || answer === "yes";
}

/**
 * Reads one line, trimmed and in lower case; undefined after Ctrl-C or Ctrl-D. Keys that were typed before the prompt
 * appeared never count: they were meant for something else than what is now on the screen.
 */
export async function ask(prompt: string): Promise<string | undefined> {
  requireTerminal("answering");
  // Raw mode also hands over a line that was begun and not yet entered.
  process.stdin.setRawMode(true);
  try {
    return (await keyboardIsStill()) ? (await readLine(prompt))?.trim().toLowerCase() : undefined;
  } finally {
    process.stdin.setRawMode(false).pause();
  }
}

/** Discards input until there has been none for a moment. False if the person interrupts. */
function keyboardIsStill(): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (still: boolean): void => {
      clearTimeout(timer);
      process.stdin.off("data", discard);
      resolve(still);
    };
    const discard = (keys: Buffer): void => {
      if (keys.includes(CONTROL_C)) finish(false);
      else timer.refresh();
    };
    const timer = setTimeout(finish, STILL_MS, true);
    process.stdin.on("data", discard).resume();
  });
}

function readLine(prompt: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    const lines = createInterface({ input: process.stdin, output: process.stdout });
    lines.once("close", () => resolve(undefined));
    lines.question(prompt, (line) => {
      resolve(line);
      lines.close();
    });
  });
}
