import { setTimeout as sleep } from "node:timers/promises";
import { RequestError } from "../gate/errors.ts";
import type { HeldApproval } from "../gate/settling.ts";
import { StoreError } from "../store/store.ts";
import type { Desk } from "./desk.ts";

/** Someone at a terminal. */
export interface Person {
  tell(line: string): Promise<void>;
  show(approval: HeldApproval): Promise<void>;
  /** Undefined once the person leaves. */
  ask(prompt: string): Promise<string | undefined>;
}

const CHOICES = ["approve", "reject", "skip", "quit"] as const;
type Choice = (typeof CHOICES)[number];
const POLL_MS = 300;

/** Puts each pending call to the person, oldest first, and waits for more until they quit. */
export async function review(desk: Desk, person: Person): Promise<void> {
  const skipped = new Set<string>();
  for (;;) {
    const approval = await nextCall(desk, person, skipped);
    await person.show(approval);
    const choice = await choose(person);
    if (choice === "quit") return;
    if (choice === "skip") {
      skipped.add(approval.id);
      continue;
    }
    try {
      await (choice === "approve" ? desk.approve(approval) : desk.reject(approval.id));
      await person.tell(choice === "approve" ? "Approved." : "Rejected.");
    } catch (error) {
      if (!(error instanceof RequestError || error instanceof StoreError)) throw error;
      await person.tell(`Failed: ${error.message}`);
    }
  }
}

async function nextCall(desk: Desk, person: Person, skipped: ReadonlySet<string>): Promise<HeldApproval> {
  for (let told = ""; ; await sleep(POLL_MS)) {
    let news = "Waiting for calls. Ctrl-C ends this.";
    try {
      const next = (await desk.pending()).find(({ id }) => !skipped.has(id));
      if (next) return next;
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      news = `Waiting for the store: ${error.message}`;
    }
    if (news !== told) await person.tell(news);
    told = news;
  }
}

/** Has no default, so a stray Enter decides nothing. */
async function choose(person: Person): Promise<Choice> {
  for (;;) {
    const answer = (await person.ask("[a]pprove, [r]eject, [s]kip or [q]uit? ")) ?? "quit";
    const choice = CHOICES.find((word) => answer === word || answer === word[0]);
    if (choice) return choice;
  }
}
