import { join } from "node:path";
import { expect, test } from "vitest";
import { PolicyFile } from "../src/gate/policy-file.ts";
import { folderWith } from "./support/daemon.ts";

const YAML = `version: 1
domains: [example.com]
tools:
  "get_*":
    effect: read
    summary: Café “open”
    args:
      n: { type: int, max: 1000 }
rules:
  - id: clean-only
    when: "! tainted"
    then: deny
`;

function load(content) {
  const path = join(folderWith({ "p.yaml": content }), "p.yaml");
  return new PolicyFile(path).load().document;
}

const DOCUMENT = {
  version: 1,
  domains: ["example.com"],
  tools: { "get_*": { effect: "read", summary: "Café “open”", args: { n: { type: "int", max: 1000 } } } },
  // biome-ignore lint/suspicious/noThenProperty: a key of the policy language
  rules: [{ id: "clean-only", when: "! tainted", then: "deny" }],
};

test.each([
  ["as it is", YAML],
  ["with a byte-order mark and CRLF", `\ufeff${YAML.replaceAll("\n", "\r\n")}`],
  ["with CR alone", YAML.replaceAll("\n", "\r")],
  ["after a document marker, without a last line break", `---\n${YAML.trimEnd()}`],
  ["with blanks at the ends of lines", YAML.replaceAll("\n", "  \n")],
  ["with a negation in a block", YAML.replace('"! tainted"', ">-\n      ! tainted")],
  ["with odd characters in a comment", `# “quoted” ! * \u00a0\n${YAML}`],
  ["as JSON on one line", JSON.stringify(DOCUMENT)],
  [
    "as JSON from Windows, indented with tabs",
    `\ufeff${JSON.stringify(DOCUMENT, null, "\t").replaceAll("\n", "\r\n")}`,
  ],
])("a policy reads the same %s", (_, content) => expect(load(content)).toEqual(DOCUMENT));

test.each([
  [
    "a negation that YAML would drop",
    YAML.replace('"! tainted"', "! tainted"),
    /:11: .*put the whole condition in quotes/,
  ],
  ["a negation that YAML takes for a tag", YAML.replace('"! tainted"', "!tainted"), /:11: .*condition in quotes/],
  ["curly quotes", YAML.replace('"get_*"', "“get_*”"), /:4: curly quotes/],
  ["a bare glob", YAML.replace('"get_*"', "*_all"), /:4: .*put the text in quotes/],
  ["a bare *", YAML.replace("[example.com]", "[*]"), /:2: .*put the text in quotes/],
  ["a Markdown fence", `\`\`\`yaml\n${YAML}\`\`\`\n`, /remove the ``` lines/],
  ["a no-break space after a key", YAML.replace("version: ", "version:\u00a0"), /no-break space/],
  ["no-break spaces as indentation", YAML.replace('  "get', '\u00a0\u00a0"get'), /:4: .*\\u\{00a0\}/],
  ["a // comment", `// mine\n${JSON.stringify(DOCUMENT, null, 2)}`, /a comment begins with #/],
  ["tabs", YAML.replace('  "get', '\t"get'), /:4: .*tab characters/],
  ["a number in quotes", YAML.replace("1000", '"1000"'), /:8: .*write it without quotes/],
  ["a version in quotes", YAML.replace("1", '"1"'), /:1: .*write it without quotes/],
  ["capitals", YAML.replace("read", "READ").replaceAll("\n", "\r\n"), /:5: .*did you mean `read`/],
  ["a link for a domain", YAML.replace("example.com", "https://example.com/"), /:2: .*write `example.com`/],
  ["UTF-16", Buffer.from(`\ufeff${YAML}`, "utf16le"), /save it as UTF-8/],
  ["nothing", "", /is empty/],
])("a policy with %s gets a message that names the cause", (_, content, message) => {
  expect(() => load(content)).toThrow(message);
});
