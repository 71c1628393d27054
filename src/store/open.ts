import { resolve } from "node:path";
import { MemoryStore } from "./memory.ts";
import { type Store, StoreError } from "./store.ts";

/** The store that `--state` names. `idleMs` is how long an unused session lasts. */
export async function openStore(where: string | undefined, idleMs: () => number): Promise<Store> {
  if (where === undefined) return new MemoryStore(idleMs);
  const { JournalStore } = await import("./journal-store.ts");
  if (/^rediss?:\/\//.test(where)) {
    const { RedisJournal } = await import("./redis.ts");
    return new JournalStore(new RedisJournal(where), idleMs);
  }
  // A mistyped address must not become a folder, nor be repeated: it may hold a password.
  if (where === "" || /^\s*(?:[a-z][\w+.-]+:\/|rediss?:)/i.test(where)) {
    throw new StoreError("--state takes a folder, or an address that starts with redis:// or rediss://");
  }
  const { DirectoryJournal } = await import("./directory.ts");
  try {
    return new JournalStore(new DirectoryJournal(resolve(where), idleMs), idleMs);
  } catch (error) {
    if (error instanceof StoreError) throw error;
    throw new StoreError(`cannot use ${where} as the state folder: ${(error as Error).message}`);
  }
}
