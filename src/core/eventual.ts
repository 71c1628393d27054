/** A value now or later. The gate is written once over this, and stays synchronous while its store is. */
export type Eventual<T> = T | Promise<T>;

export function andThen<T, Next>(value: Eventual<T>, next: (value: T) => Eventual<Next>): Eventual<Next> {
  return value instanceof Promise ? value.then(next) : next(value);
}

export function allOf<T>(values: Eventual<T>[]): Eventual<T[]> {
  return values.some((value) => value instanceof Promise) ? Promise.all(values) : (values as T[]);
}

export function orElse<T>(attempt: () => Eventual<T>, recover: (error: unknown) => Eventual<T>): Eventual<T> {
  try {
    const value = attempt();
    return value instanceof Promise ? value.catch(recover) : value;
  } catch (error) {
    return recover(error);
  }
}

/** For a value or a failure that is of no interest. */
export function ignore(): undefined {}
