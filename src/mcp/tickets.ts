const MOST_KEPT = 1000;

/** Things that are waited for, and may never come. The oldest make way, so losing one must be safe. */
export class Tickets<Value> extends Map<string, Value> {
  override set(key: string, value: Value): this {
    super.set(key, value);
    if (this.size > MOST_KEPT) this.delete(this.keys().next().value as string);
    return this;
  }

  /** Each is good once. */
  take(key: string): Value | undefined {
    const value = this.get(key);
    this.delete(key);
    return value;
  }
}
