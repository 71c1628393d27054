import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson } from "../src/core/json/read.ts";
import { compileCondition } from "../src/core/policy/condition.ts";
import { topLevelArguments } from "../src/core/schema/describe.ts";

function tool(name, types) {
  const properties = Object.fromEntries(Object.entries(types).map(([key, type]) => [key, { type }]));
  return { name, arguments: topLevelArguments({ properties }) };
}

const PAY = tool("pay", { amount: "number", limit: ["integer", "null"], to: "string", list: "array", meta: "object" });
const ANY = { name: "any", arguments: undefined };

function run(condition, args, vars = "{}") {
  return condition({
    tool: "pay",
    args: parseJson(args),
    vars: parseJson(vars),
    sources: { to: "user" },
    tainted: true,
  });
}

describe.each([
  ["declared", PAY],
  ["undeclared", ANY],
])("with %s arguments", (_, owner) => {
  test.each([
    ["args.amount > 100", '{"amount":100.5}', true],
    ["args.amount > 100", '{"amount":5.0}', false],
    ["args.amount > 100", '{"amount":1e999}', "error"],
    ["args.amount > 100", "{}", "error"],
    ["args.amount / 1000 == 1.5", '{"amount":1500}', true],
    ["args.amount in [1, 5] && args.amount % 2 == 1", '{"amount":5.0}', true],
    ["args.limit + 1 == 6 && args.limit * 0.5 == 2.5", '{"limit":5}', true],
    ["args.limit == vars.n && args.limit in vars.ns", '{"limit":5}', true],
    ["size(args.to) == 1.0 && size(args.to) in [1.0, 2.5] && double(args.amount) != 4", '{"to":"a","amount":5}', true],
    ["args.amount == vars.id", '{"amount":9007199254740993}', true],
    ["args.amount == vars.id", '{"amount":9007199254740992}', false],
    ["(tainted ? args.amount : 0.5) - (1 - 2) * -3 == 2", '{"amount":5}', true],
    ["args.limit != null && args.limit > 1", '{"limit":null}', false],
    ["has(args.limit) && args.limit > 1", "{}", false],
    ['has(args.meta.a) && "to" in args && !("limit" in args)', '{"meta":{"a":null},"to":""}', true],
    ['tool == "pay" && sources.to == "user" && !has(sources.amount)', "{}", true],
    ["args.to != vars.absent", '{"to":"a"}', "error"],
    ["vars.n", "{}", "error"],
    ["has(sources.to) && !has(vars.absent) && vars[args.to] == 5", '{"to":"n"}', true],
    ["(tainted ? 1 : 0.5) == 1 && args.amount % 2.0 == 1", '{"amount":5}', true],
    [
      'args.meta.constructor == 1 && args.meta["__proto__"].a == 2',
      '{"meta":{"constructor":1,"__proto__":{"a":2}}}',
      true,
    ],
    ["has(args.meta.toString) || has(args.meta.a)", '{"meta":{"__proto__":{"a":2}}}', false],
    ['size(args) == 2 && args.exists(key, key == "constructor")', '{"constructor":1,"to":"a"}', true],
    ['{"a": true}[args.to]', '{"to":"constructor"}', "error"],
    ['args.list.filter(x, x != 1).map(x, x + "!") == ["a!"] && "a" in args.list', '{"list":[1,"a"]}', true],
    ["cel.bind(x, args.to + args.to, x.contains(args.to)) // twice", '{"to":"a"}', true],
    [String.raw`args.to.matches(r'^\w+\.$') && args.to != "a\")" && args.to != """'"""`, '{"to":"ab."}', true],
    ['args.to.matches("(?i)^A") && args.to.matches("^a" + string(vars.n))', '{"to":"a5"}', true],
    ['timestamp(args.to) - duration("1h") < timestamp("2024-01-01T00:00:00Z")', '{"to":"2024-01-01T00:30:00Z"}', true],
  ])("%s on %s is %s", (source, args, expected) => {
    expect(run(compileCondition(source, [owner]), args, '{"n":5.0,"ns":[5],"id":9007199254740993}')).toBe(expected);
  });
});

