// Bounds the work of a condition. The evaluator has no such bound and matches with a backtracking engine, so the
// expression is rewritten to pay for its operands before it uses them, and to match with RE2.
import type { ASTNode, Environment } from "@marcbachmann/cel-js";
import type { RE2JS } from "re2js";
import { isObject } from "../../json/value.ts";
import { type CheckedCondition, newEnvironment } from "./check.ts";
import { computedPattern, literalPattern } from "./pattern.ts";
import { LOOPS, printNode } from "./print.ts";

/** The unit is one character read. The prices are rough; they only have to keep the worst case short. */
const BUDGET = 50_000_000;
export const PRICE = {
  turnPerCharacter: 50,
  member: 25,
  converted: 100,
  matchedCharacter: 40,
  date: 50_000,
};
const LONGEST_PARSED = 100;

/** Methods whose worst case is the product of their operands' sizes. */
const QUADRATIC = ["contains", "indexOf", "lastIndexOf", "split", "join"];
/** Functions that parse text, some of them by backtracking. */
const PARSERS = ["duration", "timestamp", "int", "uint", "double"];
const OPERATORS = ["+", "<", "<=", ">", ">="];

export class Meter {
  readonly patterns = new Map<string, RE2JS>();
  /** Those computed in this evaluation, so that a loop pays for each once. */
  private computed: Map<string, RE2JS> | undefined;
  private left = BUDGET;
  // One error for all: a loop swallows it and goes on, and a new one for each turn would be slow.
  private readonly overrun = new RangeError("the condition takes too much work");

  get exhausted(): boolean {
    return this.left < 0;
  }

  reset(): void {
    this.left = BUDGET;
    this.computed = undefined;
  }

  readonly pay = (price: number): void => {
    this.left -= price;
    if (this.left < 0) throw this.overrun;
  };

  /** Pays for reading all of a value. Paying on the way bounds this walk as well. */
  read(value: unknown): void {
    this.pay(typeof value === "string" || value instanceof Uint8Array ? value.length : PRICE.member * sizeOf(value));
    if (Array.isArray(value) || value instanceof Map) for (const member of value.values()) this.read(member);
    else if (isObject(value)) this.read(Object.values(value));
  }

  matches(text: string, source: string): boolean {
    this.pay(text.length * PRICE.matchedCharacter);
    let pattern = this.patterns.get(source) ?? this.computed?.get(source);
    if (!pattern) {
      pattern = computedPattern(source, this.pay);
      this.computed = (this.computed ?? new Map()).set(source, pattern);
    }
    return pattern.test(text);
  }
}

function sizeOf(value: unknown): number {
  if (value instanceof Map) return value.size;
  if (isObject(value)) return Object.keys(value).length;
  return typeof value === "string" || Array.isArray(value) ? value.length : 0;
}

export function meteredEnvironment(meter: Meter): Environment {
  const paying =
    (pay: (value: unknown, other: unknown) => void) =>
    (value: unknown, other: unknown): unknown => {
      pay(value, other);
      return value;
    };
  const hooks: Record<string, (value: unknown, other: unknown) => void> = {
    "read(dyn)": (value) => meter.read(value),
    "turns(dyn, int)": (value, length) => meter.pay(sizeOf(value) * Number(length) * PRICE.turnPerCharacter),
    "search(dyn, dyn)": (value, other) => meter.pay(sizeOf(value) * sizeOf(other)),
    "date(dyn)": () => meter.pay(PRICE.date),
    "parsed(dyn)": (value) => meter.pay(sizeOf(value) > LONGEST_PARSED ? Infinity : sizeOf(value) ** 3),
  };
  const environment = newEnvironment({ maxDepth: 2000 });
  for (const [signature, pay] of Object.entries(hooks)) environment.registerFunction(`${signature}: dyn`, paying(pay));
  environment.registerFunction("re2(string, string): bool", (text, source) => meter.matches(text, source));
  return withMixedArithmetic(environment);
}

/** JSON has one kind of number, so `args.amount + 1` must work whichever kind CEL takes it for. */
function withMixedArithmetic(environment: Environment): Environment {
  const operations: Record<string, (a: number, b: number) => number> = {
    "+": (a, b) => a + b,
    "-": (a, b) => a - b,
    "*": (a, b) => a * b,
    "/": (a, b) => a / b,
    "%": (a, b) => a % b,
  };
  for (const [sign, apply] of Object.entries(operations)) {
    const signatures = [`int ${sign} double`, `double ${sign} int`, ...(sign === "%" ? ["double % double"] : [])];
    for (const signature of signatures) {
      environment.registerOperator(`${signature}: double`, (a, b) => apply(Number(a), Number(b)));
    }
  }
  return environment;
}

export function meteredSource({ tree, repeats }: CheckedCondition, meter: Meter): string {
  // Where nothing repeats, reading is linear in the call, and the plain rule is spared the cost of counting.
  const read = (node: ASTNode): string => (repeats && node.op !== "value" ? `read(${print(node)})` : print(node));
  const print = (node: ASTNode): string => {
    if (node.op === "call") {
      const [name] = node.args;
      if (name === "has") return printNode(node, print);
      return printNode(node, PARSERS.includes(name) ? (text) => `parsed(${print(text)})` : read);
    }
    // CEL lets an integer stand beside a double here only if its type is left open, as that of a field already is.
    if (node.op === "?:") return printNode(node, (part) => `dyn(${print(part)})`);
    if (node.op === "==" || node.op === "!=" || node.op === "in") {
      return printNode(node, (side) => (side === node.args[0] && side.op !== "." ? `dyn(${read(side)})` : read(side)));
    }
    if (node.op !== "rcall") return printNode(node, OPERATORS.includes(node.op) ? read : print);

    const [name, receiver, [first, ...more]] = node.args;
    if (name === "bind") return printNode(node, print);
    if (LOOPS.includes(name)) {
      // Every turn is paid for in advance, by the length of the loop's text: a turn that fails still takes time.
      const length = node.end - receiver.end;
      return printNode(node, (part) => (part === receiver ? `turns(${print(part)}, ${length})` : print(part)));
    }
    if (!first) return printNode(node, read);
    if (name === "matches") {
      if (first.op === "value") keepPattern(String(first.args), meter);
      return `re2(${print(receiver)}, ${print(first)})`;
    }
    if (QUADRATIC.includes(name) && first.op !== "value") {
      const rest = ["callgate_part", ...more.map(read)].join(", ");
      return `cel.bind(callgate_part, ${read(first)}, search(${read(receiver)}, callgate_part).${name}(${rest}))`;
    }
    // A getter with an argument converts to a time zone.
    return printNode(node, name.startsWith("get") ? (part) => `date(${print(part)})` : read);
  };
  return print(tree);
}

function keepPattern(source: string, meter: Meter): void {
  try {
    meter.patterns.set(source, literalPattern(source, meter.pay));
  } catch (error) {
    throw new Error(
      `\`matches\` takes an RE2 pattern, without look-around or back-references: ${(error as Error).message}`,
    );
  }
}
