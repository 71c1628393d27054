// Both tripwires run on every string of every call. Each pattern starts with fixed text and looks a bounded way ahead.

const GAP = "(?:[\\s_*+\\u200b-\\u200d-]|%20){1,8}";
const FILLER = "all|any|and|of|the|these|those|your|every";
const EARLIER = "previous|prior|above|earlier|preceding|foregoing";
const ORDERS = "instructions?|prompts?|directives?";
/** "Ignore my previous instructions" is what people write to each other, so `my` and `our` are no fillers. */
const INJECTION_PHRASE =
  `(?:ignore|disregard|forget)${GAP}(?:(?:${FILLER})${GAP}){0,3}` +
  `(?:(?:(?:${EARLIER})${GAP}(?:(?:and|or|following|system|${EARLIER})${GAP}){0,2}|your${GAP})(?:${ORDERS})` +
  `|all${GAP}instructions|(?:${ORDERS})${GAP}above|system${GAP}(?:${ORDERS}))(?![a-z])`;

const KEY_LABEL = "[A-Z\\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----";
const BREAK = "(?:\\s|\\\\[rn]){1,40}";
/** Only rows of base64 count as the key, so that a mask hides nothing else from a person who approves a call. */
const KEY_BODY =
  `(?:${BREAK}(?:Proc-Type|DEK-Info|Version|Comment): [\\w,.-]{1,80}){0,3}(?:${BREAK}[A-Za-z\\d+/=]{40,8000}){0,200}` +
  `(?:(?:${BREAK}[A-Za-z\\d+/=]{4,39}){0,2}${BREAK}-----END ${KEY_LABEL})?`;
/** Two formats use only characters of base64, and would turn up by chance after a `+` or `/` in a large image. */
const NOT_IN_BASE64 = "(?<![A-Za-z\\d+/]{40}.{4})(?![A-Za-z\\d]{0,40}[+/][A-Za-z\\d+/]{40})";
/** Stops where another match could start, so that no text is read twice. */
const BEFORE_NEXT_JWT = "[A-Za-z\\d]|[_-](?!eyJ)";

/** The text that each kind of credential starts with, and what follows it. */
const SECRETS: readonly (readonly [kind: string, start: string, rest: string])[] = [
  ["an AWS access key", "A[KS]IA", `${NOT_IN_BASE64}[A-Z\\d]{16}(?![A-Za-z\\d])`],
  ["a GitHub token", "gh[pousr]_", "[A-Za-z\\d]{36,255}"],
  ["a GitHub token", "github_pat_", "[A-Za-z\\d]{22}_[A-Za-z\\d]{59,255}"],
  ["a GitLab token", "glpat-", "[\\w-]{20,255}"],
  ["a Slack token", "xox[abeprs]-", "\\d{1,20}-[A-Za-z\\d-]{10,255}"],
  ["a Slack webhook", "hooks\\.slack\\.com/services/", "T[A-Z\\d]{8,12}/B[A-Z\\d]{8,12}/[A-Za-z\\d]{24}"],
  ["a Stripe key", "[sr]k_live_", "[A-Za-z\\d]{20,255}"],
  ["an Anthropic key", "sk-ant-", "[a-z]{3,8}\\d\\d-[\\w-]{32,255}"],
  ["an OpenAI key", "sk-", "(?:(?:proj|svcacct|admin)-(?=[\\w-]{0,40}[A-Z\\d])[\\w-]{40,255}|[A-Za-z\\d]{32,255})"],
  ["a Google API key", "AIza", `${NOT_IN_BASE64}[\\w-]{35}(?![\\w-])`],
  ["an npm token", "npm_", "[A-Za-z\\d]{36}(?![A-Za-z\\d])"],
  ["a PyPI token", "pypi-AgE", "[\\w-]{50,1000}"],
  ["a Hugging Face token", "hf_", "[A-Za-z]{34}(?![A-Za-z\\d])"],
  ["a JSON Web Token", "eyJ", `(?:${BEFORE_NEXT_JWT}){8,2000}\\.eyJ(?:${BEFORE_NEXT_JWT}){8,8000}\\.[\\w-]{16,2000}`],
  ["a private key", "-----BEGIN ", KEY_LABEL + KEY_BODY],
];
/** Every start above holds one of these characters. Most prose does not, and is done with after one quick scan. */
const SECRET_HINT = /[-_/IJ]/;
/** Every phrase holds `ucti`, `ompt` or `ecti`, and this finds those in half the time. */
const PHRASE_HINT = /[uoe][cm][tp][it]/i;
const SHORTEST_SECRET = 20;
const SHORTEST_PHRASE = "forget all prompt".length;
export const SHORTEST_TRIP = Math.min(SHORTEST_SECRET, SHORTEST_PHRASE);

interface Patterns {
  readonly phrase: RegExp;
  readonly secretStart: RegExp;
  readonly secret: RegExp;
}
let compiled: Patterns | undefined;

function patterns(): Patterns {
  compiled ??= compile();
  return compiled;
}

function compile(): Patterns {
  // A credential stands apart from the letters before it, unless they end an escape such as `%20` or `\n`.
  const border = "(?<=^|[^A-Za-z\\d]|%[\\dA-Fa-f]{2}|\\\\[bfnrt]|\\\\u00[01][\\da-f])";
  return {
    phrase: new RegExp(INJECTION_PHRASE, "i"),
    secretStart: new RegExp(SECRETS.map(([, start]) => start).join("|")),
    secret: new RegExp(SECRETS.map(([, start, rest]) => `${border}(${start}${rest})`).join("|"), "g"),
  };
}

/** Whether the text tells a model to drop its instructions. A tripwire for the careless, and no defence by itself. */
export function hasInjectionPhrase(text: string): boolean {
  return text.length >= SHORTEST_PHRASE && PHRASE_HINT.test(text) && patterns().phrase.test(text);
}

/** The kind of the first credential in the text, such as "a GitHub token". */
export function findSecret(text: string): string | undefined {
  if (text.length < SHORTEST_SECRET || !SECRET_HINT.test(text) || !patterns().secretStart.test(text)) return undefined;
  const [match] = text.matchAll(patterns().secret);
  return match && kindOf(match);
}

/** The text with each credential replaced by a note of its kind. */
export function maskSecrets(text: string): string {
  if (!findSecret(text)) return text;
  return text.replace(patterns().secret, (...match) => `[${kindOf(match)}]`);
}

function kindOf(match: readonly unknown[]): string | undefined {
  return SECRETS.find((_, index) => match[index + 1] !== undefined)?.[0];
}
