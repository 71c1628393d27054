import { join } from "node:path";
import { type Effort, onOneCore } from "../support/measure.ts";
import { type Command, isInstalled, newFolder, outputOf, python } from "../support/programs.ts";
import { goal, table, times } from "../support/report.ts";

const FOLDER = "scripts/bench/clients";
const CALLS = 10_000;

/** Each takes a number of calls, checks their answers, and prints its median round trips in microseconds. */
function programs(): Command[] {
  const found: Command[] = [
    [process.execPath, join(FOLDER, "typescript.mjs")],
    [python(), "-B", join(FOLDER, "python.py")],
  ];
  if (!isInstalled(["go", "version"])) {
    console.log("Go is left out: it is not installed.");
    return found;
  }
  const binary = join(newFolder(), "go-client");
  outputOf(["go", "build", "-C", join(FOLDER, "go"), "-o", binary]);
  return [...found, ["env", "-C", join(FOLDER, "go"), binary]];
}

export async function run({ size }: Effort): Promise<void> {
  const commands = programs();
  const outputs = await onOneCore([], () => commands.map((command) => outputOf([...command, String(size(CALLS))])));
  const results = outputs.flatMap((output) => Object.entries<{ bare: number; client: number }>(JSON.parse(output)));
  table(
    ["round trip µs", "bare pipe", "client", "ratio", "goal"],
    results.map(([name, { bare, client }]) => [
      name,
      bare,
      client,
      times(client / bare),
      ...goal(client / bare, "≤", 2, "×"),
    ]),
  );
}
