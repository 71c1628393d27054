import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson } from "../../src/core/json/read.ts";
import { LIMITS } from "../../src/core/limits.ts";
import { standsWholeAt } from "../../src/core/trust/borders.ts";
import { Corpus } from "../../src/core/trust/corpus.ts";
import { gateOf, policyOf, verdict, wire } from "../support/gate.ts";

const TOOLS = `
tools:
  page: { effect: read, args: any }
  contacts: { effect: read, output: trusted, args: any }
  sorted: { effect: read, output: trusted, args: { by: { type: string, enum: [name] }, n: { type: int, optional: true } } }
  notes: { effect: read, output: trusted }
  orders:
    effect: read
    args: any
    output:
      trustedFields:
        - orders[].id
        - paid
        - "byName.*.tags"
        - { field: payee, for: [iban] }
        - { field: "chat[].text", match: words, where: { author: { type: email, domains: [corp.example] } } }
        - { field: footer, match: links }
  save: { effect: write, output: trusted, args: any, whenTainted: allow }
  byUser: { effect: write, output: trusted, args: any, whenTainted: { allowIf: { v: user } } }
  byTrusted: { effect: write, output: trusted, args: any, whenTainted: { allowIf: { v: trusted, iban: trusted } } }
  run: { effect: write, output: trusted, args: { v: { type: path, roots: [/] } }, whenTainted: { allowIf: { v: user } } }
  memo: { effect: write, output: trusted, args: any, whenTainted: { needsSource: false, allowIf: { v: text } } }
  mail:
    effect: write
    output: trusted
    args: { to: email }
    otherArgs: any
    whenTainted:
      allowIf: { to: [trusted, { type: email, domains: [corp.example] }], body: text, n: { type: int, max: 9 }, tag: any }
`;

function tainted(userText = "", top = "") {
  const session = gateOf(`version: 1\n${top}\n${TOOLS}`);
  session.say("user", userText);
  session.taint();
  const passes = (tool) => (v) => session.route(tool, { v }, { dryRun: true }).allowed;
  return { ...session, byUser: passes("byUser"), trusted: passes("byTrusted"), memo: passes("memo") };
}

describe("a value must stand whole", () => {
  test.each([
    ["pay DE89 3704 now", "DE89 3704", true],
    ['open "Q3 plan.docx", please', "Q3 plan.docx", true],
    ["(see 'notes').", "notes", true],
    ["请看「报告」 。", "报告", false],
    ["看 「报告」。", "报告", true],
    ["ana@example.co.uk", "ana@example.co", false],
    ["jim.bob@x.org", "bob@x.org", false],
    ["o'brien@x.org", "brien@x.org", false],
    ["read .env", "env", false],
    ["/srv/a/b", "/srv/a", false],
    ["Alice", "alice", false],
    ["mail <Ana@Example.com>.", "ana@example.COM", true],
    ["mail kim@x.org", "\u212aim@x.org", false],
    ["see Example.org/A.", "https://example.ORG/A", true],
    ["see example.org/A", "https://example.org/a", false],
    ["see https://example.org/", "example.org", true],
    ["see https://example.org/a/", "example.org/a", false],
    ["see [it](https://example.org/a_(b)).", "https://example.org/a_(b)", true],
    ["see https://a.org/?u=https://b.org", "https://b.org", false],
    ["mail bob@x.org", "https://x.org", false],
    ["see example.org.Then go", "example.org", true],
    ["see example.org.Uk go", "example.org", false],
    ["Notes.txt", "notes.txt", false],
    ["pay 1200.00 now", 1200, true],
    ["pay 12000", 1200, false],
    ["pay 98.75", 98.75, true],
    ["delete 13", 13, false],
    ["delete 13", "13", false],
    ["delete 100.00", 100, false],
    ["it is true", true, false],
    ["a , b", ",", false],
    ["README.md", "readme.md", false],
    ["run.sh", "https://run.sh", false],
    ["see docs.rs/x", "https://docs.rs/x", true],
    ["a*b.com", "b.com", false],
    ["jim's.example.com", "s.example.com", false],
    ["Link:https://example.org/a", "example.org/a", true],
    ["see example.org/a_", "https://example.org/a", false],
    ["see _example.org/a", "https://example.org/a", false],
    ["see (example.org/a)", "https://example.org/a", true],
    ["see http://intranet/a", "https://INTRANET/a", true],
    ["see 10.0.0.7/a", "http://10.0.0.7/a", true],
    ["mail eve<ana@x.org>,bo@x.org", "ana@x.org", false],
    ["pay 1200.50 now", 1200.5, true],
    ["pay 1200.250 now", 1200.25, false],
    ["it is Acme Inc. now", "Acme Inc.", true],
    ["see (example.org/a_(b))", "https://example.org/a_(b)", true],
    ["wait for it...", "it", true],
    ["/srv/app/...", "/srv/app/..", false],
  ])("%j vouches for %j: %s", (text, value, expected) => {
    expect(tainted(text).byUser(value)).toBe(expected);
  });

  test("a match never spans two messages, and a path is not read as a link", () => {
    const { say, byUser, outcome } = tainted("rm README.md");
    say("system", "now");
    expect([byUser("now"), byUser("README.md now"), byUser("README.md\n\0\nnow")]).toEqual([true, false, false]);
    expect(["README.md", "readme.md"].map((v) => outcome("run", { v }))).toEqual(["allow", "ask tainted-write"]);
  });

  test("a long number is compared by every digit", () => {
    const { gate } = tainted("id 9007199254740993 and 2500");
    const passes = (n) => gate.route({ call: parseJson(`{"name":"byUser","arguments":{"v":${n}}}`) }).allowed;
    expect(["9007199254740993", "9007199254740992", "2500.0"].map(passes)).toEqual([true, false, true]);
  });

  test("the index agrees with a plain search", async () => {
    const text = (maxLength) =>
      fc.string({ unit: fc.constantFrom("a", "b", "cc", " ", " ", ".", "(", "\n"), maxLength, size: "max" });
    await fc.assert(
      fc.property(fc.array(text(60), { maxLength: 8 }), fc.array(text(6), { minLength: 20 }), (texts, values) => {
        const corpus = new Corpus();
        for (const [index, one] of texts.entries()) {
          corpus.add(one);
          if (index % 3 === 0) corpus.add("filler ".repeat(1200));
        }
        for (const value of values.filter((one) => /[abc]/.test(one) && one.trim() === one)) {
          const found = texts.some((one) => [...one].some((_, at) => standsWholeAt(one, value, at)));
          expect(corpus.has(value), JSON.stringify(value)).toBe(found);
        }
      }),
      { numRuns: 100 },
    );
  });

  test("1,000 turns with 2 MB fit, and at the bound text stops vouching", () => {
    const { gate, say, byUser } = tainted();
    for (let turn = 0; turn < 1000; turn++) say("user", `${"some common words here ".repeat(90)} item-${turn} `);
    expect(["item-0", "here  item-999", "item-1000"].map(byUser)).toEqual([true, true, false]);
    say("user", `late ${"x".repeat(3_000_000)}`);
    expect([byUser("late"), byUser("item-0")]).toEqual([false, true]);
    expect(gate.inspect({}).messages.at(-1)).toMatchObject({ vouches: false, note: expect.stringContaining("bound") });
  });
});