test("the spelling of a number never changes the answer", async () => {
  const condition = compileCondition("args.amount / 4 + 1 > vars.n", [PAY]);
  await fc.assert(
    fc.property(fc.nat(40), fc.nat(10), fc.constantFrom("", ".0", "e0"), (amount, n, ending) => {
      expect(run(condition, `{"amount":${amount}${ending}}`, `{"n":${n}}`)).toBe(amount / 4 + 1 > n);
    }),
  );
});

test("an integer argument divides as CEL's integers do", () => {
  expect(run(compileCondition("args.limit / 2 == 2", [PAY]), '{"limit":5}')).toBe(true);
});

describe("at load", () => {
  test.each([
    ["args.amount >", "not valid CEL at character 14"],
    ["arg.amount > 1", "unknown variable `arg`; did you mean `args`?"],
    ["amount > 1", "unknown variable `amount`; did you mean `args.amount`?"],
    ["args.to == ana", "unknown variable `ana`; there are tool, args, vars, sources, tainted, and text needs quotes"],
    ['args.to.startswith("a")', "unknown function `startswith`; did you mean `startsWith`?"],
    ["args.amuont > 1", "`pay` has no argument `amuont`; did you mean `amount`?"],
    ['args["To"] == ""', "did you mean `to`?"],
    ["has(args.limt)", "did you mean `limit`?"],
    ['"limt" in args', "did you mean `limit`?"],
    ['sources.ot == "user"', "did you mean `to`?"],
    ["args.list.all(x, x == args.ot)", "did you mean `to`?"],
    ['args.limit == "5"', "the types do not fit: number == string"],
    ["args.to > 5", "the types do not fit: string > number"],
    ['args.amount in ["5"]', "the types do not fit"],
    ['args.amount.matches("5")', "matches"],
    ["args.amount + 1", "must be true or false, but this one is of type number"],
    ["has(args)", "`has` takes one field"],
    ["has(args.list[0].a)", "`has` takes one field"],
    ["sources.to == 1", "the types do not fit"],
    ['has(args["to"])', "`has` takes one field"],
    ["args.list.all(args, true)", "the name `args` is taken"],
    ['args.to.matches("(?=a)")', "`matches` takes an RE2 pattern"],
  ])("%s is refused", (source, cause) => expect(() => compileCondition(source, [PAY])).toThrow(cause));

  test("one tool of several is enough to declare an argument, or to give it another type", () => {
    const tools = [PAY, tool("page", { limit: "string" })];
    expect(run(compileCondition('args.limit == "5" || has(args.to)', tools), '{"limit":"5"}')).toBe(true);
    expect(() => compileCondition("has(args.other)", tools)).toThrow(
      "none of the rule's tools has an argument `other`",
    );
  });
});

