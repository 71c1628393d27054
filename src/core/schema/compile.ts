import * as v from "valibot";
import { isObject, type Json } from "../json/value.ts";
import { combinationSchemas } from "./combinations.ts";
import { propertyNamesIn } from "./describe.ts";
import {
  isKeywords,
  type JsonSchema,
  type Keywords,
  partsOf,
  reachable,
  resolve,
  SchemaError,
  type SchemaPath,
  subschemasOf,
} from "./document.ts";
import { memberOf } from "./equality.ts";
import { every, type Fault, faultIn, passing, rule, type Schema } from "./fault.ts";
import { type Checked, checkKeywords, hasTypedKeyword } from "./keywords.ts";
import { compilePattern } from "./pattern.ts";
import type { NumberReading, Scope } from "./scope.ts";
import { typeSchema } from "./types.ts";
import { unevaluatedSchema } from "./unevaluated.ts";
import { describeFault, mustEqual } from "./wording.ts";

export { type JsonSchema, SchemaError };

/** The first fault in a value, in words that are safe to hand to a model. */
export type Validator = (value: Json) => string | undefined;

/** Throws a `SchemaError` for a schema that cannot be enforced in full. */
export function compileSchema(schema: JsonSchema): Validator {
  const compiler = new Compiler(schema);
  const compiled = compiler.compile(schema, []);
  compiler.refuseLoops();
  const { numbers, memories } = compiler;
  let declared: Set<string> | undefined;

  const check = (value: Json, lenient: boolean): Fault | undefined => {
    numbers.lenient = lenient;
    numbers.mattered = false;
    try {
      return faultIn(compiled, value);
    } finally {
      for (const memory of memories) memory.clear();
    }
  };
  return (value) => {
    // `5.0` is no integer here, but it is one to many tools. Under `not`, `if` or `oneOf` the stricter reading could
    // let a value in, so it has to pass on both.
    const fault = check(value, false) ?? (numbers.mattered ? check(value, true) : undefined);
    if (!fault) return undefined;
    declared ??= propertyNamesIn(schema);
    return describeFault(fault, declared);
  };
}

function oneOfValues(values: unknown[]): Schema {
  return passing([[memberOf(values), mustEqual(values)]]);
}

function needsTypeCheck(schema: Checked): boolean {
  if (hasTypedKeyword(schema)) return true;
  const settled = schema.type === "string" && schema.enum?.every((value) => typeof value === "string");
  return schema.type !== undefined && !settled;
}

interface Node {
  readonly path: SchemaPath;
  /** Undefined while the schema's own subschemas are being compiled. */
  compiled?: Schema;
  shared?: Schema;
}

class Compiler {
  readonly numbers: NumberReading = { lenient: false, mattered: false };
  private readonly nodes = new Map<Keywords, Node>();
  /** What shared schemas have found in the value that is being checked. */
  readonly memories: Map<Json, Fault | undefined>[] = [];

  constructor(private readonly root: JsonSchema) {}

  compile(schema: unknown, path: SchemaPath): Schema {
    if (typeof schema === "boolean") return schema ? v.unknown() : v.never(mustEqual([]));
    if (!isKeywords(schema)) throw new SchemaError("a schema must be an object, true or false", path);
    const known = this.nodes.get(schema);
    if (known) {
      if (known.compiled && subschemasOf(schema, this.root).length === 0) return known.compiled;
      known.shared ??= this.remembering(known);
      return known.shared;
    }
    const node: Node = { path };
    this.nodes.set(schema, node);
    node.compiled = this.build(schema, path);
    return node.compiled;
  }

  /** A schema that is reached by several routes checks each value once, or nested unions would take exponential time. */
  private remembering(node: Node): Schema {
    const memory = new Map<Json, Fault | undefined>();
    this.memories.push(memory);
    let lastScalar: Json = null;
    return rule((value) => {
      if (memory.has(value)) return memory.get(value);
      // All routes to a scalar are taken before the next is looked at, so a long list need not fill the memory.
      if (!isObject(value) && !Array.isArray(value)) {
        memory.delete(lastScalar);
        lastScalar = value;
      }
      const fault = faultIn(node.compiled as Schema, value);
      memory.set(value, fault);
      return fault;
    });
  }

  private build(keywords: Keywords, path: SchemaPath): Schema {
    const schema = checkKeywords(keywords, path);
    this.refuseRebasing(keywords, path);
    const scope = this.scopeAt(path);
    const parts: Schema[] = [];
    if (schema.enum) parts.push(oneOfValues(schema.enum));
    if (schema.const !== undefined) parts.push(oneOfValues([schema.const]));
    if (needsTypeCheck(schema)) parts.push(typeSchema(schema, scope));
    if (schema.$ref !== undefined) parts.push(this.referenced(schema.$ref, [...path, "$ref"]));
    parts.push(...combinationSchemas(schema, scope));
    if (schema.unevaluatedProperties !== undefined) parts.push(unevaluatedSchema(keywords, scope));
    return schema.nullable ? v.nullable(every(parts)) : every(parts);
  }

  private referenced(ref: string, path: SchemaPath): Schema {
    const found = resolve(this.root, ref);
    if (found) return this.compile(found.target, found.path);
    throw new SchemaError(
      `\`$ref\` must point into the same schema, as \`#/$defs/Name\` does; \`${ref}\` does not`,
      path,
    );
  }

  private scopeAt(path: SchemaPath): Scope {
    return {
      root: this.root,
      numbers: this.numbers,
      child: (schema, ...steps) => this.compile(schema, [...path, ...steps]),
      pattern: (source, ...steps) => {
        try {
          return compilePattern(source, false);
        } catch (error) {
          throw new SchemaError((error as Error).message, [...path, ...steps]);
        }
      },
    };
  }

  /** Below an inner `$id`, `#` would mean that schema and no longer the root. */
  private refuseRebasing(schema: Keywords, path: SchemaPath): void {
    if (schema === this.root || typeof schema.$id !== "string" || schema.$id.startsWith("#")) return;
    if ([...reachable(schema, (inner) => subschemasOf(inner, this.root))].some((inner) => "$ref" in inner)) {
      throw new SchemaError("a `$ref` below an inner `$id` cannot be followed; remove the `$id`", [...path, "$id"]);
    }
  }

  /** Recursion must pass through a property or an item, or checking a value would never end. */
  refuseLoops(): void {
    const finished = new Map<Keywords, boolean>();
    const visit = (schema: Keywords): void => {
      if (finished.get(schema)) return;
      if (finished.has(schema)) {
        const message = "a `$ref` leads back to this schema without passing through a property or an item";
        throw new SchemaError(message, this.nodes.get(schema)?.path ?? []);
      }
      finished.set(schema, false);
      for (const part of [...partsOf(schema, this.root), schema.not].filter(isKeywords)) visit(part);
      finished.set(schema, true);
    };
    // Every loop passes through a schema that was reached twice.
    for (const [schema, { shared }] of this.nodes) if (shared) visit(schema);
  }
}
