import { MemoryStore } from "./memory.ts";
import type { Store } from "./store.ts";

/** The store that `--state` names. `idleMs` is how long an unused session lasts. */
export async function openStore(where: string | undefined, idleMs: () => number): Promise<Store> {
  if (where === undefined) return new MemoryStore(idleMs);
  throw new Error("only the memory store exists so far");
}