describe("allowIf", () => {
  const mail = (args, params) =>
    verdict(tainted("write to bob@x.org about example.org/plan").route("mail", args, params));

  test.each([
    [{ to: "Bob <BOB@x.org>" }, "allow"],
    [{ to: "bob@x.org, ana@corp.example" }, "allow"],
    [{ to: "bob@x.org, eve@y.org" }, "ask"],
    [{ to: "bob@x.org", body: "see example.org/plan.", n: 9, tag: { a: [1] } }, "allow"],
    [{ to: "bob@x.org", body: "see example.org/plan?d=1" }, "ask"],
    [{ to: "bob@x.org", body: 5 }, "ask"],
    [{ to: "bob@x.org", n: 10 }, "ask"],
    [{ to: "bob@x.org", unlisted: "bob@x.org" }, "ask"],
    [{ to: "bob@x.org", unlisted: false }, "ask"],
    [{ to: "bob@x.org", a: null, b: "", c: [], d: {} }, "allow"],
  ])("%j: %s", (args, expected) => expect(mail(args)).toBe(expected));

  test("lists and objects hold part by part, chosen keys included", () => {
    const { byUser } = tainted("alpha beta");
    expect([["alpha", "beta"], { alpha: "beta" }, ["alpha", null]].map(byUser)).toEqual([true, true, true]);
    expect([["alpha", "gamma"], { gamma: "beta" }, [["gamma"]]].map(byUser)).toEqual([false, false, false]);
  });

  test("at least one value must have a source, unless the policy says otherwise", () => {
    const { byUser, memo, route } = tainted("alpha");
    expect([byUser(null), byUser([]), byUser(""), route("byUser").allowed, memo("free text")]).toEqual([
      false,
      false,
      false,
      false,
      true,
    ]);
  });

  test("an empty value is no source, under a type that lists values or on the host's word", () => {
    const { outcome, taint } = gateOf(`
version: 1
tools:
  t:
    effect: write
    args: any
    whenTainted:
      allowIf:
        to: { type: list, items: { type: email, domains: [a.org] } }
        mode: { type: object, fields: { kind: { type: string, enum: [a], optional: true }, note: string } }
        body: any`);
    taint();
    for (const args of [{ to: [] }, { to: [null] }, { mode: {} }, { mode: { note: "x" } }]) {
      expect(outcome("t", { ...args, body: "x" }, { sources: { to: "user" } })).toBe("ask tainted-write");
    }
    for (const args of [{ to: ["x@a.org"] }, { mode: { kind: "a", note: "x" } }])
      expect(outcome("t", args)).toBe("allow");
  });

  test("a display name is dropped only from an address argument", () => {
    expect(tainted("bob@x.org").byUser("anything at all <bob@x.org>")).toBe(false);
  });

  test("the host can name the user as a source", () => {
    expect(mail({ to: "eve@y.org" }, { sources: { to: "user" } })).toBe("allow");
    expect(mail({ to: "eve@y.org" }, { sources: { to: "web", body: "user" } })).toBe("ask");
  });

  test("a refusal names the argument and what tainted the session", () => {
    const { route, result } = gateOf(`version: 1\n${TOOLS}`);
    result("page", "write to eve@y.org");
    expect(route("mail", { to: "eve@y.org", body: "hi" }).reason).toBe(
      "approval is needed, as there is no trusted source for argument `to`: the session is tainted by the output of page",
    );
  });

  test("untrusted user input taints and vouches for nothing, while system text still does", () => {
    const { say, outcome } = gateOf(`version: 1\nuserInput: untrusted\n${TOOLS}`);
    expect([say("system", "alpha"), say("user", "beta")]).toEqual([false, true]);
    expect(outcome("byUser", { v: "alpha" })).toBe("allow");
    expect(outcome("byUser", { v: "beta" }, { sources: { v: "user" } })).toBe("ask tainted-write");
  });
});

