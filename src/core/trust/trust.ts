import { parseAddresses } from "../guards/email.ts";
import { type Json, numberValue } from "../json/value.ts";
import { LIMITS } from "../limits.ts";
import { detached } from "../text.ts";
import { unwrapped } from "./borders.ts";
import { Corpus } from "./corpus.ts";
import { linkKey, linksStanding } from "./links.ts";

/** Something that a trusted party supplied. */
export interface Grant {
  readonly by: "user" | "tool";
  /** `value`: equal to the text. `words`: standing whole in it. `links`: one of the links in it. */
  readonly match: "value" | "words" | "links";
  readonly text: string;
  /** The only arguments that it vouches for. */
  readonly for?: readonly string[];
}

/**
 * How a value is compared. `address`: as a mail address, without display names. `exact`: only as it is spelt, for
 * paths and commands. `plain`: as it is spelt, or as the link or bare address that it is.
 */
export type Reading = "plain" | "address" | "exact";

/** What keeping one entry costs beyond its text, in characters of the session's bound. */
const ENTRY_COST = 16;
/** About what these take in memory. A character may be kept twice, as a judge is shown the user's messages. */
const BYTES = { supply: 800, entry: 96, character: 4 };
/** Dates, counts and ordinals put every small number into prose by chance. */
const SMALL_NUMBER = /^[+-]?(?:[.,]?\d){1,3}$/;

/** What one party has supplied for one purpose. */
class Supply {
  readonly prose = new Corpus();
  readonly values = new Set<string>();
  readonly addresses = new Set<string>();
  readonly links = new Set<string>();

  get bytes(): number {
    return (
      BYTES.supply + this.prose.indexBytes + (this.values.size + this.addresses.size + this.links.size) * BYTES.entry
    );
  }

  add({ match, text }: Grant): void {
    if (match === "value") {
      this.values.add(text);
      this.addAddresses(text);
      const link = linkKey(text);
      if (link !== undefined) this.links.add(link);
      return;
    }
    for (const link of linksStanding(text)) this.links.add(link);
    if (match === "links") return;
    this.prose.add(text);
    if (!text.includes("@")) return;
    for (const token of text.split(/\s+/)) {
      const bare = unwrapped(token);
      if (!/[<>(),;:"]/.test(bare)) this.addAddresses(bare);
    }
  }

  private addAddresses(text: string): void {
    if (text.includes("@")) for (const address of parseAddresses(text) ?? []) this.addresses.add(address);
  }

  hasText(text: string, reading: Reading): boolean {
    if (this.values.has(text) || (reading !== "exact" && this.hasLinkOrAddresses(text, reading))) return true;
    return !SMALL_NUMBER.test(text) && this.prose.has(text);
  }

  private hasLinkOrAddresses(text: string, reading: Reading): boolean {
    if (this.addresses.size > 0 && text.includes("@")) {
      const addresses = reading === "address" ? parseAddresses(text) : [asciiLowerCase(text)];
      if (addresses?.every((address) => this.addresses.has(address))) return true;
    }
    return this.links.size > 0 && this.links.has(linkKey(text) ?? "");
  }
}

/** Not `toLowerCase` alone, which turns the Kelvin sign into a `k`. */
function asciiLowerCase(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** Everything that trusted parties have supplied in one session. */
export class Trust {
  /** Kept so far, counted against the session's bound. */
  characters = 0;
  /** An estimate of its memory. */
  bytes = 0;
  private supplies: Map<string, Supply> | undefined;

  hasRoomFor(characters: number): boolean {
    return this.characters + characters + ENTRY_COST <= LIMITS.trustedCharactersPerSession;
  }

  /** Whether a grant would add nothing, as when a tool lists the same ids again. */
  holds(grant: Grant): boolean {
    return (
      grant.match === "value" && scopesOf(grant).every((scope) => this.supplies?.get(scope)?.values.has(grant.text))
    );
  }

  add(grant: Grant): void {
    this.supplies ??= new Map();
    for (const scope of scopesOf(grant)) {
      if (!this.hasRoomFor(grant.text.length)) return;
      this.characters += grant.text.length + ENTRY_COST;
      this.bytes -= this.supplies.get(scope)?.bytes ?? 0;
      const supply = this.supplies.get(scope) ?? new Supply();
      this.supplies.set(scope, supply);
      supply.add({ ...grant, text: detached(grant.text) });
      this.bytes += supply.bytes + grant.text.length * BYTES.character;
    }
  }

  /** Whether the user, or with `trusted` any trusted party, supplied a value. `argument` adds grants made for it. */
  vouches(source: "user" | "trusted", value: Json, reading: Reading, argument?: string): boolean {
    const { supplies } = this;
    if (!supplies) return false;
    const scopes = source === "user" ? ["user"] : ["user", "tool", `for ${argument ?? ""}`];
    return scopes.some((scope) => {
      const supply = supplies.get(scope);
      if (!supply) return false;
      if (typeof value === "string") return supply.hasText(value, reading);
      if (typeof value === "boolean") return supply.values.has(String(value));
      return spellings(value).some((text) => supply.hasText(text, "exact"));
    });
  }
}

function scopesOf(grant: Grant): string[] {
  return grant.for?.map((argument) => `for ${argument}`) ?? [grant.by];
}

/** The one text of a number: `1200.0` is 1200, but a number that a double would round keeps every digit. */
export function numberText(value: Json): string | undefined {
  const number = numberValue(value);
  if (number === undefined || typeof value === "number") return number?.toString();
  const { text } = value as { text: string };
  return /^-?\d{1,15}\.0+$/.test(text) ? String(number) : text;
}

/** How a person may have written a number: also with cents, unless that makes a small number look long. */
function spellings(value: Json): string[] {
  const text = numberText(value);
  if (text === undefined) return [];
  if (SMALL_NUMBER.test(text) || !/^-?\d+(?:\.\d)?$/.test(text)) return [text];
  return text.includes(".") ? [text, `${text}0`] : [text, `${text}.0`, `${text}.00`];
}
