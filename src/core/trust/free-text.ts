import { unwrapped } from "./borders.ts";
import { isHostName, trimLink } from "./links.ts";

// Finds whatever a mail client, chat program or browser might turn into a link. What this misses goes out unasked, so
// it errs towards finding too much: a piece of text that merely holds a link counts as one, and is then not trusted.

const MARKDOWN_TARGET = /\]\(\s{0,200}<?((?:[^\s()<>]|\([^\s()]{0,200}\)){0,2000})/g;
const HTML_TARGET =
  /(?:[\s"'/](?:href|src|srcset|action|formaction|poster|background|data|ping)\s{0,200}=|[\s:,]url\()\s{0,200}(?:"([^"]{0,2000})|'([^']{0,2000})|([^\s>)]{0,2000}))/gi;
const HTML_TAG = /<[a-z]/i;
const SCHEME = /[a-z]:[/\\]{2}|\b(?:https?|ftp|file|mailto|javascript|vbscript|sms|tel):[^\s*]|\bdata:\w*[/,;]/i;
const SCHEMELESS = /^[/\\]{2}(?:[\d[]|[^/\\]*[.@])|\bwww\./i;
const NAME = /[\p{L}\p{N}\p{M}\p{So}_.-]+/gu;
const MAIL_ADDRESS = /^[\w.+'-]+@[\w.-]+$/;
const NAMED_CHARACTERS: Record<string, string> = {
  amp: "&",
  period: ".",
  colon: ":",
  sol: "/",
  bsol: "\\",
  commat: "@",
};

export function linksInFreeText(text: string): string[] {
  const shown = asRendered(text);
  const targets = [...shown.matchAll(MARKDOWN_TARGET), ...(HTML_TAG.test(shown) ? shown.matchAll(HTML_TARGET) : [])];
  const links = targets
    .map((match) => match[1] ?? match[2] ?? match[3] ?? "")
    .filter((target) => target !== "" && !target.startsWith("#"));
  for (const token of shown.split(/\s+/)) {
    if (!/[.:/\\%]/.test(token)) continue;
    const pieces = token.split(/\]\(|["`<>]/).map((piece) => trimLink(piece.replace(/^(?:\w+=)?[!([{*'‘“«]*/, "")));
    const found = pieces.filter(holdsLink);
    // Beside a link, what looks like a mail address can be that link's real host.
    if (!found.every((piece) => MAIL_ADDRESS.test(unwrapped(piece)))) for (const piece of found) links.push(piece);
  }
  return links;
}

/** Undoes the spellings that a renderer or a resolver undoes. */
function asRendered(text: string): string {
  const decoded = text
    .replace(/&#(x[\da-f]+|\d+);?/gi, (entity, code: string) => {
      const point = Number(`0${code}`);
      return point <= 0x10ffff ? String.fromCodePoint(point) : entity;
    })
    .replace(
      /&([a-z]+);/g,
      (entity, name: string) => (Object.hasOwn(NAMED_CHARACTERS, name) && NAMED_CHARACTERS[name]) || entity,
    )
    .replace(/\\([.:/_-])/g, "$1");
  if (!/[^\0-\x7f]/.test(decoded)) return decoded;
  return decoded
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/[^\0-\x7f…]+/g, (run) => run.normalize("NFKC"))
    .replace(/。(?=[a-z])/gi, ".");
}

function holdsLink(piece: string): boolean {
  if (SCHEME.test(piece) || SCHEMELESS.test(piece)) return true;
  for (const match of piece.replace(/%2e/gi, ".").matchAll(NAME)) {
    // A linkifier stops at the first ending that it knows, so `shop.example-offer` and `shop.example.Then` are links.
    const labels = match[0].split(".");
    const hasEnding = labels.some((label, index) => index > 0 && labels[index - 1] !== "" && endsHost(label));
    if (hasEnding || /(?:^|[^\d.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)/.test(match[0])) return true;
    const hasPath = piece[match.index + match[0].length] === "/";
    if (hasPath && /[^.]\.[a-z]{2,63}$/i.test(match[0]) && !piece.slice(0, match.index).includes("/")) return true;
  }
  return false;
}

function endsHost(label: string): boolean {
  return isHostName(`a.${label}`) || (isHostName(`a.${/^[a-z]*/i.exec(label)?.[0]}`) && /^[a-z]+[^a-z\d]/i.test(label));
}
