// Checks a condition when the policy loads. CEL's own checker does the work, on a copy of the expression in which
// each `args.x` is a variable of the argument's type and all numbers are of one type.
import type { ASTNode, Environment } from "@marcbachmann/cel-js";
import { cel } from "../../libraries.ts";
import type { ArgumentSummary } from "../../schema/describe.ts";
import { didYouMean } from "../../spelling.ts";
import { LOOPS, printNode } from "./print.ts";

export interface RuleTool {
  name: string;
  /** Undefined for a tool that takes any object. */
  arguments: Map<string, ArgumentSummary> | undefined;
}

type MapName = "args" | "vars" | "sources";

export interface CheckedCondition {
  tree: ASTNode;
  /** The keys that the condition reads from each map; undefined where it uses the map as a whole. */
  reads: Record<MapName, Set<string> | undefined>;
  /** The arguments that are integers in every tool. */
  integers: Set<string>;
  /** Whether it has a loop or a `cel.bind`, and so can use one value many times. */
  repeats: boolean;
}

const VARIABLES = {
  tool: "string",
  args: "map<string, dyn>",
  vars: "map<string, dyn>",
  sources: "map<string, string>",
  tainted: "bool",
};
const CEL_TYPES = { string: "string", integer: "int", number: "int", boolean: "bool", array: "list", object: "map" };

export function newEnvironment(limits = {}): Environment {
  const environment = new (cel().Environment)({ homogeneousAggregateLiterals: false, limits });
  for (const [name, type] of Object.entries(VARIABLES)) environment.registerVariable(name, type);
  return environment;
}

export function checkCondition(source: string, tools: RuleTool[]): CheckedCondition {
  const environment = newEnvironment();
  for (const type of new Set([...Object.values(CEL_TYPES), "dyn"])) environment.registerVariable(standIn(type), type);
  const tree = parse(environment, source);
  const typing = new Typing(environment, tools);
  const { error, type } = environment.check(typing.print(tree, []));
  if (error) throw new Error(inWords(error.summary));
  if (type !== "bool" && type !== "dyn") {
    throw new Error(inWords(`a condition must be true or false, but this one is of type ${type}`));
  }
  const names = tools.flatMap((tool) => [...(tool.arguments?.keys() ?? [])]);
  const integers = names.filter((name) => typing.typesOf(name)?.join() === "integer");
  return { tree, reads: typing.reads, integers: new Set(integers), repeats: typing.repeats };
}

function parse(environment: Environment, source: string): ASTNode {
  try {
    return environment.parse(source).ast;
  } catch (error) {
    if (!(error instanceof cel().ParseError)) throw error;
    throw new Error(`not valid CEL${error.range ? ` at character ${error.range.start + 1}` : ""}: ${error.summary}`);
  }
}

function standIn(type: string): string {
  return `callgate_${type}`;
}