describe("no call can stall a condition", () => {
  const list = (length) =>
    JSON.stringify({ list: Array.from({ length }, (_, at) => `item ${at}`), to: "a".repeat(length) });

  test.each([
    "args.list.all(a, args.list.all(b, args.list.all(c, a != '')))",
    "args.list.all(a, a in args.list)",
    "args.list.all(a, args.list.all(b, b != '')) || true",
    "args.list.map(a, args.to + a).size() > 0",
    "args.list.join(args.to) != ''",
    "args.to.lastIndexOf(args.to.substring(5) + 'b') < 0",
    "args.to.matches(args.to)",
    "duration(string(size(args.list)) + args.to.split('a').join('0') + 's') > duration('1s')",
  ])("%s", (source) => {
    const condition = compileCondition(source, [PAY]);
    expect(run(condition, list(15_000))).toBe("error");
    expect(run(condition, list(5))).toBe(true);
  });

  test.each([
    ["args.meta == args.meta", { meta: { deep: ["a".repeat(50_000)] } }],
    ["args.to < 'b'", { to: "a".repeat(50_000) }],
    ["args.to.trim().size() > 0", { to: "a".repeat(50_000) }],
    ["args.to + x != ''", { to: "a".repeat(50_000) }],
    ["args.to.lowerAscii() != x", { to: "a".repeat(50_000) }],
    ["timestamp(0).getHours('UTC') == 0", {}],
  ])("each turn of a loop pays for %s", (body, args) => {
    const condition = compileCondition(`args.list.all(x, ${body})`, [PAY]);
    const turns = (count) => run(condition, JSON.stringify({ ...args, list: Array(count).fill("x") }));
    expect([turns(5), turns(1500)]).toEqual([true, "error"]);
  });

  test("a pattern or a duration from the call has a bounded length", () => {
    const outcome = (source, to) => run(compileCondition(source, [PAY]), JSON.stringify({ to }));
    expect([500, 501].map((length) => outcome("'a'.matches(args.to)", "a".repeat(length)))).toEqual([false, "error"]);
    const durations = [90, 110].map((zeros) => `${"0".repeat(zeros)}1s`);
    expect(durations.map((to) => outcome("duration(args.to) == duration('1s')", to))).toEqual([true, "error"]);
  });

  describe("a pattern pays for the states that it goes through", async () => {
    const [letters] = await fc.sample(
      fc.noBias(fc.array(fc.constantFrom("a", "b"), { minLength: 50_000, maxLength: 50_000 })),
      { numRuns: 1 },
    );
    const outcome = (condition, to) => run(condition, JSON.stringify({ to }));

    // The second has so many kinds of character that RE2 changes to its slow engine before the budget is spent.
    test.each(["a[ab]{40}[cd]", "a\\pL{200}[1-9]"])("%s", (pattern) => {
      const condition = compileCondition(`args.to.matches(r'${pattern}')`, [PAY]);
      expect(outcome(condition, letters.join(""))).toBe("error");
      const ordinary = ["a plain sentence. ".repeat(2700), `${"a".repeat(300)}c1`];
      expect(ordinary.map((to) => outcome(condition, to))).toEqual([false, true]);
    });

    test("a list of words is searched for in a long text", () => {
      const word = (number) => (number * 7_654_321).toString(36);
      const words = Array.from({ length: 200 }, (_, at) => word(at + 1));
      const condition = compileCondition(`args.to.matches(r'(?i)\\b(${words.join("|")})\\b')`, [PAY]);
      const text = Array.from({ length: 6000 }, (_, at) => word(at + 1000)).join(" ");
      expect([text, `${text} ${words[150]}`].map((to) => outcome(condition, to))).toEqual([false, true]);
    });
  });

  test.each(["(?i)[a-\\x{1e900}]", "(?i)[a-\u{1e900}]", "\\PL{900}"])(
    "a loop pays for compiling %s, and once if it stays the same",
    (wide) => {
      const condition = compileCondition("args.list.exists(x, '!'.matches(x))", [PAY]);
      const outcome = (make) => run(condition, JSON.stringify({ list: Array.from({ length: 26 }, make) }));
      expect([outcome((_, at) => wide + at), outcome(() => wide)]).toEqual(["error", false]);
    },
  );

  test("a huge argument counts only against the conditions that read it", () => {
    const args = JSON.stringify({ to: "a", list: Array(500_001).fill(0) });
    expect(run(compileCondition("size(args.list) > 0", [PAY]), args)).toBe("error");
    expect(run(compileCondition('args.to == "a"', [PAY]), args)).toBe(true);
  });

  test("a loop over a map pays for its keys, and a loop may read a long text many times", () => {
    const meta = Object.fromEntries(Array.from({ length: 2000 }, (_, at) => [`k${at}`, 1]));
    const nested = compileCondition("args.meta.all(a, args.meta.all(b, true))", [PAY]);
    expect(run(nested, JSON.stringify({ meta }))).toBe("error");
    const args = JSON.stringify({ to: "a".repeat(50_000), list: Array(200).fill("x") });
    expect(run(compileCondition("args.list.all(x, args.to != x)", [PAY]), args)).toBe(true);
  });

  test("honest work on large values is done", () => {
    const condition = compileCondition(
      'args.list.all(x, x.startsWith("item")) && !(args.to + "!").matches("^(a+)+$")',
      [PAY],
    );
    expect(run(condition, list(15_000))).toBe(true);
  });
});
