import { existsSync, lstatSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { readText } from "../../gate/policy-file.ts";
import { HOST_NAMES, type Host, hostNamed } from "../../hooks/hosts.ts";
import { kindOf } from "../../hooks/payload.ts";
import { PRESET } from "../../hooks/preset.ts";
import { POLICY_NAME, readPolicy } from "../../hooks/project.ts";
import { commandLine, selfCommand } from "../../hooks/self.ts";
import { Settings } from "../../hooks/settings.ts";
import { parseFlags, print } from "../command.ts";
import { GATE_HELP } from "../setup.ts";
import { HOOK_FLAGS } from "./hook.ts";

export const help = `Usage: callgate install HOST [FLAGS]

Registers callgate's hooks for the project in the working folder, and writes a policy for coding if there is none.
HOST is one of ${HOST_NAMES.join(", ")}. The rest of the host's settings file stays as it is.

  --undo           remove callgate's hooks, and leave the policy
  --preset         only print the policy for coding

These are passed on to the hook:
  --no-host-ask    never use the host's own prompt; ask through \`callgate approvals\`
${GATE_HELP}`;

const WITH_PASSWORD = /^\w+:\/\/[^:]*:.+@/s;

export async function run(args: string[]): Promise<number> {
  const own = { undo: { type: "boolean" }, preset: { type: "boolean" } } as const;
  const { values, positionals } = parseFlags(args, { ...HOOK_FLAGS, ...own }, 1);
  const { undo, preset, ...passed } = values;
  if (preset) {
    await print(PRESET);
    return 0;
  }
  const host = hostNamed(positionals[0]);
  const lines = undo ? uninstall(host) : install(host, passed);
  await print(`${lines.join("\n")}\n`);
  return 0;
}

function install(host: Host, flags: { policy?: string } & Record<string, string | boolean | undefined>): string[] {
  if (WITH_PASSWORD.test(String(flags.state))) {
    throw new Error(`${host.settings} would show the password in --state; put it in CALLGATE_REDIS_PASSWORD`);
  }
  const passed = Object.entries(flags).flatMap(([name, value]) =>
    typeof value === "string" ? [`--${name}`, value.includes("://") ? value : resolve(value)] : [`--${name}`],
  );
  const words = [...selfCommand(), "hook", host.name, "--project", process.cwd(), ...passed];
  const entryFor = (event: string): object =>
    host.entry(commandLine([...words, "--event", event]), kindOf(event) === "before");
  const save = prepare(host, new Map(host.events.map((event) => [event, entryFor(event)])));
  // The policy first: hooks without one that loads would block every call.
  const policyNotes = ensurePolicy(flags.policy ?? POLICY_NAME);
  const done = save()
    ? `Added callgate's hooks to ${host.settings}.`
    : `${host.settings} has callgate's hooks already.`;
  return [...policyNotes, `${done} Start a new ${host.title} session.`, ...(host.note ? [host.note] : [])];
}

function uninstall(host: Host): string[] {
  const removed = prepare(host, new Map())();
  return [removed ? `Removed callgate's hooks from ${host.settings}.` : `${host.settings} has no hooks of callgate's.`];
}

function ensurePolicy(file: string): string[] {
  if (!existsSync(file)) {
    writeFileSync(file, PRESET, { flag: "wx" });
    return [`Wrote ${file}, a policy for coding that you can extend.`];
  }
  const { named } = readPolicy(resolve(file)).policy;
  if (named.has("shell") && named.has("edit")) return [];
  return [
    `Kept ${file}. Tools that it does not cover are denied; \`callgate install --preset\` prints entries for them.`,
  ];
}

/** Works out the new settings, and returns the step that saves them, which says whether anything changed. */
function prepare(host: Host, entries: ReadonlyMap<string, object>): () => boolean {
  const file = host.settings;
  const old = (existsSync(file) && readText(file)) || "";
  const start = old.trim() === "" ? "{}\n" : old;
  const settings = new Settings(file, start);
  settings.register(host, entries);
  return () => {
    if (settings.text === start) return false;
    if (
      isDeepStrictEqual(settings.value, host.blank ?? {}) &&
      !/\/[/*]/.test(settings.text) &&
      !lstatSync(file).isSymbolicLink()
    ) {
      removeWithFolders(file);
      return true;
    }
    mkdirSync(dirname(file), { recursive: true });
    const mark = old !== "" && readFileSync(file, "utf8").startsWith("\ufeff") ? "\ufeff" : "";
    // In place, so that a link and the file's mode stay.
    writeFileSync(file, mark + settings.text);
    return true;
  };
}

function removeWithFolders(file: string): void {
  rmSync(file);
  try {
    for (let folder = dirname(file); folder !== "."; folder = dirname(folder)) rmdirSync(folder);
  } catch {
    // The folder holds something else.
  }
}
