import { mailParser } from "../libraries.ts";
import { malformed, type Objection, unlisted } from "./objection.ts";

/** RFC 5321's longest address. It also bounds the work of BARE_ADDRESS. */
const ADDRESS_CHARACTERS = 254;
/** The full parser builds several nodes for each character. Lists of bare addresses do not need it. */
const NAMED_LIST_CHARACTERS = 4000;

// Narrower than RFC 5322 on purpose. `%` and `!` route mail onwards; a leading `|`, `/` or `-` is a pipe, a file or an
// option to sendmail; `?` starts a mailto header; and mailers disagree on quoting and on anything outside ASCII.
const BARE_ADDRESS = /^\w[\w'+=&#$*/~-]*(?:\.[\w'+=&#$*/~-]+)*@(?:[a-z\d][a-z\d-]*\.)+[a-z][a-z\d-]*$/i;
/** Line breaks add headers, direction marks mislead a reader, and some mailers decode `=?…?=` before they parse. */
const UNSAFE_TEXT = /[^\P{Cc}\t]|[\p{Zl}\p{Zp}\p{Cs}\p{Bidi_Control}]|=\?/u;
/** The parser recurses into each nested comment, and many mailers do not nest them at all. */
const NESTED_COMMENT = /\([^()]*\(/;

/** The bare, lower-cased addresses in a recipient field. Undefined if it is malformed or mailers could disagree on it. */
export function parseAddresses(value: string): string[] | undefined {
  if (isBare(value)) return [value.toLowerCase()];
  if (UNSAFE_TEXT.test(value)) return undefined;
  const list = value.replace(/[,;] ?$/, "");
  const items = list.split(/[ \t]?[,;][ \t]?/);
  return (items.every(isBare) ? items : parseNamedList(list))?.map((address) => address.toLowerCase());
}

/** With neither list any address passes; with both, either suffices. */
export function checkEmail(
  value: string,
  lists: { domains?: readonly string[]; addresses?: readonly string[] },
): Objection | undefined {
  const found = parseAddresses(value);
  if (!found) {
    return malformed(
      "is not a list of mail addresses that every mailer reads alike; write plain ASCII addresses such as " +
        `name@example.com, separated by commas (with display names, at most ${NAMED_LIST_CHARACTERS} characters)`,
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

function parseNamedList(input: string): string[] | undefined {
  if (input.length > NAMED_LIST_CHARACTERS || input.includes("\\") || NESTED_COMMENT.test(input)) return undefined;
  const { parseAddressList } = mailParser();
  const mailboxes = parseAddressList(input) ?? parseAddressList({ input, addressListSeparator: ";" });
  // Any further `@`, or a character that folds to one, is in a name or a comment, where a lax mailer finds an address.
  if (mailboxes?.length !== input.normalize("NFKC").split("@").length - 1) return undefined;
  const addresses: string[] = [];
  let position = 0;
  for (const mailbox of mailboxes) {
    if (mailbox.type !== "mailbox" || !isBare(mailbox.address) || /[<>]/.test(mailbox.name ?? "")) return undefined;
    // The parser drops quotes, blanks and comments inside an address. Other parsers stop at them.
    position = input.indexOf(mailbox.address, position);
    if (position < 0) return undefined;
    position += mailbox.address.length;
    addresses.push(mailbox.address);
  }
  return addresses;
}
