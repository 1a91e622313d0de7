import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Feed } from "../../src/batch/feed.ts";

test("large inputs are stored a few at a time, in order, and only a little ahead of their turn", async () => {
  let [read, held, mostHeld, mostAhead] = [0, 0, 0, 0];
  async function* items() {
    while (read < 200) yield { item: (read += 1), task: "t" };
  }
  async function store(item) {
    mostHeld = Math.max(mostHeld, (held += 1));
    await sleep(item.item % 3);
    held -= 1;
    return { ...item, storedInput: { bytes: 5_000_000 } };
  }
  const feed = new Feed(items(), store, 16);
  const taken = [];
  while (!feed.exhausted) {
    const segment = await feed.take(1);
    mostAhead = Math.max(mostAhead, read - taken.length);
    taken.push(...segment.map(({ item }) => item));
  }
  expect(taken).toEqual(Array.from({ length: 200 }, (_, index) => index + 1));
  expect([mostHeld, mostAhead < 30]).toEqual([4, true]);
});
