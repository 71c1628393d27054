import { resolve } from "node:path";
import type { Call } from "../core/call.ts";
import { Effects } from "../core/editor/effects.ts";
import { pathsInPatch } from "../core/editor/patch.ts";
import { absolute, expandGlob, type Place } from "../core/editor/place.ts";
import { addPowerShellLine, addUnknownTool } from "../core/editor/protect.ts";
import { addShellLine } from "../core/editor/shell.ts";
import { entryFor } from "../core/guards/shell/tables.ts";
import { isObject, type Json, type JsonObject, newObject } from "../core/json/value.ts";
import type { Policy } from "../core/policy/policy.ts";
import { percentDecoded } from "../core/text.ts";
import { linksInFreeText } from "../core/trust/free-text.ts";
import { trimLink } from "../core/trust/links.ts";
import type { Host } from "./hosts.ts";
import type { ToolUse } from "./payload.ts";
import { bareRepositories } from "./repositories.ts";
import { withFilesSearched } from "./search.ts";
import { SHARED_NAMES, type SharedName, type ToolShape } from "./tools.ts";

/** The model's own label for a call. Nothing runs it, and a retry words it differently. */
const CAPTIONS = ["description", "explanation", "justification", "goal"];

export function shapeOf(host: Host, { names, isMcp }: ToolUse): ToolShape | undefined {
  return isMcp ? undefined : entryFor(host.tools, names[0]);
}

/** The name that a call is decided under: the host's own if the policy speaks of it, else the shared one. */
export function nameIn(policy: Policy, use: ToolUse, shared: SharedName | undefined): string {
  const isShared = (name: string): boolean => SHARED_NAMES.some((one) => one === name);
  const own = use.names.find((name) => !isShared(name) && (policy.tool(name)?.entry ?? "*") !== "*");
  if (own !== undefined) return own;
  const [first] = use.names;
  if (shared !== undefined && policy.named.has(shared)) return shared;
  return isShared(first) ? `host:${first}` : first;
}

export interface Translated {
  readonly call: Call;
  /** The call under each of the host's names that it is not decided under. */
  readonly aliases: readonly Call[];
  readonly effects: Effects;
}

export function translate(policy: Policy, host: Host, use: ToolUse, place: Place): Translated {
  const effects = new Effects();
  const shape = shapeOf(host, use);
  const shared = shape && sharedArguments(shape, use.input, place, effects, policy);
  if (!shared) addUnknownTool(effects, use.names[0].split(/__|:/).at(-1) ?? "", use.input, place);
  const name = nameIn(policy, use, shared && shape.as);
  const args = shared && name === shape.as ? objectOf(shared) : ownArguments(policy, name, shape, use.input, place);
  const aliases = use.names.filter((other) => other !== name).map((other) => ({ name: other, arguments: use.input }));
  return { call: { name, arguments: args }, aliases, effects };
}

/** Undefined if the input lacks what its tool should have. It is then an unknown tool, and nothing is assumed. */
function sharedArguments(
  shape: ToolShape,
  input: JsonObject,
  place: Place,
  effects: Effects,
  policy: Policy,
): JsonObject | undefined {
  const values = stringsAt(input, shape.keys);
  const texts = stringsAt(input, shape.text);
  const rest = without(input, [...CAPTIONS, ...(shape.keys ?? [])]);
  const withFound = (paths: readonly string[]): string[] =>
    withFilesSearched(paths, effects, policy.document.tools[shape.as], place);
  switch (shape.as) {
    case "shell":
    case "powershell": {
      const [command] = values;
      if (command === undefined || values.length > 1) return undefined;
      const folder = resolve(absolute(stringsAt(input, shape.folder)[0] || ".", place.cwd, place.home));
      (shape.as === "shell" ? addShellLine : addPowerShellLine)(effects, command, { ...place, cwd: folder });
      const bare = bareRepositories(command, { ...place, cwd: folder });
      const reads = withFound([...effects.reads]);
      return { command, folder, reads, ...(bare.length > 0 && { bareRepositories: bare }) };
    }
    case "read": {
      const named = (values.length > 0 ? values : ["."]).flatMap((path) => readingsOf(path, place));
      const globs = stringsAt(input, shape.globs).flatMap((glob) =>
        named.map((from) => absolute(glob, from, place.home)),
      );
      return { paths: withFound([...named, ...globs.flatMap((glob) => expandGlob(glob, place.disk))]), details: rest };
    }
    case "edit": {
      const paths = [...values, ...texts.flatMap(pathsInPatch)].flatMap((path) => readingsOf(path, place));
      for (const path of paths) effects.edits.add(path);
      return paths.length > 0 ? { paths, details: rest } : undefined;
    }
    case "fetch": {
      const urls = [...new Set([...values, ...texts.flatMap((text) => linksIn(text, values.length === 0))])];
      return values.length + texts.length > 0 ? { urls, details: rest } : undefined;
    }
    default:
      return { details: rest };
  }
}

/** The host's arguments, with a path that the policy guards spelt as the host will resolve it. */
function ownArguments(
  policy: Policy,
  name: string,
  shape: ToolShape | undefined,
  input: JsonObject,
  place: Place,
): JsonObject {
  if (!shape) return input;
  const declared = policy.tool(name)?.arguments.declared;
  const isRequired = (key: string): boolean =>
    Boolean(policy.tool(name)?.arguments.known?.has(key) || declared?.has(key));
  const args = without(
    input,
    CAPTIONS.filter((key) => !isRequired(key)),
  );
  for (const [key, value] of Object.entries(args)) {
    const isPath = declared?.get(key)?.[0]?.type === "path" && typeof value === "string" && value === value.trim();
    if (isPath && !/^\w+:/.test(value)) args[key] = absolute(value, place.cwd, place.home);
  }
  return args;
}

/** Hosts trim a path, expand `~`, and some take a `file:` link. */
function readingsOf(path: string, { cwd, home }: Place): string[] {
  const link = /^file:\/\/(?:localhost)?(?:\/(?=[a-z](?::|%3a)))?(.*)/is.exec(path.trim())?.[1];
  const readings = link === undefined ? [path, path.trim()] : [percentDecoded(link)];
  return [...new Set(readings)].map((reading) => absolute(reading, cwd, home));
}

/** Where a prompt is all that the tool gets, a bare host name in it may be fetched too. */
function linksIn(text: string, bareToo: boolean): string[] {
  // The tool takes a link up to the next blank, quotes and all.
  const whole = text.split(/\s+/).filter((token) => /^https?:\/\//i.test(token));
  const found = linksInFreeText(text).filter((link) => bareToo || link.includes("://"));
  return [...whole.map(trimLink), ...found.map((link) => (link.includes("://") ? link : `https://${link}`))];
}

function stringsAt(value: Json | undefined, keys: readonly string[] = [], isWanted = false): string[] {
  if (typeof value === "string") return isWanted ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => stringsAt(item, keys, isWanted));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]) => stringsAt(member, keys, keys.includes(key)));
}

function without(object: JsonObject, keys: readonly string[]): JsonObject {
  return objectOf(Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key))));
}

export function objectOf(members: JsonObject): JsonObject {
  return Object.assign(newObject(), members);
}