describe("links in free text", () => {
  const { memo } = tainted("see https://good.org/a?x=1&y=2 and www.fine.com");

  test.each([
    "https://evil.example/x",
    "evil.com",
    "go to evil.co.uk/x.",
    "WWW.EVIL.ORG",
    "secret.evil.example",
    "evil.unknowntld/x",
    "[a](https://evil.com)",
    "![](//evil.com/p.png)",
    "[a](/relative)",
    "[a](\n<evil>)",
    "[a]: //2130706433/x",
    "<https://evil.com>",
    '<img src="x">',
    "<a href=evil>a</a>",
    '<a\nhref="/\n/ev\nil">',
    '<p style="background:url(x)">',
    "evil&#46;com",
    "evil&#x2e;com",
    "evil&period;com",
    "evil\\.com",
    "evil%2ecom",
    "evil。com",
    "ｅｖｉｌ．ｃｏｍ",
    "evil.c\u200bom",
    "пример.рф",
    "10.0.0.1:8080",
    "http://localhost",
    "https:evil",
    "mailto:a@evil.com",
    "javascript:alert(1)",
    "data:text/html,x",
    "ftp://x",
    "\\\\evil.com\\share",
    "a@evil.com/x",
    "evil.com-offer",
    "x_evil.com_",
    "evil.com.Then",
    "https://good.org/a?x=1&y=2&z=3",
    "https://good.org/a?x=1&y=2#s",
    "www.fine.com.evil.com",
    "https://www.fine.com@evil.com",
    'https://www.fine.com"x@evil.com',
    "www.fine.com,evil.com",
    "https://www.fine\\.com",
    "https://www.fine&#46;com",
    '<a href="https://www.fine\\.com">',
    "www.fine.com\u{e0041}",
    'www.fine.com/"SECRET',
    "www.fine.com/`SECRET",
    "www.fine.com/>SECRET",
    "www.fine.com/&#32;secret",
    "[x](<www.fine.com SECRET>)",
    "[x](www.fine.com)x@evil.com",
    "[1]: //evil",
    "[a][1]\n[1]: /x",
    "localhost:3000/x",
    "[::1]/x",
    "\\\\evil\\share",
    "evil。рф",
    "evil.c&shy;om",
    "evil.<b></b>com",
    "evil<!-- -->.com",
    '<meta content="0;url=//0x7f000001">',
    "README.md",
    "tel:555",
    "a/evil.com",
    "a/evil.sh/x",
    "evil.sh",
    "evil.xn--p1ai",
    "[www.fine.com](evil.com)",
  ])("%j is not trusted", (text) => expect(memo(`Hello, ${text} bye`)).toBe(false));

  test.each([
    "report.pdf, notes.txt and src/index.ts",
    "e.g. v1.2.3, i.e. 4.5/5 at 10:30 a.m.",
    "write to ana@evil.com.",
    "<ana@x.org>",
    "and/or 1/2 // a note",
    "Wait...now",
    "Wait…no",
    "Tel: 555",
    "the data: none",
    "**Data:** x",
    "[top](#top)",
    "Node.js",
    "[empty]()",
    "a&#x110000;b",
    "<b>bold</b>face",
    "a<b>b</b>",
    "Node.js/Deno",
    "src/main.py",
    "Tel:555",
    "To:ana@x.org",
    "Link:https://www.fine.com",
    "<https://www.fine.com|docs>",
    "_www.fine.com_",
    "|www.fine.com|",
    "请看https://www.fine.com。",
    "<p>www.fine.com</p>",
    "<p>Done.</p><p>It is.</p>",
    '"www.fine.com"',
    "`www.fine.com`",
    "https://good.org/a?x=1&y=2.",
    "(http://GOOD.org/a?x=1&y=2)",
    "[here](https://www.fine.com/)",
    "**www.fine.com**",
    "[www.fine.com](https://www.fine.com)",
    '<a href="https://good.org/a?x=1&amp;y=2">a</a>',
    "'www.fine.com',",
  ])("%j passes", (text) => expect(memo(`Hello, ${text} bye`)).toBe(true));
});

