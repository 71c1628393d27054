import type { ShellWord } from "./word.ts";

export function programProblem(words: readonly ShellWord[], entries: readonly string[][]): string | undefined {
  const entry = entries.find((listed) => listed.every((text, at) => words[at]?.literal && words[at].text === text));
  if (!entry) return "runs a command that is not listed";
  const hasOptions = words.slice(entry.length).some((word) => !word.literal || word.text.startsWith("--o"));
  return hasOptions ? "has an option that may write a file" : undefined;
}
