import type { ASTNode } from "@marcbachmann/cel-js";

export type Print = (node: ASTNode) => string;

/** Methods whose first argument names a variable for the others. */
export const LOOPS = ["all", "exists", "exists_one", "map", "filter"];

/** One node as source text, with `print` writing its children. A rewrite is a `print` that falls back on this. */
export function printNode(node: ASTNode, print: Print): string {
  const each = (nodes: ASTNode[]): string => nodes.map(print).join(", ");
  switch (node.op) {
    case "value":
      return `(${node.input.slice(node.start, node.end)})`;
    case "id":
      return node.args;
    case ".":
    case ".?":
      return `${print(node.args[0])}${node.op}${node.args[1]}`;
    case "[]":
    case "[?]":
      return `${print(node.args[0])}${node.op.slice(0, -1)}${print(node.args[1])}]`;
    case "call":
      return `${node.args[0]}(${each(node.args[1])})`;
    case "rcall":
      return `${print(node.args[1])}.${node.args[0]}(${each(node.args[2])})`;
    case "list":
      return `[${each(node.args)}]`;
    case "map":
      return `{${node.args.map(([key, value]) => `${print(key)}: ${print(value)}`).join(", ")}}`;
    case "?:":
      return `(${print(node.args[0])} ? ${print(node.args[1])} : ${print(node.args[2])})`;
    case "!_":
    case "-_":
      return `(${node.op[0]}${print(node.args)})`;
    default:
      return `(${print(node.args[0])} ${node.op} ${print(node.args[1])})`;
  }
}