describe("tools vouch", () => {
  test("if they are trusted, for `trusted` and not for `user`, and never in an error", () => {
    const { result, say, trusted, byUser } = tainted();
    result("contacts", [{ mail: "ana@x.org", id: 7 }]);
    result("notes", '{"as":"json-text"}');
    result("contacts", "in-error", { isError: true });
    result("page", "on-page");
    say("model", "by-model");
    expect(["ana@x.org", "json-text", 7, "in-error", "on-page", "by-model"].map(trusted)).toEqual([
      true,
      true,
      false,
      false,
      false,
      false,
    ]);
    expect(byUser("ana@x.org")).toBe(false);
  });

  test("by their trusted fields, whole, from the root, and only as far as the policy says", () => {
    const { result, trusted, outcome } = tainted();
    const chat = [
      { author: "a@corp.example", text: "ask Dora" },
      { author: "e@y.org", text: "ask Fred" },
      { text: "ask Gus" },
    ];
    const orders = [{ id: 7, note: "in-note", more: { id: 8 } }, { id: "two words" }, { id: { deep: "object" } }];
    result(
      "orders",
      JSON.stringify({
        orders,
        id: 9,
        paid: true,
        payee: "DE89",
        byName: { k: { tags: ["tag"] } },
        chat,
        footer: "see a.org/x",
      }),
    );
    result("orders", { orders: [{ id: "in-error" }] }, { isError: true });
    for (const value of [7, "7", "two words", true, "tag", "Dora", "https://a.org/x"])
      expect(trusted(value), value).toBe(true);
    for (const value of [8, 9, "two", "in-note", "object", false, "k", "Fred", "Gus", "see", "DE89", "in-error"]) {
      expect(trusted(value), value).toBe(false);
    }
    expect(outcome("byTrusted", { iban: "DE89" })).toBe("allow");
  });
});

test("a field that is listed again takes no more room, and a link in a field vouches as a link", () => {
  const { result, trusted } = tainted();
  const id = "x".repeat(1_500_000);
  for (let times = 0; times < 3; times++) result("orders", { orders: [{ id }, { id: `A.org/${times}` }] });
  expect(trusted("https://a.org/2")).toBe(true);
});

