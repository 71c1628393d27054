import { readFileSync } from "node:fs";
import { outputOf } from "./programs.ts";

export interface Effort {
  readonly repeats: number;
  /** A count of repetitions, cut down for a quick run. */
  size(full: number): number;
}

export const FULL: Effort = { repeats: 5, size: (full) => full };
export const QUICK: Effort = { repeats: 1, size: (full) => Math.ceil(full / 20) };

export function many<Item>(count: number, make: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] as number) + (sorted[sorted.length >> 1] as number)) / 2;
}

/** Each subject with the medians of its figures. Subjects take turns, so that a busy spell slows them all alike. */
export async function interleaved<Subject extends object, Key extends string>(
  subjects: readonly Subject[],
  repeats: number,
  measure: (subject: Subject) => Record<Key, number> | Promise<Record<Key, number>>,
): Promise<(Subject & Record<Key, number>)[]> {
  const trials = subjects.map((subject) => ({ subject, runs: [] as Record<Key, number>[] }));
  for (let round = 0; round < repeats; round++) {
    for (const { subject, runs } of trials) runs.push(await measure(subject));
  }
  return trials.map(({ subject, runs }) => {
    const medians = (Object.keys(runs[0] ?? {}) as Key[]).map((key) => [key, median(runs.map((run) => run[key]))]);
    return { ...subject, ...(Object.fromEntries(medians) as Record<Key, number>) };
  });
}

/**
 * Holds the driver, these processes and any that start meanwhile on one core. Waking another core takes longer than a
 * round trip does, and whether the scheduler uses one differs from run to run.
 */
export async function onOneCore<Result>(pids: readonly number[], use: () => Result | Promise<Result>): Promise<Result> {
  const cores = /Cpus_allowed_list:\s*(\S+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1] ?? "0";
  const confine = (list: string): void => {
    for (const pid of pids) outputOf(["taskset", "--all-tasks", "-cp", list, String(pid)]);
    outputOf(["taskset", "-cp", list, String(process.pid)]);
  };
  confine(String(Number.parseInt(cores, 10)));
  try {
    return await use();
  } finally {
    confine(cores);
  }
}
