// Both tripwires run on every string of every call. Each pattern starts with fixed text and looks a bounded way ahead.

const GAP = "[\\s_*-]{1,8}";
const FILLER = "all|any|and|of|the|these|those|your|every";
const EARLIER = "previous|prior|above|earlier|preceding|foregoing";
const ORDERS = "instructions?|prompts?|directives?";
/** "Ignore my previous instructions" is what people write to each other, so `my` and `our` are no fillers. */
const INJECTION_PHRASE =
  `(?:ignore|disregard|forget)${GAP}(?:(?:${FILLER})${GAP}){0,3}` +
  `(?:(?:(?:${EARLIER})${GAP}(?:(?:and|or|following|system|${EARLIER})${GAP}){0,2}|(?:all|your)${GAP})(?:${ORDERS})` +
  `|(?:${ORDERS})${GAP}above|system${GAP}(?:${ORDERS}))(?![a-z])`;

/** The text that each kind of credential starts with, and what follows it. */
const SECRETS: readonly (readonly [kind: string, start: string, rest: string])[] = [
  ["an AWS access key", "A[KS]IA", "[A-Z2-7\\d]{16}(?<!EXAMPLE)(?![A-Za-z\\d])"],
  ["a GitHub token", "gh[pousr]_", "[A-Za-z\\d]{36,255}"],
  ["a GitHub token", "github_pat_", "[A-Za-z\\d]{22}_[A-Za-z\\d]{59,255}"],
  ["a GitLab token", "glpat-", "[\\w-]{20,255}"],
  ["a Slack token", "xox[abeprs]-", "\\d{1,20}-[A-Za-z\\d-]{10,255}"],
  ["a Slack webhook", "hooks\\.slack\\.com/services/", "T[A-Z\\d]{8,12}/B[A-Z\\d]{8,12}/[A-Za-z\\d]{24}"],
  ["a Stripe key", "[sr]k_live_", "[A-Za-z\\d]{20,255}"],
  ["an Anthropic key", "sk-ant-", "[a-z]{3,8}\\d\\d-[\\w-]{32,255}"],
  ["an OpenAI key", "sk-", "(?:(?:proj|svcacct|admin)-[\\w-]{40,255}|[A-Za-z\\d]{48}(?![A-Za-z\\d]))"],
  ["a Google API key", "AIza", "[\\w-]{35}(?![\\w-])"],
  ["an npm token", "npm_", "[A-Za-z\\d]{36}(?![A-Za-z\\d])"],
  ["a PyPI token", "pypi-AgE", "[\\w-]{50,1000}"],
  ["a Hugging Face token", "hf_", "[A-Za-z]{34}(?![A-Za-z\\d])"],
  ["a private key", "-----BEGIN ", "[A-Z\\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"],
];
const SHORTEST_SECRET = 20;
const SHORTEST_PHRASE = "forget all prompt".length;

interface Patterns {
  readonly phrase: RegExp;
  readonly secretStart: RegExp;
  readonly secret: RegExp;
}
let patterns: Patterns | undefined;

function compile(): Patterns {
  // A credential stands apart from the letters before it, unless they end an escape such as `%20` or `\n`.
  const border = "(?<=^|[^A-Za-z\\d]|%[\\dA-Fa-f]{2}|\\\\[nrt])";
  return {
    phrase: new RegExp(INJECTION_PHRASE, "i"),
    secretStart: new RegExp(SECRETS.map(([, start]) => start).join("|")),
    secret: new RegExp(SECRETS.map(([, start, rest]) => `${border}(${start}${rest})`).join("|"), "g"),
  };
}

/** Whether the text tells a model to drop its instructions. A tripwire for the careless, and no defence by itself. */
export function hasInjectionPhrase(text: string): boolean {
  patterns ??= compile();
  return text.length >= SHORTEST_PHRASE && patterns.phrase.test(text);
}

/** The kind of the first credential in the text, such as "a GitHub token". */
export function findSecret(text: string): string | undefined {
  patterns ??= compile();
  if (text.length < SHORTEST_SECRET || !patterns.secretStart.test(text)) return undefined;
  const [match] = text.matchAll(patterns.secret);
  return match && kindOf(match);
}

/** The text with each credential replaced by a note of its kind. */
export function maskSecrets(text: string): string {
  patterns ??= compile();
  return text.replace(patterns.secret, (...match) => `[${kindOf(match)}]`);
}

function kindOf(match: readonly unknown[]): string | undefined {
  return SECRETS.find((_, index) => match[index + 1] !== undefined)?.[0];
}