function inWords(message: string): string {
  return message.replace("no such overload", "the types do not fit").replace(/\bint\b(?!\()/g, "number");
}

class Typing {
  readonly reads: CheckedCondition["reads"] = { args: new Set(), vars: new Set(), sources: new Set() };
  repeats = false;

  constructor(
    private readonly environment: Environment,
    private readonly tools: RuleTool[],
  ) {}

  /** The types of an argument over all tools, null aside. Undefined if it may be anything. */
  typesOf(name: string): (keyof typeof CEL_TYPES)[] | undefined {
    if (this.tools.some((tool) => !tool.arguments)) return undefined;
    const summaries = this.tools.flatMap((tool) => tool.arguments?.get(name) ?? []);
    if (summaries.length === 0) {
      const known = this.tools.flatMap((tool) => [...(tool.arguments?.keys() ?? [])]);
      const owner = this.tools.length === 1 ? `\`${this.tools[0]?.name}\` has no` : "none of the rule's tools has an";
      throw new Error(`${owner} argument \`${name}\`${didYouMean(name, known)}`);
    }
    return [...new Set(summaries.flatMap(({ types }) => [...types]))].filter((type) => type !== "null");
  }

  /** `bound` holds the variables of the loops around the node. */
  print(node: ASTNode, bound: string[]): string {
    const print = (child: ASTNode): string => this.print(child, bound);
    const lookUp = lookUpIn(node);
    if (lookUp) return this.lookUp(node, ...lookUp);
    if (node.op === "id") this.variable(node.args, bound);
    if (node.op === "call" || node.op === "rcall") this.function(node.args[0]);
    if (node.op === "value" && typeof node.args === "number") return "(0)";
    if (node.op === "call" && node.args[0] === "double") return `int(${node.args[1].map(print).join()})`;
    if (node.op === "call" && node.args[0] === "has") return this.presence(node.args[1], bound);
    if ((node.op === "==" || node.op === "!=") && node.args.some((side) => side.op === "value" && side.args === null)) {
      return printNode(node, (side) => `dyn(${print(side)})`);
    }
    if (node.op === "rcall" && (LOOPS.includes(node.args[0]) || node.args[0] === "bind")) {
      const [method, receiver, [name, value]] = node.args;
      this.repeats = true;
      if (name?.op === "id") {
        if (this.environment.hasVariable(name.args) || name.args.startsWith(standIn(""))) {
          throw new Error(`the name \`${name.args}\` is taken; give the variable of \`${method}\` another`);
        }
        const outside = (child: ASTNode): boolean => child === receiver || (method === "bind" && child === value);
        return printNode(node, (child) => this.print(child, outside(child) ? bound : [...bound, name.args]));
      }
    }
    return printNode(node, print);
  }

  private variable(name: string, bound: string[]): void {
    if (name in this.reads) this.reads[name as MapName] = undefined;
    if (bound.includes(name) || this.environment.hasVariable(name)) return;
    const isArgument = this.tools.some((tool) => tool.arguments?.has(name));
    const known = [...Object.keys(VARIABLES), ...bound];
    const advice = isArgument ? `; did you mean \`args.${name}\`?` : didYouMean(name, known);
    throw new Error(
      `unknown variable \`${name}\`${advice || `; there are ${known.join(", ")}, and text needs quotes`}`,
    );
  }

  private function(name: string): void {
    const known = this.environment.getDefinitions().functions.map((definition) => definition.name);
    if (!known.includes(name)) throw new Error(`unknown function \`${name}\`${didYouMean(name, known)}`);
  }

  private lookUp(node: ASTNode, map: MapName, key: string): string {
    this.reads[map]?.add(key);
    const types = new Set(map === "vars" ? [] : this.typesOf(key)?.map((type) => CEL_TYPES[type]));
    if (node.op === "in") return standIn("bool");
    if (map === "sources") return standIn("string");
    return standIn(types.size === 1 ? [...types].join() : "dyn");
  }

  private presence([field, ...more]: ASTNode[], bound: string[]): string {
    let base = field;
    while (base?.op === ".") base = base.args[0];
    if (field?.op !== "." || base?.op !== "id" || more.length > 0) {
      throw new Error('`has` takes one field, as in `has(args.x)`; for any other key write `"x" in args`');
    }
    return `(dyn(${this.print(field, bound)}) == null)`;
  }
}

/** The map and key of `args.x`, `args["x"]` or `"x" in args`. */
function lookUpIn(node: ASTNode): [MapName, string] | undefined {
  if (node.op !== "." && node.op !== "[]" && node.op !== "in") return undefined;
  const [map, key] = node.op === "in" ? [node.args[1], node.args[0]] : node.args;
  const name = typeof key === "string" ? key : key.op === "value" && key.args;
  const isMap = map.op === "id" && (map.args === "args" || map.args === "vars" || map.args === "sources");
  return isMap && typeof name === "string" ? [map.args as MapName, name] : undefined;
}
