import type { JsonSchema, SchemaPath } from "./document.ts";
import type { Schema } from "./fault.ts";

/** What the compiler of one group of keywords needs from the rest. `steps` lead from the current schema. */
export interface Scope {
  readonly root: JsonSchema;
  readonly numbers: NumberReading;
  /** Compiles a subschema. */
  child(schema: unknown, ...steps: SchemaPath): Schema;
  /** Compiles a regular expression. */
  pattern(source: string, ...steps: SchemaPath): (text: string) => boolean;
}

/** Whether, in the check under way, `5.0` is an integer and `1e999` a number. `compileSchema` says why they may be. */
export interface NumberReading {
  lenient: boolean;
  /** Set when a check met a number for which `lenient` makes a difference. */
  mattered: boolean;
}
