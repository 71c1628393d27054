import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { CORE_SCHEMA, load, mergeTag } from "js-yaml";
import { expect, test } from "vitest";
import { policyJsonSchema } from "../scripts/policy-schema.ts";
import { STARTER } from "../src/authoring/init/starter.ts";

const published = JSON.parse(readFileSync("docs/policy.schema.json", "utf8"));
const validate = new Ajv({ strict: false, validateFormats: false }).compile(published);
const accepts = (text) => validate(load(text, { schema: CORE_SCHEMA.withTags(mergeTag) }));

test("docs/policy.schema.json is current; if not, run `npx tsx scripts/policy-schema.ts`", () => {
  expect(published).toEqual(JSON.parse(JSON.stringify(policyJsonSchema())));
});

test("it accepts the starter and the example policies", () => {
  const examples = readdirSync("examples", { recursive: true })
    .filter((file) => /\.ya?ml$/.test(file))
    .map((file) => readFileSync(`examples/${file}`, "utf8"))
    .filter((text) => /^version: 1$/m.test(text));
  expect(examples.length).toBeGreaterThan(0);
  for (const text of [STARTER, ...examples]) expect(accepts(text), JSON.stringify(validate.errors)).toBe(true);
});

test.each([
  ["domains:", "domain:"],
  ["private: true", "privat: true"],
  ["effect: write", "effect: writ"],
  ["roots:", "root:"],
  ["allowIf:", "allowif:"],
  ["to: user", "to: usr"],
  ["rule: tainted", "rules: tainted"],
])("it rejects %s misspelt as %s", (right, wrong) => {
  expect(STARTER).toContain(right);
  expect(accepts(STARTER.replace(right, wrong))).toBe(false);
});
