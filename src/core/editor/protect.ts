import { resolve } from "node:path";
import type { Finding } from "../decision.ts";
import { isObject, type Json } from "../json/value.ts";
import { Effects } from "./effects.ts";
import { Guarded, type Installation } from "./guarded.ts";
import { pathsInPatch } from "./patch.ts";
import { absolute, expandGlob, type Place } from "./place.ts";
import { programName } from "./programs.ts";
import { addShellLine } from "./shell.ts";

const CALLGATE = /^(?:npm:)?callgate(?:\.[cm]?js|@.*)?$/;
const RUNS_CALLGATE = "it runs callgate itself";
const WORD_IN_CODE = /[^\s"'`;|&<>(){},=+]+/g;
const REMOVES = /\b(?:rm|del|ren|move)|remove|rename|chmod/i;
/** A pattern of file names, and not a product or an index. */
const PATTERN = /^[\w./~-]*\*(?:\.\w+)?$/;
const LONGEST_PATH = 4096;

/** The rule that holds under every policy: an agent does not loosen its own gate unasked. */
export function protectGate(effects: Effects, installation: Installation, place: Place): Finding[] {
  const problem = startsCallgate(effects.started, place) ? RUNS_CALLGATE : changeProblem(effects, installation, place);
  return problem ? [{ verdict: "ask", rule: "self-protection", reason: `approval is needed: ${problem}` }] : [];
}

/** A folder of that name is a project, not the program. */
function startsCallgate(programs: Iterable<string>, { cwd, home, disk }: Place): boolean {
  return [...programs].some(
    (program) =>
      CALLGATE.test(programName(program)) && !(program.includes("/") && disk.list(absolute(program, cwd, home))),
  );
}

function changeProblem(
  { edits, writes, trees, code }: Effects,
  installation: Installation,
  place: Place,
): string | undefined {
  if (edits.size + writes.size + trees.length + code.length === 0) return undefined;
  const guarded = new Guarded(installation, place);
  let what: string | undefined;
  // A `HEAD` makes its folder a repository, whose `config` can name a program for `git status` to run.
  for (const path of edits) what ??= /[\\/]head$/i.test(path) ? "what git takes for a repository" : guarded.tree(path);
  for (const path of writes) what ??= guarded.file(path);
  for (const { path, names } of trees) what ??= guarded.tree(path, names);
  for (const { text, folders, runs } of code) {
    const words = text.replaceAll("\\", "/").match(WORD_IN_CODE) ?? [];
    if (runs && startsCallgate(words, place)) return RUNS_CALLGATE;
    // Code builds a path from parts: `join(".claude", "settings.json")`.
    const joined = words.slice(1).map((word, at) => `${words[at]}/${word}`);
    const removes = REMOVES.test(text);
    for (const word of new Set([...words, ...joined])) {
      if (word.length > LONGEST_PATH || !/\w/.test(word) || !/[./]/.test(word)) continue;
      const paths = folders.map((folder) => absolute(word.replace(/^\$HOME/, "~"), folder, place.home));
      for (const path of PATTERN.test(word) ? paths.flatMap((one) => expandGlob(one, place.disk)) : paths) {
        what ??= guarded.named(path, removes && /^[.~/]/.test(word));
      }
    }
  }
  return what && `the call may change ${what}`;
}

const POWERSHELL_READ = /^(?:get-\w+|select-string|test-path|cat|type|ls|dir) [^;|&<>(){}`\r\n]*$/i;

/** PowerShell is not parsed. A line may change whatever it names, unless it is one plain command that reads. */
export function addPowerShellLine(effects: Effects, line: string, place: Place): void {
  const { cwd, home } = place;
  // A call of git is spelt much as in Bash.
  const asBash = new Effects();
  if (/\bgit\b/i.test(line)) addShellLine(asBash, line.replaceAll("\\", "/"), place);
  effects.gitViews.push(...asBash.gitViews);
  if (!POWERSHELL_READ.test(line)) effects.code.push({ text: line, folders: [cwd], runs: true });
  for (const word of line.match(WORD_IN_CODE) ?? []) effects.reads.add(absolute(word, cwd, home));
}

const READING_VERB = /^(?:read|get|list|search|find|view|show|stat|grep|glob|tree|info|diff|log|status|blame)$/;
const CHANGING_VERB =
  /^(?:write|edit|create|update|set|put|add|append|save|replace|patch|apply|copy|run|exec|execute)$/;
const REMOVING_VERB = /^(?:delete|remove|rm|move|mv|rename|chmod|trash|link|symlink|extract|sync)$/;

function isProse(text: string): boolean {
  return text.length > LONGEST_PATH || text.includes("\n");
}

/**
 * For a tool that nothing is known of but its name: any string that it is given may be a path to write, a patch or a
 * command. The policy's `effect` is not asked, because a careless glob can label a writing tool as a read.
 */
export function addUnknownTool(effects: Effects, name: string, args: Json, place: Place): void {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/);
  const says = (verb: RegExp): boolean => words.some((word) => verb.test(word));
  const removes = says(REMOVING_VERB);
  const onlyReads = says(READING_VERB) && !says(CHANGING_VERB) && !removes;

  const addPath = (text: string): void => {
    if (onlyReads || text === "") return;
    const spelt = absolute(text.trim().replace(/^file:\/\/(?:localhost)?/, ""), place.cwd, place.home);
    // A tool may tidy a path before it opens it, and so drop the part that made it look like prose.
    const path = isProse(spelt) ? resolve(spelt) : spelt;
    if (isProse(path)) return;
    if (removes) effects.trees.push({ path });
    else effects.writes.add(path);
  };
  const visit = (value: Json, key: string): void => {
    const isCommand = /command|cmd|(?<!de)script|^(?:args|argv|chars|input)$/i.test(key);
    if (Array.isArray(value)) {
      if (isCommand) addShellLine(effects, value.filter((item) => typeof item === "string").join(" "), place);
      for (const item of value) visit(item, key);
    } else if (isObject(value)) {
      for (const [inner, member] of Object.entries(value)) {
        if (/[./]/.test(inner)) addPath(inner);
        visit(member, inner);
      }
    } else if (typeof value === "string") {
      for (const path of [value, ...pathsInPatch(value)]) addPath(path);
      if (isCommand) addShellLine(effects, value, place);
      if (/code|(?<!de)script/i.test(key)) effects.code.push({ text: value, folders: [place.cwd], runs: true });
    }
  };
  visit(args, "");
}
