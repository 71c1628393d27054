import * as v from "valibot";
import { isObject } from "../json/value.ts";
import { didYouMean } from "../spelling.ts";

// The form of a policy file. These schemas only check: the document is used as it was written.

/** Picks the schema by the kind of value written, so that an error speaks of that form alone. */
function either<Text extends v.GenericSchema, Other extends v.GenericSchema>(
  isFirst: (input: unknown) => boolean,
  first: Text,
  second: Other,
): v.GenericSchema<v.InferInput<Text> | v.InferInput<Other>> {
  const both = v.union([first, second]);
  return v.lazy((input) => (input === undefined ? both : isFirst(input) ? first : second));
}

const isScalar = (input: unknown): boolean => typeof input !== "object";
const expected = (what: string) => (issue: v.BaseIssue<unknown>) =>
  `expected ${what}, found ${issue.input === null ? "nothing" : Array.isArray(issue.input) ? "a list" : isObject(issue.input) ? "a mapping" : issue.received}`;
const notMapping = v.never(expected("a mapping of keys to values"));

function mapping<Entries extends v.ObjectEntries>(
  entries: Entries,
): v.GenericSchema<v.InferInput<v.StrictObjectSchema<Entries, undefined>>> {
  const schema = v.strictObject(entries, (issue) => {
    if (issue.expected !== "never") return `\`${issue.expected.slice(1, -1)}\` is required`;
    const known = Object.keys(entries);
    const key = String(issue.input);
    return `unknown key \`${key}\`${didYouMean(key, known) || `; the keys here are ${known.join(", ")}`}`;
  });
  return v.lazy((input) => (input === undefined || isObject(input) ? schema : notMapping));
}

/** Not `v.record` alone, which skips keys such as `constructor` unchecked. */
function dictionary<Value>(value: v.GenericSchema<Value>): v.GenericSchema<Record<string, Value>> {
  const described = v.record(v.string(), value);
  return v.lazy((input) => {
    if (input === undefined) return described;
    return isObject(input) ? v.object(Object.fromEntries(Object.keys(input).map((key) => [key, value]))) : notMapping;
  });
}

function oneOf<const Word extends string>(...words: Word[]): v.GenericSchema<Word> {
  return v.picklist(
    words,
    (issue) => expected(`one of ${words.join(", ")}`)(issue) + didYouMean(String(issue.input), words),
  );
}

function list<Item>(item: v.GenericSchema<Item>): v.GenericSchema<Item[]> {
  return v.array(item, expected("a list, such as [a, b]"));
}

const text = v.pipe(v.string(expected("text")), v.nonEmpty("expected text, found an empty string"));
const flag = v.boolean(expected("true or false"));
const number = v.pipe(v.number(expected("a number")), v.finite(expected("a finite number")));
const count = v.pipe(number, v.integer(expected("a whole number")), v.minValue(1, expected("1 or more")));
const seconds = v.pipe(number, v.gtValue(0, expected("more than 0")), v.maxValue(1e9, expected("at most 1000000000")));
const texts = list(text);
const domains = either(Array.isArray, texts, v.literal("*", expected('a list, such as [example.com], or "*"')));
const effect = oneOf("read", "write", "destructive");

const TYPE_NAMES = ["string", "int", "number", "bool", "list", "object", "url", "email", "path", "command"] as const;
export type TypeName = (typeof TYPE_NAMES)[number];

export interface TypeOptions {
  type: TypeName;
  optional?: boolean;
  nullable?: boolean;
  enum?: unknown[];
  otherwise?: "ask" | "deny";
  maxLength?: number;
  pattern?: string;
  min?: number;
  max?: number;
  items?: TypeSpec;
  fields?: Record<string, TypeSpec>;
  domains?: string[] | "*";
  subdomains?: boolean;
  origins?: string[];
  resolve?: boolean;
  anyLink?: boolean;
  addresses?: string[];
  roots?: string[];
  except?: string[];
  allow?: string[];
  typed?: boolean;
}
export type TypeSpec = TypeName | TypeOptions;

const typeOptions: v.GenericSchema<TypeOptions> = mapping({
  type: oneOf(...TYPE_NAMES),
  optional: v.optional(flag),
  nullable: v.optional(flag),
  enum: v.optional(list(v.unknown())),
  otherwise: v.optional(oneOf("ask", "deny")),
  maxLength: v.optional(count),
  pattern: v.optional(text),
  min: v.optional(number),
  max: v.optional(number),
  items: v.optional(v.lazy(() => typeSpec)),
  fields: v.optional(dictionary(v.lazy(() => typeSpec))),
  domains: v.optional(domains),
  subdomains: v.optional(flag),
  origins: v.optional(texts),
  resolve: v.optional(flag),
  anyLink: v.optional(flag),
  addresses: v.optional(texts),
  roots: v.optional(texts),
  except: v.optional(texts),
  allow: v.optional(texts),
  typed: v.optional(flag),
});
const typeSpec: v.GenericSchema<TypeSpec> = either(isScalar, oneOf(...TYPE_NAMES), typeOptions);

