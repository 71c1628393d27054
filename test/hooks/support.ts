import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { Gate } from "../../src/gate/gate.ts";
import { answer } from "../../src/hooks/answer.ts";
import { Deadline } from "../../src/hooks/deadline.ts";
import { hostNamed } from "../../src/hooks/hosts.ts";
import { readEvent } from "../../src/hooks/payload.ts";
import { PRESET } from "../../src/hooks/preset.ts";
import { openStore } from "../../src/store/open.ts";
import { folderWith } from "../support/daemon.ts";
import { DIALECTS, reasonIn, verdictIn } from "./payloads.ts";

const HOST_VARIABLES = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME"];

/** A home, a state folder and a project of their own. The project's name is the program's on purpose. */
export function machine(files = {}, name = "callgate") {
  const root = folderWith();
  const [home, project] = [join(root, "home"), join(root, "work", name)];
  for (const folder of [home, project]) mkdirSync(folder, { recursive: true });
  const put = (path, text = "") => {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  };
  for (const [path, text] of Object.entries(files)) put(path, text);
  const env = {
    HOME: home,
    XDG_STATE_HOME: join(home, "state"),
    ...Object.fromEntries(HOST_VARIABLES.map((key) => [key, ""])),
  };
  return { root, home, project, put, env, state: join(home, "state", "callgate") };
}

const PROJECT = {
  "callgate.yaml": PRESET,
  "src/a.ts": "",
  "build/out.js": "",
  ".git/config": "",
  ".git/hooks/a.sample": "",
  ".claude/settings.json": "{}",
};

/** An editor whose hooks are answered in this process, each by a gate of its own on the same folder. */
export function editor(dialect = "claude", files = {}, overrides = {}) {
  const on = machine({ ...PROJECT, ...files });
  for (const [key, value] of Object.entries(on.env)) vi.stubEnv(key, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const openGate = async (policy) => {
    const gate = new Gate({ policy, store: await openStore(on.state, () => policy.sessionMs) });
    onTestFinished(() => gate.close());
    return gate;
  };
  let sessions = 0;
  const session = (id = `s${++sessions}`, cwd = on.project) => {
    const says = DIALECTS[dialect](cwd, id, on.project);
    const registered = hostNamed(says.host ?? dialect);
    const options = {
      registered,
      project: on.project,
      state: on.state,
      hostMayAsk: true,
      approvalsCommand: "callgate approvals",
      openGate,
      ...overrides,
    };
    const send = (payload) =>
      answer(readEvent(Buffer.from(JSON.stringify(payload)), options.registered), options, new Deadline(1e9));
    const reply = async (use) => {
      for (const payload of says.before(use)) {
        const given = await send(payload);
        if (verdictIn(given) !== "pass") return given;
      }
      return {};
    };
    /** "pass", or the rule that stopped the call. */
    const outcome = async (use) => {
      const given = await reply(use);
      return verdictIn(given) === "pass" ? "pass" : /\((.*?)\)/.exec(reasonIn(given))[1];
    };
    const run = async (use, result = "ok") => {
      const stopped = await outcome(use);
      if (stopped === "pass") await send(says.after(use, result));
      return stopped;
    };
    return { ...says, id, send, reply, outcome, run };
  };
  const clean = async (prompt) => {
    const one = session();
    await one.send(one.start());
    if (prompt) await one.send(one.prompt(prompt));
    return one;
  };
  const tainted = async (prompt) => {
    const one = await clean(prompt);
    await one.run(one.read("src/a.ts"));
    return one;
  };
  return { ...on, session, clean, tainted, openGate };
}
