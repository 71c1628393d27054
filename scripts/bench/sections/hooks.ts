import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { prose } from "../assistant.ts";
import { type Effort, interleaved, many } from "../support/measure.ts";
import {
  CHILD_ENV,
  type Command,
  NODE,
  newFolder,
  outputOf,
  type Runtime,
  runtimes,
  serve,
} from "../support/programs.ts";
import { Random } from "../support/random.ts";
import { goal, table, times } from "../support/report.ts";
import { withServer } from "../support/server.ts";
import { observe, pipelined, route, type Step } from "../support/steps.ts";

const CALLS = 1000;
const STARTS_A_REPEAT = 3;
const NO_OBJECTION = /^\{\}\n$/;

/** A project with the policy for coding, and a home and state of its own. */
class Project {
  private readonly random = new Random();
  private readonly folder = newFolder();
  private readonly home = newFolder();
  private readonly state = join(this.home, "state");
  private readonly policy = join(this.folder, "callgate.yaml");

  constructor() {
    writeFileSync(this.policy, outputOf([...NODE.command, "install", "--preset"]));
  }

  /** Milliseconds from the exec to the exit, which is what an editor waits for. */
  async time([program, ...args]: Command, input: string, expected: RegExp): Promise<number> {
    const child = spawn(program, args, { cwd: this.folder, env: { ...CHILD_ENV, HOME: this.home } });
    const start = performance.now();
    child.stdin.on("error", () => {}).end(input);
    const [[status], stdout, stderr] = await Promise.all([
      once(child, "close"),
      text(child.stdout),
      text(child.stderr),
    ]);
    const ms = performance.now() - start;
    if (status !== 0 || !expected.test(stdout)) throw new Error(`${input}\ngave status ${status}: ${stdout}${stderr}`);
    return ms;
  }

  hook({ command }: Runtime, session: string, event: string, fields: object, expected = NO_OBJECTION): Promise<number> {
    const flags = ["--project", this.folder, "--state", this.state, "--event", event];
    const payload = JSON.stringify({ session_id: session, cwd: this.folder, hook_event_name: event, ...fields });
    return this.time([...command, "hook", "claude", ...flags], payload, expected);
  }

  /** A shell command is the dearest ordinary call: it needs the shell's parser and the path guard. */
  beforeShell(runtime: Runtime, session: string, command = this.search(), expected = NO_OBJECTION): Promise<number> {
    return this.hook(runtime, session, "PreToolUse", { tool_name: "Bash", tool_input: { command } }, expected);
  }

  /** Starts a session that has made `calls` calls, each with its result. */
  async newSession(calls: number): Promise<string> {
    const id = this.random.id();
    await this.hook(NODE, id, "SessionStart", { source: "startup" });
    await this.hook(NODE, id, "UserPromptSubmit", { prompt: this.random.words(30) });
    // Through a daemon on the same state, because two hook processes for each call would take minutes.
    const steps = many(calls, () => this.pastCall(`claude:${id}`)).flat();
    await withServer(serve(NODE, this.policy, "--state", this.state), (server) => pipelined(server, steps));
    return id;
  }

  private search(): string {
    return `grep -n ${this.random.id()} src/${this.random.word()}.ts | head -5`;
  }

  private pastCall(session: string): Step[] {
    const { random, folder } = this;
    const paths = [join(folder, `src/${random.id()}.ts`)];
    const [tool, args] = random.pick<[string, object]>([
      ["read", { paths, details: {} }],
      ["edit", { paths, details: { old_string: prose(random, 200), new_string: prose(random, 300) } }],
      ["shell", { command: this.search(), folder, reads: paths }],
    ]);
    return [
      route(tool, args, "ok", { session }),
      observe({ session, source: "tool", tool, content: prose(random, 2000) }, true),
    ];
  }
}

export async function run({ repeats, size }: Effort): Promise<void> {
  const project = new Project();
  const script = join(newFolder(), "empty.mjs");
  writeFileSync(script, "");
  const subjects = [
    { name: "an empty Node script", most: 0, time: () => project.time([process.execPath, script], "", /^$/) },
  ];
  for (const runtime of runtimes()) {
    // The shortest session that is tainted, so that both take the same checks.
    for (const [label, calls] of [
      ["fresh", 1],
      [`${size(CALLS)} calls in`, size(CALLS)],
    ] as const) {
      const session = await project.newSession(calls);
      await project.beforeShell(runtime, session, "touch notes.txt", /"permissionDecision":"ask"/);
      const most = runtime.name === "binary" ? 1.5 : 2.5;
      subjects.push({ name: `${runtime.name}, ${label}`, most, time: () => project.beforeShell(runtime, session) });
    }
  }

  const [empty, ...hooks] = await interleaved(subjects, repeats * STARTS_A_REPEAT, async ({ time }) => ({
    ms: await time(),
  }));
  if (!empty) return;
  table(
    ["a hook before a shell command", "ms", "ratio", "goal"],
    [
      [empty.name, empty.ms],
      ...hooks.map(({ name, ms, most }) => [name, ms, times(ms / empty.ms), ...goal(ms / empty.ms, "≤", most, "×")]),
    ],
  );
}
