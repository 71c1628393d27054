// Whether a rule's condition can ever be true. Errs towards "it can": only comparisons with literals are understood.
import type { ASTNode } from "@marcbachmann/cel-js";
import type { Json } from "../../core/json/value.ts";
import type { TypeOptions } from "../../core/policy/document.ts";
import { isGlob } from "../../core/policy/glob.ts";
import type { Subject } from "./subjects.ts";

/** Values for `tool`, `tainted` and `args.x`. What is missing, like a result of undefined, may be anything. */
type Scene = ReadonlyMap<string, Json>;

/** Trying each value costs a pass over the condition. */
const MOST_VALUES = 300;

export function canBeTrue(tree: ASTNode, subject: Subject, tainted: boolean): boolean {
  const scene = new Map<string, Json>([["tainted", tainted]]);
  if (!isGlob(subject.name)) scene.set("tool", subject.name);
  if (evaluate(tree, scene) === false) return false;
  const literals = [...literalsIn(tree), subject.name];
  return subject.arguments.every(({ name, types: [type] }) => {
    const values = representatives(type, subject.tool.arguments.known?.get(name)?.types, literals);
    if (!values || values.length > MOST_VALUES) return true;
    return values.some((value) => evaluate(tree, new Map(scene).set(`args.${name}`, value)) !== false);
  });
}

/** One value for each way in which an argument can compare with the literals. Undefined if that is not known. */
function representatives(
  declared: TypeOptions | undefined,
  types: ReadonlySet<string> | undefined,
  literals: readonly Json[],
): Json[] | undefined {
  if (types?.size !== 1) return undefined;
  // A value outside its list or range still gets as far as the rules when it only asks.
  const { enum: values, min = -Infinity, max = Infinity } = declared?.otherwise === "ask" ? {} : (declared ?? {});
  if (values) return values as Json[];
  if (types.has("boolean")) return [true, false];
  if (types.has("string")) return ["\0 any other text", ...literals.filter((literal) => typeof literal === "string")];
  if (!types.has("number") && !types.has("integer")) return undefined;
  const marks = [0, min, max, ...literals]
    .filter((mark): mark is number => Number.isFinite(mark))
    .sort((a, b) => a - b);
  return marks
    .flatMap((mark, index) => [mark, (mark + (marks[index + 1] ?? mark)) / 2])
    .concat(-Number.MAX_VALUE, Number.MAX_VALUE)
    .filter((value) => value >= min && value <= max);
}

function literalsIn(node: ASTNode): Json[] {
  const value = node.op === "list" ? undefined : evaluate(node, new Map());
  if (value !== undefined) return [value];
  const children = [node.args as unknown].flat(2).filter((child) => typeof child === "object" && child !== null);
  return children.flatMap((child) => ("op" in child ? literalsIn(child as ASTNode) : []));
}

function evaluate(node: ASTNode, scene: Scene): Json | undefined {
  const of = (child: ASTNode): Json | undefined => evaluate(child, scene);
  switch (node.op) {
    case "value":
      if (typeof node.args === "bigint") return Number.isSafeInteger(Number(node.args)) ? Number(node.args) : undefined;
      return typeof node.args === "object" ? undefined : node.args;
    case "id":
      return scene.get(node.args);
    case ".":
      return node.args[0].op === "id" ? scene.get(`${node.args[0].args}.${node.args[1]}`) : undefined;
    case "list":
      return node.args.every((item) => of(item) !== undefined) ? (node.args.map(of) as Json[]) : undefined;
    case "!_":
    case "-_": {
      const value = of(node.args);
      return typeof value === "boolean" ? !value : typeof value === "number" ? -value : undefined;
    }
    case "&&":
    case "||": {
      const [sides, decisive] = [node.args.map(of), node.op === "||"];
      return sides.includes(decisive) ? decisive : sides.includes(undefined) ? undefined : !decisive;
    }
    case "==":
    case "!=":
    case "in":
    case "<":
    case "<=":
    case ">":
    case ">=":
      return compare(node.op, of(node.args[0]), of(node.args[1]));
    default:
      return undefined;
  }
}

function compare(operator: string, left: Json | undefined, right: Json | undefined): boolean | undefined {
  if (left === undefined || right === undefined || Array.isArray(left)) return undefined;
  if (operator === "in") return Array.isArray(right) ? right.includes(left) : undefined;
  if (operator === "==" || operator === "!=") return (left === right) === (operator === "==");
  if (typeof left !== "number" || typeof right !== "number") return undefined;
  return { "<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right }[operator];
}
