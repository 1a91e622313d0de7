export class Counter extends Map<string, number> {
  static of(keys: string[]): Counter {
    const counter = new Counter();
    for (const key of keys) counter.add(key);
    return counter;
  }

  add(key: string): void {
    this.set(key, (this.get(key) ?? 0) + 1);
  }

  /** The most frequent first. */
  ranked(): [string, number][] {
    return [...this].toSorted(([, a], [, b]) => b - a);
  }

  toObject(): Record<string, number> {
    return Object.fromEntries(this.ranked());
  }
}
