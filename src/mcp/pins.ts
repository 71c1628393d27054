import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { sha256 } from "../core/hash.ts";
import { shortLabel } from "../core/text.ts";
import { randomId } from "../gate/ids.ts";

const FORMAT = 1;
/** Two clients may be served two versions of one text, and should not take turns to ask. */
const VERSIONS_KEPT = 4;
const MOST_PINS = 20_000;

const pinSchema = v.object({
  /** `tool NAME`, `instructions`, or a page of a list. */
  subject: v.string(),
  /** Canonical JSON of each version that was there at first sight or was accepted, the newest last. */
  accepted: v.array(v.string()),
  /** The first version of a tool that came after the server's first list. */
  late: v.optional(v.string()),
  /** The latest version that is not accepted, which a person is shown. */
  waiting: v.optional(v.string()),
});
const fileSchema = v.object({
  format: v.number(),
  server: v.string(),
  /** `damaged`: earlier pins were lost, so nothing counts as a first sight. */
  stage: v.picklist(["unlisted", "listed", "damaged"]),
  pins: v.array(pinSchema),
});
export type Pin = v.InferOutput<typeof pinSchema>;
type Stage = v.InferOutput<typeof fileSchema>["stage"];

export type Standing = "accepted" | "late" | "changed";

/** What one server command has told its clients about itself. Every proxy of that command reads the same file. */
export class Pins {
  private stamp: string | undefined;
  private stage: Stage = "unlisted";
  private pins = new Map<string, Pin>();

  private constructor(
    readonly path: string,
    /** The command, without the credentials that can be recognised in it. */
    public server: string,
  ) {}

  static of(home: string, command: readonly string[]): Pins {
    const name = `${sha256(JSON.stringify(command)).slice(0, 32)}.json`;
    return new Pins(join(home, "pins", name), command.map(shortLabel).join(" "));
  }

  static all(home: string): Pins[] {
    const folder = join(home, "pins");
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
    return names.map((name) => new Pins(join(folder, name), ""));
  }

  /** Reads the file if it has changed. Throws if it cannot be read, or is a newer callgate's. */
  refresh(): void {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    const stamp = stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "none";
    if (stamp === this.stamp) return;
    const stored = stats && parse(readFileSync(this.path, "utf8"), this.path);
    this.stage = stored?.stage ?? (stats ? "damaged" : "unlisted");
    this.pins = new Map(stored?.pins.map((pin) => [pin.subject, pin]));
    this.server ||= stored?.server ?? "";
    this.stamp = stamp;
  }

  /** As of the last `refresh`, `see` or `seeTools`. */
  standingOf(subject: string, text: string): Standing {
    const pin = this.pins.get(subject);
    if (pin?.accepted.includes(text)) return "accepted";
    return pin?.late === text ? "late" : "changed";
  }

  /** Pins a text that is not a tool's at its first sight, and notes a later difference. */
  see(subject: string, text: string): Standing {
    this.update(() => this.note(subject, text, this.stage === "damaged" ? "changed" : "accepted"));
    return this.standingOf(subject, text);
  }

  /** The same for one whole list of tools, by subject. */
  seeTools(texts: ReadonlyMap<string, string>): void {
    this.update(() => {
      const ifNew = ({ unlisted: "accepted", listed: "late", damaged: "changed" } as const)[this.stage];
      for (const [subject, text] of texts) this.note(subject, text, ifNew);
      if (this.stage === "unlisted") this.stage = "listed";
    });
  }

  waiting(): Pin[] {
    this.refresh();
    return [...this.pins.values()].filter((pin) => pin.waiting !== undefined).map((pin) => structuredClone(pin));
  }

  /** Accepts the version that the person was shown, whatever the server has said since. */
  accept({ subject, waiting: shown }: Pin): void {
    if (shown === undefined) return;
    this.update(() => {
      const { accepted = [], waiting } = this.pins.get(subject) ?? {};
      const kept = [...accepted, shown].slice(-VERSIONS_KEPT);
      this.pins.set(subject, { subject, accepted: kept, waiting: waiting === shown ? undefined : waiting });
    });
  }

  private note(subject: string, text: string, ifNew: Standing): void {
    const pin = this.pins.get(subject);
    if (pin && !pin.accepted.includes(text)) pin.waiting = text;
    if (pin || this.pins.size >= MOST_PINS) return;
    if (ifNew === "accepted") this.pins.set(subject, { subject, accepted: [text] });
    else this.pins.set(subject, { subject, accepted: [], late: ifNew === "late" ? text : undefined, waiting: text });
  }

  /** Readers see the old file or the new one. There is no lock: of two writes at one instant, the later stands. */
  private update(change: () => void): void {
    this.refresh();
    const before = this.text();
    change();
    const after = this.text();
    if (after === before) return;
    // If the write fails, what is in memory must not count as pinned.
    this.stamp = undefined;
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    const draft = `${this.path}.${randomId()}`;
    writeFileSync(draft, after, { mode: 0o600, flush: true });
    renameSync(draft, this.path);
  }

  private text(): string {
    return JSON.stringify({ format: FORMAT, server: this.server, stage: this.stage, pins: [...this.pins.values()] });
  }
}

/** Undefined for a damaged file. */
function parse(text: string, path: string): v.InferOutput<typeof fileSchema> | undefined {
  let stored: { format?: unknown } | null;
  try {
    stored = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (Number(stored?.format) > FORMAT) throw new Error(`${path} was written by a newer callgate; upgrade this one`);
  return v.is(fileSchema, stored) ? stored : undefined;
}
