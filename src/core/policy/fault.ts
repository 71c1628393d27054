/** Keys and indexes from the policy's top down to one value. */
export type Place = readonly (string | number)[];

/** Something wrong at a place in the policy. The loader adds the file and line. */
export class PolicyFault extends Error {
  constructor(
    readonly place: Place,
    problem: string,
  ) {
    super(problem);
  }
}

/** Runs one step of compilation, and blames a place for any error. */
export function at<T>(place: Place, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw new PolicyFault(place, (error as Error).message);
  }
}