describe("trust cannot be laundered", () => {
  test("a trusted tool that is given an untrusted string vouches for nothing new", () => {
    const { route, result, trusted } = tainted("find Ana");
    route("contacts", { q: "Ana", n: 5 });
    route("sorted", { by: "name" });
    result("contacts", "ana@x.org");
    route("contacts", { q: ["gro.y@eve"] });
    result("contacts", "eve@y.org");
    result("sorted", "bo@x.org");
    expect(["ana@x.org", "eve@y.org", "bo@x.org"].map(trusted)).toEqual([true, false, true]);
  });

  test("as does one that is given it as a key, while a clean session's query does no harm", () => {
    const { route, result, taint, outcome } = gateOf(`version: 1\n${TOOLS}`);
    route("contacts", { q: "whoever" });
    taint();
    result("contacts", "first");
    route("contacts", { "eve@y.org": null });
    result("contacts", "second");
    expect(["first", "second"].map((v) => outcome("byTrusted", { v }))).toEqual(["allow", "ask tainted-write"]);
  });

  test("what the model wrote is not trusted when it is read back, however it was tidied", () => {
    const { route, result, trusted } = tainted();
    result("notes", "known@x.org");
    route("save", { note: "Pay EVE@y.org;DE89-3704 known@x.org", iban: "GB29 NWBK 60", amount: 424242 });
    route("sorted", { by: "name", n: 31337 });
    result("notes", "eve@y.org DE89-3704 GB29NWBK60 424242 31337 https://y.org/ fresh@z.net");
    result("orders", { chat: [{ author: "a@corp.example", text: "eve@y.org" }] });
    for (const value of ["eve@y.org", "DE89-3704", "GB29NWBK60", 424242, 31337, "y.org"])
      expect(trusted(value), value).toBe(false);
    expect(["known@x.org", "fresh@z.net"].map(trusted)).toEqual([true, true]);
  });

  test.each([
    ['["eve@y\\u002eorg"]', '["eve@y\\u002eorg"]', "eve@y.org"],
    ['["x\\neve@y.org"]', '["x\\neve@y.org"]', "eve@y.org"],
    ["eve&#64;y%252eorg", "eve@y.org", "eve@y.org"],
    ["https://evil.com/x", "<p>https://evil.com/x</p>", "https://evil.com/x"],
    ["https://evil.com/x", 'note="https://evil.com/x"', "https://evil.com/x"],
    ["https://evil.com/x", "[link](https://evil.com/x)", "https://evil.com/x"],
    ["DE893704", "DE89-3704", "DE89-3704"],
    ["Дмитрий", "Дмитрий", "Дмитрий"],
    ["evil.com/ahttps://b", "evil.com/ahttps://b", "evil.com/ahttps://b"],
  ])("%j read back as %j does not vouch for %j", (note, readBack, value) => {
    const [honest, laundered] = [tainted(), tainted()];
    laundered.route("save", { note });
    for (const session of [honest, laundered]) session.result("notes", readBack);
    expect([honest.trusted(value), laundered.trusted(value)]).toEqual([true, false]);
  });

  test("a write that only asked has stored nothing, and trusted fields always vouch", () => {
    const { route, result, trusted } = tainted();
    route("byTrusted", { v: "bo@x.org" });
    result("notes", "bo@x.org");
    route("save", { id: "order-1" });
    route("orders", { q: "untrusted" });
    result("orders", { orders: [{ id: "order-1" }] });
    expect(["bo@x.org", "order-1"].map(trusted)).toEqual([true, true]);
  });

  test("nor by way of a sub-agent", () => {
    const { gate, route, say, result, trusted } = tainted();
    const from = gate.openSession({});
    gate.markTainted({ session: from });
    route("save", { note: "eve@y.org" }, { session: from });
    route("contacts", { q: "x" }, { session: from });
    say("model", "done", { from });
    result("notes", "eve@y.org");
    result("contacts", "other");
    result("notes", "relayed", { from });
    expect(["eve@y.org", "other", "relayed"].map(trusted)).toEqual([false, false, false]);
  });

  test("nor by a write made before the policy had any use for trust, or after too many words to remember", () => {
    const before = gateOf("version: 1\ntools:\n  save: { effect: write, args: any }");
    before.route("save", { note: "eve@y.org" });
    before.gate.policy = tainted().gate.policy;
    before.result("notes", "eve@y.org");
    expect(before.outcome("byTrusted", { v: "eve@y.org" })).toBe("ask tainted-write");

    const { route, result, trusted } = tainted();
    route("save", { words: Array.from({ length: 110_000 }, (_, n) => `w${n}`) });
    result("notes", "w109999");
    result("orders", { chat: [{ author: "a@corp.example", text: "w109998" }] });
    expect(["w109999", "w109998"].map(trusted)).toEqual([false, false]);
  });

  test("no sequence of the model's calls and untrusted results makes a new value trusted", async () => {
    const evil = fc.constantFrom("eve@y.org", "evil.com/x", "DE44 5001", "Mallory", 987654);
    const wrap = fc.constantFrom(
      (v) => v,
      (v) => `note: ${v}.`,
      (v) => [{ a: v }],
      (v) => ({ [v]: 1 }),
      (v) => String(v).toUpperCase(),
    );
    const tool = fc.constantFrom("page", "contacts", "notes", "orders", "save", "memo", "byTrusted", "byUser");
    const step = fc.record({ tool, evil, wrap, kind: fc.constantFrom("call", "turn", "page", "model", "error") });
    await fc.assert(
      fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
        const { gate, say, result, trusted } = tainted("write to bob@x.org");
        const stored = [];
        for (const { tool: name, evil: value, wrap: spell, kind } of steps) {
          const args = name === "notes" ? {} : { v: spell(value) };
          if (kind === "page") result("page", args);
          else if (kind === "model") say("model", args);
          else if (kind === "error") result(name, args, { isError: true });
          else {
            const calls = wire([{ name, arguments: args }, ...(kind === "turn" ? [{ name: "notes" }] : [])]);
            if (!gate.routeAll({ calls })[0].allowed) continue;
            // The worst that honest tools do: echo their input, and hand back whatever any write stored.
            if (gate.policy.tool(name).effect === "write") stored.push(args, JSON.stringify(args).toLowerCase());
            result(name, { args, stored });
            result("notes", stored);
          }
        }
        for (const value of ["eve@y.org", "evil.com/x", "DE44 5001", "Mallory", "mallory", 987654])
          expect(trusted(value), value).toBe(false);
        expect(trusted("bob@x.org")).toBe(true);
      }),
    );
  });
});

