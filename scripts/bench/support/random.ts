import { many } from "./measure.ts";

const WORDS = (
  "the a of to and for with from after before about order invoice meeting report customer team project budget draft " +
  "review schedule quarter delivery update summary contract release planning office travel account weekly final notes"
).split(" ");

/** Seeded, so that every run and every contender gets the same inputs. */
export class Random {
  private state = 0x2545f491;

  /** A whole number from 0 up to, but without, `limit`. */
  below(limit: number): number {
    // xorshift32
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return Math.floor(((this.state >>> 0) / 2 ** 32) * limit);
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  word(): string {
    return this.pick(WORDS);
  }

  words(count: number): string {
    return many(count, () => this.word()).join(" ");
  }

  /** Six letters and digits, which seldom repeat. */
  id(): string {
    return (36 ** 5 + this.below(35 * 36 ** 5)).toString(36);
  }
}
