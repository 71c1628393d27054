// The bridge to valibot. Its `pipe` and `intersect` hand on a copy of the value, from which keys may be missing, so
// checks are combined here instead, and each sees the value itself.
import * as v from "valibot";
import type { Json } from "../json/value.ts";

export type Schema = v.GenericSchema<unknown>;

/** What is wrong, as the end of a sentence ("must be a string"), and where. */
export interface Fault {
  readonly message: string;
  readonly path?: readonly { readonly key: unknown }[] | undefined;
}

/** A condition, and what to say when it does not hold. */
export type Test<T> = [holds: (value: T) => boolean, message: string | ((value: T) => string)];

const FIRST_FAULT = { abortEarly: true };

export function faultIn(schema: Schema, value: Json): Fault | undefined {
  return v.safeParse(schema, value, FIRST_FAULT).issues?.[0];
}

export function under(key: string | number, fault: Fault | undefined): Fault | undefined {
  return fault && { message: fault.message, path: [{ key }, ...(fault.path ?? [])] };
}

/** A schema that fails where `find` reports a fault. `T` is what the caller knows the value to be. */
export function rule<T extends Json = Json>(find: (value: T) => Fault | undefined): Schema {
  return v.pipe(
    v.unknown(),
    v.rawCheck(({ dataset, addIssue }) => {
      const fault = find(dataset.value as T);
      // The path is copied because valibot extends it in place, and a fault may be remembered.
      if (fault) addIssue({ message: fault.message, path: fault.path?.slice() as v.BaseIssue<unknown>["path"] });
    }),
  );
}

export function every(schemas: Schema[]): Schema {
  if (schemas.length <= 1) return schemas[0] ?? v.unknown();
  return rule((value) => {
    for (const schema of schemas) {
      const fault = faultIn(schema, value);
      if (fault) return fault;
    }
    return undefined;
  });
}

/** One schema for one or more tests, which costs less than a pipe. A test runs only if those before it held. */
export function passing<T>(tests: Test<T>[]): Schema {
  const conditions = tests.map(([holds]) => holds) as ((value: unknown) => boolean)[];
  return v.custom(
    conditions.reduce((earlier, holds) => (value) => earlier(value) && holds(value)),
    ({ input }) => {
      // One of them failed, so the last need not run again.
      let at = 0;
      while (at < tests.length - 1 && conditions[at]?.(input)) at++;
      const [, message] = tests[at] as Test<unknown>;
      return typeof message === "string" ? message : message(input);
    },
  );
}