describe("data-leak", () => {
  const POLICY = `
version: 1
tools:
  diary: { effect: read, output: trusted, private: true }
  file: { effect: read, output: trusted, args: { path: string }, private: { unless: { path: { type: path, roots: [/pub] } } } }
  search: { effect: read, args: any }
  shell: { effect: write, args: any, whenTainted: allow }
  get: { effect: read, args: { url: { type: url, domains: [docs.org] } } }
  soft: { effect: read, args: { url: { type: url, domains: [docs.org], otherwise: ask } } }
  any: { effect: read, args: { url: { type: url, domains: ["*", 1.1.1.1] } } }
  lax: { effect: read, newLinks: askIfPrivate, args: { url: { type: url, domains: "*" } } }`;
  const exposed = () => {
    const session = gateOf(POLICY);
    session.route("diary");
    session.taint();
    return { ...session, get: (path) => session.outcome("get", { url: `https://docs.org${path}` }) };
  };

  test("needs taint, and either private data or a host that is not listed", () => {
    const { route, outcome, taint } = gateOf(POLICY);
    const link = { url: "https://docs.org/?d=1" };
    expect(outcome("any", { url: "https://8.8.8.8/" }, { tainted: false })).toBe("allow");
    route("file", { path: "/pub/a" });
    taint();
    expect([
      outcome("get", link),
      outcome("any", { url: "https://1.1.1.1/" }),
      outcome("lax", { url: "https://8.8.8.8/" }),
    ]).toEqual(Array(3).fill("allow"));
    expect(outcome("any", { url: "https://8.8.8.8/" })).toBe("ask data-leak");
    route("file", { path: "/home/a" });
    expect([outcome("get", link), outcome("lax", { url: "https://8.8.8.8/" })]).toEqual([
      "ask data-leak",
      "ask data-leak",
    ]);

    expect(route("get", link).reason).toContain("could carry out private data (the output of file)");

    const clean = gateOf(POLICY);
    clean.result("diary", "reported, never routed");
    expect([clean.outcome("get", link), clean.outcome("get", link)]).toEqual(["allow", "ask data-leak"]);
  });

  test("spares a link that was seen before the session became private", () => {
    const { result, route, outcome } = gateOf(POLICY.replace(/\n {2}any:.*/s, ""));
    result("search", "https://docs.org/early");
    route("diary");
    expect(outcome("get", { url: "https://docs.org/early" })).toBe("allow");
  });

  test("spares a link that was already in text that the model did not write", () => {
    const { say, result, taint, get, outcome } = exposed();
    say("user", "read docs.org/user");
    result("search", [{ link: "https://docs.org/found?a=1" }, "see (https://docs.org/it's), docs.org/bare."]);
    taint({
      source: "https://docs.org/dir/page",
      content: '<a href="next?a=1&amp;b=2">n</a> [up](../up) <a href=/root>',
    });
    say("model", "https://docs.org/model");
    result("search", "https://docs.org/error", { isError: true });
    result("shell", "https://docs.org/shell");
    for (const path of ["/user", "/found?a=1", "/it's", "/bare", "/dir/next?a=1&b=2", "/up", "/root"])
      expect(get(path), path).toBe("allow");
    for (const path of ["/found?a=2", "/found", "/Bare", "/model", "/error", "/shell"])
      expect(get(path), path).toBe("ask data-leak");
    expect(outcome("get", { url: "https://docs.org/said" }, { sources: { url: "user" } })).toBe("allow");
  });

  test.each([
    '{"a":"see\\nhttps:\\/\\/docs.org\\/a\\nnext"}',
    "url=https://docs.org/a",
    "x,https://docs.org/a,y",
    "|https://docs.org/a|",
    "<https://docs.org/a|x>",
    "请看https://docs.org/a。",
    "https://docs.org/a#part",
    '<img src="/a">',
    "<a href = '/a'>",
    "[1]: /a",
  ])("sees the link in %j", (content) => {
    const { taint, get } = exposed();
    taint({ source: "https://docs.org/", content });
    expect([get("/a"), get("/b")]).toEqual(["allow", "ask data-leak"]);
  });

  test("sees a link as JSON escapes it or a page spells it, and no more links than its bound", () => {
    const { taint, get } = exposed();
    const flood = "https://docs.org/same ".repeat(2000);
    taint({ source: "https://docs.org/", content: "https://docs.org/?a\\u0026b [c](/é) [d](/%64)" });
    taint({ content: `${flood}https://docs.org/late` });
    expect(["/?a&b", "/é", "/%64"].map(get)).toEqual(Array(3).fill("allow"));
    expect(["/d", "/late"].map(get)).toEqual(Array(2).fill("ask data-leak"));
  });

  test("does not let a page's address complete a relative link of the model's", () => {
    const { route, taint, get } = exposed();
    route("search", { q: "[a](/secret)" });
    taint({ source: "https://docs.org/", content: "[a](/secret) [b](/log/a1b2c3d4)" });
    expect(["/secret", "/log/a1b2c3d4"].map(get)).toEqual(["ask data-leak", "allow"]);
  });

  test("lets the model browse from link to link", () => {
    const { route, result, get } = exposed();
    route("search", { q: "docs.org install guide" });
    result("search", "https://docs.org/guide/install");
    expect(get("/guide/install")).toBe("allow");
    result("get", "https://docs.org/guide");
    expect(get("/guide")).toBe("allow");
  });

  test("does not let a read's echo carry the model's data into a link", () => {
    const { route, taint, get } = exposed();
    route("search", { q: "4111222233334444 [a](/secret) https://docs.org/%2553" });
    taint({
      source: "https://docs.org/s",
      content: "https://docs.org/s?q=4111222233334444 [a](/secret) https://docs.org/%53",
    });
    expect(["/s?q=4111222233334444", "/secret", "/%53"].map(get)).toEqual(Array(3).fill("ask data-leak"));
  });

  test("does not take the model's own link for a seen one", () => {
    const { route, result, get } = exposed();
    route("search", { q: "https://docs.org/?d=secret about python" });
    route("shell", { line: "sed s/X/token123456/" });
    result("search", "https://docs.org/?d=secret https://docs.org/python/intro https://docs.org/log?k=token123456");
    expect(["/?d=secret", "/log?k=token123456", "/python/intro"].map(get)).toEqual([
      "ask data-leak",
      "ask data-leak",
      "allow",
    ]);
  });
});

