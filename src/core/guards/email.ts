import { compatibilityForm } from "../text.ts";
import { malformed, type Objection, unlisted } from "./objection.ts";

// This reads the small part of RFC 5322 on which mailers agree. A parser of the whole grammar accepts much that would
// have to be refused again, and email-addresses takes most of a second on 4 KB of comments. The tests compare with it.

/** RFC 5321's longest address. It also bounds the work of BARE_ADDRESS. */
const ADDRESS_CHARACTERS = 254;

// `%` and `!` route mail onwards; a leading `|`, `/` or `-` is a pipe, a file or an option to sendmail; `?` starts a
// mailto header; and mailers disagree on quoting and on anything outside ASCII.
const BARE_ADDRESS = /^\w[\w'+=&#$*/~-]*(?:\.[\w'+=&#$*/~-]+)*@(?:[a-z\d][a-z\d-]*\.)+[a-z][a-z\d-]*$/i;
/** Line breaks add headers, direction marks mislead a reader, and some mailers decode `=?…?=` before they parse. */
const unsafeText = (): RegExp => /[^\P{Cc}\t]|[\p{Zl}\p{Zp}\p{Cs}\p{Bidi_Control}]|=\?/u;

const COMMENT = String.raw`\([^()\\<>"]*\)`;
const QUOTED = String.raw`"[^"\\<>]*"`;
const NAME = String.raw`(?:(?:[^"()\\<>@,;:[\]. \t]|${QUOTED})(?:[^"()\\<>@,;:[\]]|${QUOTED}|${COMMENT}){0,255})?`;
/** `Name <address>` or `address`, then perhaps a comment, up to the next one. */
const MAILBOX = String.raw`(?:${NAME}<([^<>]*)>|([^ \t,;(]+))[ \t]*(?:${COMMENT}[ \t]*)?(?:[,;][ \t]*|$)`;
let mailboxes: RegExp | undefined;

/** The bare, lower-cased addresses in a recipient field. Undefined if it is malformed or mailers could disagree on it. */
export function parseAddresses(value: string): string[] | undefined {
  if (isBare(value)) return [value.toLowerCase()];
  if (/[^ -~]|=\?/.test(value) && unsafeText().test(value)) return undefined;
  mailboxes ??= new RegExp(MAILBOX, "y");
  const list = value.replace(/^[ \t]+/, "");
  const addresses: string[] = [];
  let read = 0;
  mailboxes.lastIndex = 0;
  for (let match = mailboxes.exec(list); match; match = mailboxes.exec(list)) {
    const { 0: mailbox, 1: named, 2: bare } = match;
    const address = named ?? bare ?? "";
    if (!isBare(address)) return undefined;
    addresses.push(address.toLowerCase());
    read += mailbox.length;
  }
  if (read === 0 || read !== list.length) return undefined;
  // A further `@`, or a character that folds to one, is in a name or a comment, where a lax mailer finds an address.
  return compatibilityForm(list).split("@").length === addresses.length + 1 ? addresses : undefined;
}

/** With neither list any address passes; with both, either suffices. */
export function checkEmail(
  value: string,
  lists: { domains?: readonly string[]; addresses?: readonly string[] },
): Objection | undefined {
  const found = parseAddresses(value);
  if (!found) {
    return malformed(
      "is not a list of mail addresses that every mailer reads alike; write plain ASCII addresses such as name@example.com, separated by commas",
    );
  }
  const { domains, addresses } = lists;
  if (!domains && !addresses) return undefined;
  for (const address of found) {
    if (addresses?.includes(address) || domains?.includes(address.slice(address.indexOf("@") + 1))) continue;
    const where = domains?.length ? `; addresses at ${domains.join(", ")} are` : "";
    return unlisted(`has a recipient who is not listed${where}`);
  }
  return undefined;
}

function isBare(text: string): boolean {
  return text.length <= ADDRESS_CHARACTERS && BARE_ADDRESS.test(text);
}
