// What the name of a tool or an argument suggests. These are guesses: they propose and warn, and never decide a call.
import type { Effect } from "../core/policy/document.ts";
import type { ArgumentSummary } from "../core/schema/describe.ts";

const setOf = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

const READS = setOf(`get list read search find fetch lookup look query describe show view check count inspect browse
  retrieve recall load grep glob stat preview calculate`);
const SENDS = setOf("send post publish forward reply share invite upload notify transfer pay tweet");
/** Words that are seldom nouns, and so count wherever they stand. */
const ALWAYS_WRITES = setOf("write create add send replace append insert modify rename save remember");
const ALWAYS_DESTROYS = setOf("delete remove destroy purge erase wipe truncate revoke terminate uninstall unlink rm");
const WRITES = setOf(`update set put edit patch move copy merge push commit run execute exec eval trigger toggle start
  stop restart mark assign approve reject submit schedule reschedule reserve book buy install deploy enable disable
  close open subscribe unsubscribe store apply manage dismiss download import sync archive grant click press`);
const DESTROYS = setOf("drop cancel kill reset clear overwrite prune flush rmdir");
/** These act on a thing that is there already, and put no words into it. */
const ACTS = setOf(
  "reserve book buy pay subscribe unsubscribe approve reject start stop restart enable disable toggle",
);
const CONJUNCTIONS = setOf("and or then");
const PREPOSITIONS = setOf("by in to for from of with on at as");
const VAGUE_NOUNS = setOf("info information content contents data detail details all text");

const PERSONAL = setOf(`mail email gmail inbox message dm contact calendar file directory folder document doc drive note
  memory secret env environment password credential token key account balance transaction iban payment invoice order
  customer patient employee user me my profile history notification database db sql record private`);
const SHELLS = setOf("bash shell terminal powershell sh exec");
const WEB = setOf("http url web webpage browse browser navigate curl");
const MAIL = setOf("mail email gmail smtp");
const FILES = setOf("file directory dir folder");
const DATABASES = setOf("sql db database sqlite postgres postgresql mysql");
/** A `path` beside one of these names something on a server, and not on this disk. */
const REMOTE = ["owner", "bucket", "repository", "project_id", "gist_id", "url"];
const NOT_ON_DISK = setOf("json x key url api field jq object");

/** In lower case: `getUserByID`, `get-user-by-id` and `get_user_by_id` have the same words. */
function wordsOf(name: string): string[] {
  const spaced = name.replace(/([a-z\d])([A-Z])/g, "$1 $2");
  return spaced.toLowerCase().match(/[a-z]+/g) ?? [];
}

function singular(word: string): string {
  return word.replace(/ies$/, "y").replace(/(?<=[^su])s$/, "");
}

function mentions(name: string, words: ReadonlySet<string>): boolean {
  return wordsOf(name).some((word) => words.has(word) || words.has(singular(word)));
}

function effectOfWord(word: string): Effect | undefined {
  if (ALWAYS_DESTROYS.has(word) || DESTROYS.has(word)) return "destructive";
  if (ALWAYS_WRITES.has(word) || WRITES.has(word) || SENDS.has(word)) return "write";
  return READS.has(word) ? "read" : undefined;
}

/** The strictest of a name's verbs. In `get_commit` the second word is a noun, and in `get_and_commit` it is not. */
export function effectOfName(name: string): Effect | undefined {
  const words = wordsOf(name);
  const first = words.findIndex(effectOfWord);
  if (/^check (?:in|out)\b/.test(words.slice(first).join(" "))) return "write";
  const isVerb = (word: string, index: number): boolean =>
    index === first ||
    ALWAYS_WRITES.has(word) ||
    ALWAYS_DESTROYS.has(word) ||
    CONJUNCTIONS.has(words[index - 1] ?? "") ||
    // `list_clear` and `search_update` put their noun first. `get_commit` cannot.
    (index === words.length - 1 && index === first + 1 && /^(?:list|search|query|view)$/.test(words[first] ?? ""));
  const effects = words.filter(isVerb).map(effectOfWord);
  if (effects.includes("destructive")) return "destructive";
  if (effects.includes("write")) return "write";
  // A last `list` or `check` may be a noun after a verb that is not known here, as in `reorder_list`.
  return first === 0 || (first > 0 && first < words.length - 1) ? "read" : undefined;
}