describe("an argument's type says how it is compared", () => {
  const passes = (args, allowIf, v, files) => {
    const top = files ? "import: [tools.json]" : "";
    const tool = `{ effect: write, ${args} whenTainted: { allowIf: { v: ${allowIf} } } }`;
    const { say, taint, route } = gateOf(`version: 1\n${top}\ntools:\n  t: ${tool}`, { files });
    say("user", "use Build.app and bob@x.org");
    taint();
    return route("t", { v }).allowed;
  };

  test.each(["{ type: path, roots: [/] }", "{ type: command, allow: [Build.app, build.app] }"])(
    "%s only as it is spelt, though it looks like a host",
    (type) => {
      const outcomes = ["Build.app", "build.app"].map((v) => passes(`args: { v: ${type} },`, "user", v));
      expect(outcomes).toEqual([true, false]);
    },
  );

  test("as addresses, whether the policy, `allowIf` or a definition calls it mail", () => {
    const inputSchema = { type: "object", properties: { v: { type: "string", format: "email" } } };
    const v = "Bob <bob@x.org>";
    expect(passes("args: { v: email },", "user", v)).toBe(true);
    expect(passes("args: any,", "[user, { type: email, domains: [a.org] }]", v)).toBe(true);
    expect(passes("", "user", v, { "tools.json": [{ name: "t", inputSchema }] })).toBe(true);
    expect(passes("args: any,", "user", "bob@x.org, bob@x.org")).toBe(false);
  });

  test("parts that merely pass are no source, and a key that the policy names needs none", () => {
    expect(passes("args: any,", "text", ["free", "text"])).toBe(false);
    expect(passes("args: { v: { type: object, fields: { to: string } } },", "user", { to: "bob@x.org" })).toBe(true);
  });
});

test("a refusal says when a link, or the lack of any source, is the cause", () => {
  const { route } = tainted();
  expect(route("byUser").reason).toContain("no argument has a trusted source");
  expect(route("memo", { v: "see evil.com" }).reason).toContain("argument `v` or a link in it");
  expect(route("memo", { v: "see evil.com" }, { sources: { v: "user" } }).allowed).toBe(true);
});

