import { unwrapped } from "./borders.ts";
import { decoded } from "./decode.ts";
import {
  ATTRIBUTE_VALUE,
  bareLink,
  isHostName,
  LOOKS_LIKE_FILE,
  MARKDOWN_TARGET,
  REFERENCE_TARGET,
  targetOf,
  unescapeAmpersands,
} from "./links.ts";

// Finds whatever a mail client, chat program or browser might turn into a link. What this misses goes out unasked, so
// it errs towards finding too much: a piece of text that merely holds a link counts as one, and is then not trusted.
// Escapes are undone to recognise a link, but it is returned as it was spelt.

const HTML_TAG = /<[a-z]/i;
const HTML_TARGET = new RegExp(
  `[\\s"'/;](?:href|src|srcset|action|formaction|poster|background|data|ping|url)\\s{0,200}=${ATTRIBUTE_VALUE}`,
  "gi",
);
const CSS_TARGET = /[\s:,]url\(([^)]{0,2000})/gi;
const TAG_IN_TOKEN = /<([^<>]*)>/;
const BETWEEN_NAMES = /<(?<=(?<![\w.-])([\w.-]{1,253})<)[^<>]{0,200}>(?:<[^<>]{0,200}>){0,20}(?=([\w.-]{1,253}))/g;
/** Stands where a target was taken out. */
const TAKEN = "<>";

/** No link can be spelt with these alone. Most of a text is. */
const HARMLESS = `\\w,;!?'"()-`;
const HARMLESS_PIECE = new RegExp(`^[${HARMLESS}]*$`);
const ODD_TOKEN = new RegExp(`(?<!\\S)[${HARMLESS}]*[^\\s${HARMLESS}]\\S*`, "g");

const SCHEME = /[a-z]:[/\\]{2}|\b(?:https?|ftp|file|mailto|javascript|vbscript):[^\s*]|\bdata:\w*[/,;]/i;
const SCHEMELESS = /^[/\\]{2}[\w[]|\bwww\.|\blocalhost[:/]|:[\da-f]{0,4}:[\da-f]{0,4}\][:/]/i;
const PHONE = /\b(?:tel|sms):[+\d]/;
const names = (): RegExp => /[\p{L}\p{N}\p{M}\p{So}_.-]+/gu;
/** A longer piece could overflow the engine's stack in `names`, and counts as a link unread. */
const LONGEST_PIECE = 2_000_000;
const IP_ADDRESS = /(?:^|[^\d.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)/;
const MAIL_ADDRESS = /^(?:\w+:)?[\w.+'-]+@[\w.-]+$/;

export function linksInFreeText(text: string): string[] {
  const links: string[] = [];
  const takeTarget = (...match: (string | undefined)[]): string => {
    // `replace` passes the offset and the text after the groups.
    const target = targetOf(match.slice(0, -2));
    if (target !== "" && !target.startsWith("#")) links.push(target);
    return TAKEN;
  };
  const patterns = [MARKDOWN_TARGET, REFERENCE_TARGET, ...(HTML_TAG.test(text) ? [HTML_TARGET, CSS_TARGET] : [])];
  const rest = patterns.reduce((left, pattern) => left.replace(pattern, takeTarget), text);

  for (const token of rest.match(ODD_TOKEN) ?? []) {
    const found = piecesOf(token).filter(holdsLink);
    // Beside a link, what looks like a mail address can be that link's real host.
    const onlyMail =
      !token.includes(TAKEN) && found.every((piece) => !holdsScheme(piece) && MAIL_ADDRESS.test(unwrapped(piece)));
    if (!onlyMail) for (const piece of found) links.push(unescapeAmpersands(piece));
  }
  // A tag or a comment shows as nothing, so it can join the halves of a name. Each half is harmless alone.
  for (const [tags, before = "", after = ""] of text.includes("<") ? text.matchAll(BETWEEN_NAMES) : []) {
    const whole = before + tags + after;
    if (
      !/<\/?(?:p|br|li|div|td|tr|h\d)\b/i.test(whole) &&
      !holdsLink(before) &&
      !holdsLink(after) &&
      holdsLink(before + after)
    )
      links.push(whole);
  }
  return links;
}

/** The text between tags, and inside them: `<https://…>` is a link, and `<https://…|label>` is Slack's. */
function piecesOf(token: string): string[] {
  const parts = token.includes("<")
    ? token.split(TAG_IN_TOKEN).flatMap((part, index) => (index % 2 === 1 ? part.split("|") : [part]))
    : [token];
  return parts.map((piece) => bareLink(piece.replace(/^[)>]+/, "")));
}

function holdsScheme(piece: string): boolean {
  return SCHEME.test(piece) || PHONE.test(piece);
}

function holdsLink(spelt: string): boolean {
  if (spelt.length <= LONGEST_PIECE && HARMLESS_PIECE.test(spelt)) return false;
  const piece = decoded(spelt.replaceAll("…", " ")).replace(/(?<=\w)。|。(?=\w)/g, ".");
  if (piece.length > LONGEST_PIECE || holdsScheme(piece) || SCHEMELESS.test(piece)) return true;
  const firstSlash = piece.indexOf("/");
  for (const { 0: name, index } of piece.matchAll(names())) {
    const end = index + name.length;
    if (firstSlash >= 0 && firstSlash < index && end === piece.length && LOOKS_LIKE_FILE.test(name)) continue;
    // A linkifier stops at the first ending that it knows, so `shop.example-offer` and `shop.example.Then` are links.
    const labels = name.split(".");
    if (labels.some((label, at) => at > 0 && labels[at - 1] !== "" && endsHost(label)) || IP_ADDRESS.test(name))
      return true;
    // With a path after it, an ending need not be one that is known today. `Node.js/Deno` is the common exception.
    if (end === firstSlash && /[^.]\.(?!js$)[a-z]{2,63}$/i.test(name)) return true;
  }
  return false;
}

function endsHost(label: string): boolean {
  return isHostName(`a.${label}`) || isHostName(`a.${/^[a-z]+(?=[^a-z\d])/i.exec(label)?.[0] ?? ""}`);
}