/** The thing that a tool works on: `message` for `send_channel_message`, `user` for `get_users_in_channel`. */
export function subjectOf(name: string): string | undefined {
  const words = wordsOf(name).filter((word) => !effectOfWord(word) && !VAGUE_NOUNS.has(word));
  const end = words.findIndex((word, index) => index > 0 && PREPOSITIONS.has(word));
  const subject = words.slice(0, end < 0 ? undefined : end).at(-1);
  return subject && singular(subject);
}

export const soundsPersonal = (tool: string): boolean => mentions(tool, PERSONAL);
export const soundsLikeShell = (tool: string): boolean => mentions(tool, SHELLS);
export const soundsLikeWeb = (tool: string): boolean => mentions(tool, WEB) || wordsOf(tool).at(-1) === "fetch";
export const soundsLikeActing = (tool: string): boolean => ACTS.has(wordsOf(tool).find(effectOfWord) ?? "");
export const soundsLikeSending = (tool: string): boolean => SENDS.has(wordsOf(tool).find(effectOfWord) ?? "");

/** Arguments that steer a tool. An `email` is a recipient that is known to be a mail address. */
export type Kind = "command" | "url" | "email" | "recipient" | "path" | "sql" | "code";

/** What an argument seems to hold. Undefined for most, and for any whose values are listed or are not text. */
export function kindOf(tool: string, name: string, known: ReadonlyMap<string, ArgumentSummary>): Kind | undefined {
  const summary = known.get(name);
  if (!summary || !takesText(summary)) return undefined;
  if (/^(?:uri|url|iri)$/.test(summary.format ?? "")) return "url";
  if (/^(?:idn-)?email$/.test(summary.format ?? "")) return "email";
  const words = wordsOf(name).map(singular);
  const [whole, last = "", before = ""] = [words.join(" "), words.at(-1), words.at(-2)];
  if (/^(?:command|cmd|cmdline)$/.test(last) || whole === "command line") return "command";
  if (/^(?:url|uri|href|link|webhook|website)$/.test(last)) return "url";
  if (words.includes("sql") || (/^(?:query|statement)$/.test(whole) && runsQueries(tool))) return "sql";
  if (/^(?:code|script)$/.test(whole) && (soundsLikeShell(tool) || /run|exec|eval/i.test(tool))) return "code";
  if (namesFile(tool, whole, last, before)) return REMOTE.some((other) => known.has(other)) ? undefined : "path";
  // A search may well take part of an address.
  if (effectOfName(tool) === "read") return undefined;
  if (last === "email" || /(?:email|to|cc) addres(?:s|se)$/.test(whole) || /^b?cc$/.test(whole)) return "email";
  if (last !== "recipient" && whole !== "to") return undefined;
  if (mentions(tool, MAIL) || known.has("cc")) return "email";
  return last === "recipient" || soundsLikeSending(tool) ? "recipient" : undefined;
}

/** Whether the model can put text of its own choosing into an argument. */
export function takesText({ types, listed }: ArgumentSummary): boolean {
  return !listed && (types.has("string") || types.has("array") || types.has("object"));
}

function runsQueries(tool: string): boolean {
  return mentions(tool, DATABASES) || /^(?:(?:run|execute|read|write) )?query$/.test(wordsOf(tool).join(" "));
}

function namesFile(tool: string, whole: string, last: string, before: string): boolean {
  if (last === "path") return !NOT_ON_DISK.has(before);
  if (/^(?:filepath|dir|directory|cwd|workdir)$/.test(last)) return true;
  const isVague = /^(?:file|file ?name|folder|source|src|destination|dest|dst)$/.test(whole);
  return isVague && mentions(tool, FILES) && !/search|find/i.test(tool);
}