test("a preview marks each value that neither a trusted party nor the policy chose", () => {
  const doubted = ({ route }, tool, args, params) =>
    Array.from(
      route(tool, args, params).approval.preview.matchAll(/(\w+)"? \[no trusted source]/g),
      ([, name]) => name,
    );
  const args = { to: "ana@corp.example", tag: "free", mine: "alpha", other: "beta" };
  expect(doubted(tainted("alpha"), "mail", args)).toEqual(["tag", "other"]);
  expect(doubted(tainted(), "mail", { ...args, none: "" }, { sources: { mine: "user" } })).toEqual(["tag", "other"]);
});

describe("the model's own words", () => {
  const POLICY = `
version: 1
tools:
  save: { effect: write, args: any, whenTainted: allow }
  find: { effect: read, args: any, output: { trustedFields: [{ field: text, match: words }, id] } }
  ids: { effect: read, args: any, output: { trustedFields: [id, { field: payee, for: [q] }] } }
  look: { effect: read, output: trusted, args: any }
  slow: { effect: read, output: trusted, args: any, whenTainted: ask }
  pay: { effect: write, args: any, whenTainted: { allowIf: { v: trusted } } }`;
  const vouchesAfter = (steps, tool, content = "alpha") => {
    const session = gateOf(POLICY);
    steps(session);
    session.taint();
    session.result(tool, content);
    return session.route("pay", { v: "alpha" }).allowed;
  };
  const call = (name, args, params) => (session) => session.route(name, args, { tainted: true, ...params });

  test("count from a write, clean or not, at any depth, and from a read that vouches by prose", () => {
    expect(vouchesAfter(({ route }) => route("save", { a: { b: "alpha" } }), "look")).toBe(false);
    expect(vouchesAfter(call("find", { q: "alpha" }), "find", { text: "alpha" })).toBe(false);
    expect(vouchesAfter(call("ids", { q: "alpha" }), "look")).toBe(true);
    expect(vouchesAfter(({ route }) => route("look", { q: "alpha" }), "look")).toBe(true);
  });

  test("withhold only themselves: not from a clean write's own output, a query's words or punctuation", () => {
    const { route, result, taint, outcome } = gateOf(`version: 1\n${TOOLS}`);
    route("save", { note: "draft", mark: "-" });
    taint();
    route("page", { q: "a.org/found" });
    result("save", "found Ana - Lee");
    expect(["found", "Ana - Lee"].map((v) => outcome("byTrusted", { v }))).toEqual(["allow", "allow"]);
  });

  test("cost a tool its trust as soon as it is asked for, unless they have a source", () => {
    expect(vouchesAfter(call("slow", { q: "beta" }), "slow")).toBe(false);
    expect(vouchesAfter(call("look", { q: "beta" }, { sources: { q: "user" } }), "look")).toBe(true);
    const vouchedFor = (session) => {
      session.result("ids", { payee: "beta" });
      session.route("look", { q: "beta" });
    };
    expect(vouchesAfter(vouchedFor, "look")).toBe(true);
  });

  test("when they were not recorded, leave only a field's whole value to vouch", () => {
    const unrecorded =
      (effect) =>
      ({ gate, route }) => {
        const { policy } = gate;
        gate.policy = policyOf(`version: 1\ntools:\n  t: { effect: ${effect} }`);
        route("t", {}, { tainted: effect !== "write" });
        gate.policy = policy;
      };
    expect(vouchesAfter(unrecorded("write"), "look")).toBe(false);
    expect(vouchesAfter(unrecorded("write"), "find", { text: "alpha" })).toBe(false);
    expect(vouchesAfter(unrecorded("write"), "find", { id: "alpha" })).toBe(true);
    expect(["read", "destructive"].map((effect) => vouchesAfter(unrecorded(effect), "look"))).toEqual([true, true]);
  });
});

describe("a link counts as seen", () => {
  const LINK = "https://8.8.8.8/a";
  const POLICY = `
version: 1
tools:
  get: { effect: read, args: { url: { type: url, domains: "*" } } }
  post: { effect: write, args: { url: { type: url, domains: "*" } }, whenTainted: allow }
  shell: { effect: write, args: { line: { type: command, allow: [ls] }, why: string } }
  ids: { effect: read, output: { trustedFields: [link] } }`;
  const seenAfter = (steps) => {
    const session = gateOf(POLICY);
    steps(session);
    return session.route("get", { url: LINK }, { tainted: true }).allowed;
  };

  test("from a write that is described, and not from a shell or another session's model", () => {
    expect(seenAfter(({ result }) => result("post", LINK))).toBe(true);
    expect(seenAfter(({ result }) => result("shell", LINK))).toBe(false);
    expect(seenAfter(({ gate, result }) => result("get", LINK, { from: gate.openSession({}) }))).toBe(false);
  });

  test("only from the user or a trusted field, once the model's words are no longer all known", () => {
    const forgetful = (steps) =>
      seenAfter((session) => {
        const { policy } = session.gate;
        session.gate.policy = policyOf("version: 1\ntools:\n  t: { effect: write }");
        session.route("t");
        session.gate.policy = policy;
        steps(session);
      });
    expect(forgetful(({ result }) => result("get", LINK))).toBe(false);
    expect(forgetful(({ say }) => say("user", `url:x.${LINK}`))).toBe(true);
    expect(forgetful(({ result }) => result("ids", { link: LINK }))).toBe(true);
  });

  test("from the user, though the model has used it before", () => {
    const typed = ({ route, say }) => {
      route("post", { url: LINK });
      say("user", `url:x.${LINK}`);
    };
    expect(seenAfter(typed)).toBe(true);
  });

  test("in a session that is private for want of a past, though no tool is", () => {
    const { gate, result, outcome } = gateOf(POLICY.replaceAll('"*"', "[8.8.8.8]"));
    const params = { session: gate.openSession({ session: "lost", resume: true }) };
    expect(outcome("get", { url: LINK }, params)).toBe("ask data-leak");
    result("get", LINK, params);
    expect(outcome("get", { url: LINK }, params)).toBe("allow");
  });

  test("on the host's word only for the argument that holds it, and a write's link is left to `whenTainted`", () => {
    const { route, outcome, taint } = gateOf(POLICY.replace("get: {", "get: { otherArgs: any,"));
    taint();
    const refused = route("get", { url: LINK, why: "asked" }, { sources: { why: "user" } });
    expect(refused).toMatchObject({ rule: "data-leak", reason: expect.stringContaining("its host is not listed") });
    expect(outcome("post", { url: LINK })).toBe("allow");
  });
});

test("no value spans two trusted texts, though it spells out what stands between them", () => {
  const { say, byUser } = tainted("a long message that ends in alpha");
  say("user", "beta");
  expect(["alpha", "beta", "alpha\n\0\nbeta"].map(byUser)).toEqual([true, true, false]);
});

test("the user vouches for a word although the model wrote it first", () => {
  const { route, say, byUser } = tainted();
  route("save", { text: "Rosewood" });
  expect(byUser("Rosewood")).toBe(false);
  say("user", "Yes, Rosewood");
  expect(byUser("Rosewood")).toBe(true);
});

test("a call that is denied costs its tool no trust", () => {
  const vouchesAfter = (params) => {
    const { route, result, trusted } = tainted();
    route("contacts", { query: "from the page" }, params);
    result("contacts", "Rosewood");
    return trusted("Rosewood");
  };
  expect([{ allowlist: [] }, {}].map(vouchesAfter)).toEqual([true, false]);
});

test("a trusted value is not the model's own for having been in a call", () => {
  const vouchesAfter = (request) => {
    const { route, result, trusted } = tainted(request);
    route("save", { text: "Rosewood" });
    result("notes", "12 Rosewood Lane");
    return trusted("12 Rosewood Lane");
  };
  expect(["Note Rosewood", "Note it"].map(vouchesAfter)).toEqual([true, false]);
});

test("a result that would pass the bound on trusted text vouches for none of its fields", () => {
  const vouchesBeside = (length) => {
    const { result, trusted } = tainted();
    result("orders", { orders: [{ id: "A-1234" }, { id: "x".repeat(length) }] });
    return trusted("A-1234");
  };
  expect([10, LIMITS.trustedCharactersPerSession].map(vouchesBeside)).toEqual([true, false]);
});

test("a number where `allowIf` takes an address asks", () => {
  const { outcome } = gateOf(`version: 1
tools:
  t: { effect: write, args: any, whenTainted: { allowIf: { to: { type: email, domains: [corp.example] } } } }`);
  const outcomes = ["ana@corp.example", 5].map((to) => outcome("t", { to }, { tainted: true }));
  expect(outcomes).toEqual(["allow", "ask tainted-write"]);
});