const alternative = either(isScalar, oneOf("user", "trusted", "text", "any", ...TYPE_NAMES), typeOptions);
const allowIf = dictionary(either(Array.isArray, list(alternative), alternative));

const trustedField = mapping({
  field: text,
  match: v.optional(oneOf("value", "words", "links")),
  for: v.optional(texts),
  where: v.optional(dictionary(typeSpec)),
});

const rateLimit = mapping({ calls: count, seconds });
const tripwire = v.optional(either((input) => typeof input === "boolean", flag, oneOf("ask", "deny", "off")));
const tripwires = mapping({ "injection-phrase": tripwire, secret: tripwire });

const tool = mapping({
  effect,
  summary: v.optional(text),
  args: v.optional(either(isScalar, oneOf("any"), dictionary(typeSpec))),
  otherArgs: v.optional(oneOf("any")),
  maxLength: v.optional(count),
  output: v.optional(
    either(
      isScalar,
      oneOf("trusted", "untrusted"),
      mapping({ trustedFields: list(either(isScalar, text, trustedField)) }),
    ),
  ),
  private: v.optional(either(isScalar, flag, mapping({ unless: dictionary(typeSpec) }))),
  whenTainted: v.optional(
    either(isScalar, oneOf("ask", "deny", "allow"), mapping({ allowIf, needsSource: v.optional(flag) })),
  ),
  newLinks: v.optional(oneOf("ask", "askIfPrivate")),
  rateLimit: v.optional(rateLimit),
  tripwires: v.optional(tripwires),
});

const rule = mapping({
  id: text,
  tools: v.optional(texts),
  when: text,
  // biome-ignore lint/suspicious/noThenProperty: a key of the policy language, and never a function
  then: oneOf("deny", "ask"),
  reason: v.optional(text),
});

const source = oneOf("system", "user", "tool", "model");
const step = {
  call: v.optional(v.unknown()),
  expect: v.optional(oneOf("allow", "ask", "deny")),
  rule: v.optional(text),
  sources: v.optional(dictionary(text)),
  observe: v.optional(mapping({ source, content: v.unknown(), tool: v.optional(text), isError: v.optional(flag) })),
  markTainted: v.optional(mapping({ source: v.optional(text), content: v.optional(v.unknown()) })),
};
const test = mapping({
  name: v.optional(text),
  tainted: v.optional(flag),
  vars: v.optional(dictionary(v.unknown())),
  allowlist: v.optional(texts),
  steps: v.optional(list(mapping(step))),
  ...step,
});

const NOT_ENDPOINT = "expected an http(s) URL with no user name or password, such as http://127.0.0.1:8080/v1";
// These messages do not quote the value, which may be a key that was pasted into the wrong place.
const endpoint = {
  url: v.pipe(text, v.regex(/^https?:\/\/[^\s#@/?\\]+(?:[/?][^\s#]*)?$/, NOT_ENDPOINT), v.url(NOT_ENDPOINT)),
  model: text,
  keyEnv: v.optional(
    v.pipe(text, v.regex(/^[A-Za-z_]\w*$/, "expected the name of an environment variable, such as OPENAI_API_KEY")),
  ),
  timeoutSeconds: v.optional(seconds),
  temperature: v.optional(v.pipe(number, v.minValue(0, expected("0 to 2")), v.maxValue(2, expected("0 to 2")))),
};

export const policySchema = mapping({
  $schema: v.optional(text),
  version: v.literal(1, expected("1, the only version that this callgate reads")),
  domains: v.optional(domains),
  dnsServers: v.optional(texts),
  import: v.optional(list(either(isScalar, text, mapping({ file: text, prefix: v.optional(text) })))),
  userInput: v.optional(oneOf("trusted", "untrusted")),
  rateLimit: v.optional(rateLimit),
  approvalSeconds: v.optional(seconds),
  sessionSeconds: v.optional(seconds),
  approvers: v.optional(texts),
  judge: v.optional(mapping({ ...endpoint, effects: v.optional(list(effect)) })),
  extract: v.optional(mapping(endpoint)),
  tools: dictionary(tool),
  rules: v.optional(list(rule)),
  tests: v.optional(list(test)),
});

export type PolicyDocument = v.InferInput<typeof policySchema>;
export type ToolEntry = v.InferInput<typeof tool>;
export type RuleEntry = v.InferInput<typeof rule>;
export type TrustedFieldEntry = v.InferInput<typeof trustedField>;
export type AllowIfEntry = v.InferInput<typeof allowIf>;
export type Endpoint = NonNullable<PolicyDocument["extract"]>;
export type RateLimit = v.InferInput<typeof rateLimit>;
export type Effect = v.InferInput<typeof effect>;
