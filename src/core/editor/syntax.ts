import type { Command, Redirection, SyntaxNode } from "unbash";
import { unbash } from "../libraries.ts";

/** Whether each part of a node runs, in this shell, before the next one does. */
export function runsInOrder(node: SyntaxNode): boolean {
  if (node.type === "AndOr") return !node.operators.includes("||");
  if (node.type === "Statement") return !node.background;
  return node.type === "Script" || node.type === "CompoundList";
}

/** The simple command whose output is the whole of a word, or of one side of a pipe. */
export function soleCommand(node: SyntaxNode): Command | undefined {
  if (node.type === "Command") return node.redirects.every(isDiscard) ? node : undefined;
  if (!/^(?:Word|DoubleQuoted|CommandExpansion|Script|Statement)$/.test(node.type)) return undefined;
  const children: SyntaxNode[] = [];
  unbash().forEachChild(node, (child) => void children.push(child));
  const [only, second] = children;
  return only && !second ? soleCommand(only) : undefined;
}

export function isDiscard(redirect: Redirection): boolean {
  return redirect.type === "Redirect" && redirect.target?.text === "/dev/null";
}
