import type { JsonSchema, SchemaPath } from "./document.ts";
import type { Schema } from "./fault.ts";

/** What the compiler of one group of keywords needs from the rest. `steps` lead from the current schema. */
export interface Scope {
  readonly root: JsonSchema;
  readonly integers: IntegerReading;
  /** Compiles a subschema. */
  child(schema: unknown, ...steps: SchemaPath): Schema;
  /** Compiles a regular expression. */
  pattern(source: string, ...steps: SchemaPath): (text: string) => boolean;
}

/** Whether `5.0` counts as an integer in the check under way. `compileSchema` says why it sometimes must. */
export interface IntegerReading {
  byValue: boolean;
  /** Set when a check met a number for which `byValue` makes a difference. */
  mattered: boolean;
}
