import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { JSONPath, ParseError } from "jsonc-parser";
import { isObject, type Json, type JsonObject } from "../core/json/value.ts";
import { jsonc } from "../core/libraries.ts";
import type { Host } from "./hosts.ts";
import { textAt } from "./payload.ts";

/** Known by its flags, because the program's path changes when callgate is moved or upgraded. */
function isOurs(hook: Json | undefined, host: Host): boolean {
  const command = textAt(hook, "command", "bash") ?? "";
  return command.includes(` hook ${host.name} --project `) && command.includes(" --event ");
}

/** Where callgate's hooks stand in the settings. A group that also holds someone else's hook is not callgate's. */
function ourPlaces(settings: Json, host: Host): JSONPath[] {
  const events = isObject(settings) && isObject(settings.hooks) ? Object.entries(settings.hooks) : [];
  return events.flatMap(([event, entries]) =>
    (Array.isArray(entries) ? entries : []).flatMap((entry, index): JSONPath[] => {
      const group = isObject(entry) && Array.isArray(entry.hooks) ? entry.hooks : [entry];
      const ours = [...group.keys()].filter((at) => isOurs(group[at], host));
      if (ours.length > 0 && ours.length === group.length) return [["hooks", event, index]];
      return ours.map((at) => ["hooks", event, index, "hooks", at]);
    }),
  );
}

/** Whether the project's settings make the host run callgate for every call at this event. In doubt, no. */
export function isRegistered(project: string, host: Host, event: string): boolean {
  try {
    const settings = JSON.parse(readFileSync(join(project, host.settings), "utf8"));
    return ourPlaces(settings, host).some(
      ([, name = "", index = 0]) =>
        String(name).toLowerCase() === event.toLowerCase() && !settings.hooks[name][index].matcher,
    );
  } catch {
    return false;
  }
}

/** A settings file, changed in small edits so that its comments and layout stay. */
export class Settings {
  constructor(
    private readonly file: string,
    public text: string,
  ) {
    const { hooks } = this.value;
    if (hooks !== undefined && !(isObject(hooks) && Object.values(hooks).every((one) => typeof one !== "string"))) {
      throw new Error(`${file}: \`hooks\` must be an object of lists; correct it and try again`);
    }
  }

  get value(): JsonObject {
    const { parse, printParseErrorCode } = jsonc();
    const errors: ParseError[] = [];
    const value = parse(this.text, errors, { allowTrailingComma: true });
    const [error] = errors;
    if (error) {
      const line = this.text.slice(0, error.offset).split("\n").length;
      throw new Error(
        `${this.file}:${line}: not valid JSON (${printParseErrorCode(error.error)}); nothing was changed`,
      );
    }
    if (!isObject(value)) throw new Error(`${this.file}: must hold a JSON object; nothing was changed`);
    return value;
  }

  /** Leaves exactly these entries of callgate's, by event. */
  register(host: Host, wanted: ReadonlyMap<string, object>): void {
    const isInPlace = (): boolean => {
      const places = ourPlaces(this.value, host);
      const stands = ([, event, index]: JSONPath): boolean =>
        isDeepStrictEqual(this.entriesOf(String(event))?.[Number(index)], wanted.get(String(event)));
      return (
        places.length === wanted.size &&
        new Set(places.map(([, event]) => event)).size === wanted.size &&
        places.every(stands)
      );
    };
    if (isInPlace()) return;
    const places = ourPlaces(this.value, host);
    for (const place of places.toReversed()) this.remove(place);
    for (const event of new Set(places.map(([, name]) => String(name)))) {
      if (this.entriesOf(event)?.length === 0) this.remove(["hooks", event]);
    }
    if (places.length > 0 && Object.keys(this.value.hooks ?? [1]).length === 0) this.remove(["hooks"]);
    for (const [key, value] of Object.entries(host.blank ?? {})) {
      if (wanted.size > 0 && this.value[key] === undefined) this.set([key], value);
    }
    for (const [event, entry] of wanted) this.set(["hooks", event, -1], entry);
    if (!isInPlace()) throw new Error(`${this.file}: has a key twice under \`hooks\`; nothing was changed`);
  }

  private entriesOf(event: string): Json[] | undefined {
    const { hooks } = this.value;
    const entries = isObject(hooks) ? hooks[event] : undefined;
    if (entries === undefined || Array.isArray(entries)) return entries;
    throw new Error(`${this.file}: \`hooks.${event}\` must be a list; nothing was changed`);
  }

  private set(path: JSONPath, value: unknown): void {
    if (path.length > 1) this.entriesOf(String(path[1]));
    const indent = /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
    this.text = jsonc().applyEdits(this.text, jsonc().modify(this.text, path, value, { formattingOptions }));
  }

  /** Not the library's removal, which takes a neighbour's comments along and can break a list written on one line. */
  private remove(path: JSONPath): void {
    const { parseTree, findNodeAtLocation, createScanner } = jsonc();
    const tree = parseTree(this.text, [], { allowTrailingComma: true });
    const found = tree && findNodeAtLocation(tree, path);
    const node = found?.parent?.type === "property" ? found.parent : found;
    if (!node) return;
    const siblings = node.parent?.children ?? [];
    const commaAfter = (one: { offset: number; length: number } | undefined): number | undefined => {
      if (!one) return undefined;
      const scanner = createScanner(this.text, true);
      scanner.setPosition(one.offset + one.length);
      scanner.scan();
      return this.text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
    };
    const comma = commaAfter(node) ?? commaAfter(siblings[siblings.indexOf(node) - 1]);
    const cut = (start: number, end: number): string =>
      comma !== undefined && comma >= start && comma < end
        ? this.text.slice(start, comma) + this.text.slice(comma + 1, end)
        : this.text.slice(start, end);
    const before = cut(0, node.offset);
    const after = cut(node.offset + node.length, this.text.length);
    this.text = (/^\r?\n/.test(after) ? before.trimEnd() : before) + after;
  }
}
