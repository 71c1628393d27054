// What a pattern costs beyond reading the text. RE2 reads a character in nanoseconds along a path that it has taken
// before, and takes microseconds to work out a new one. A pattern such as `a[ab]{20}c` has millions of them.
import type { RE2JS } from "re2js";
import { re2 } from "../../libraries.ts";

/** Takes a price in the meter's units, and throws if that is more than is left. */
type Pay = (price: number) => void;

const PRICE = {
  path: 1000,
  instructionOnPath: 25,
  instructionAtCharacter: 8,
  compiledStep: 2000,
  wideClass: 2_000_000,
  wideStep: 20_000,
};
const LONGEST_COMPUTED = 500;
/** A Unicode property, or a range that may end beyond Latin-1. RE2 lists all of its parts, or all of its cases. */
const WIDE_CLASS = /\\p|-(?:\\x\{|[^\0-\xff])/gi;

/** A pattern that stands in the policy. */
export function literalPattern(source: string, pay: Pay): RE2JS {
  return paying(re2().RE2JS.compile(source), pay);
}

/** One that a condition has put together, perhaps from the call, so that compiling it is paid for too. */
export function computedPattern(source: string, pay: Pay): RE2JS {
  if (source.length > LONGEST_COMPUTED) throw new RangeError("the pattern is too long");
  const wideClasses = source.match(WIDE_CLASS)?.length ?? 0;
  pay(source.length * PRICE.compiledStep + wideClasses * PRICE.wideClass);
  const pattern = re2().RE2JS.compile(source);
  pay(pattern.programSize() * (wideClasses > 0 ? PRICE.wideStep : PRICE.compiledStep));
  return paying(pattern, pay);
}

/** The library has no bound on its work, so the two methods of its automaton that show the work are wrapped. */
function paying(pattern: RE2JS, pay: Pay): RE2JS {
  const { dfa } = pattern.re2();
  const { closure, match } = dfa;
  dfa.closure = (...args) => {
    const found = closure.apply(dfa, args);
    pay(PRICE.path + found.pcs.length * PRICE.instructionOnPath);
    return found;
  };
  dfa.match = (input, ...rest) => {
    const matched = match.call(dfa, input, ...rest);
    // It gave up for lack of memory. The engine that takes over may try every instruction at every character.
    if (matched === null) pay(input.endPos() * pattern.programSize() * PRICE.instructionAtCharacter);
    return matched;
  };
  return pattern;
}
