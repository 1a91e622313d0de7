import { expect, onTestFinished, test, vi } from "vitest";
import { fault } from "../../src/contract/faults.ts";
import { Pace } from "../../src/workflows/batch/pace.ts";

/** Sends a call whenever the pace allows, to a provider that refuses all before `opensAt`. */
function probe(opensAt, retryAfterMs) {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => vi.useRealTimers());
  const pace = new Pace();
  let calls = 0;
  for (; !pace.halt && Date.now() < opensAt; vi.advanceTimersByTime(100)) {
    if (!pace.paused && ++calls) pace.observe(fault("rate_limited", "no", retryAfterMs), 0);
  }
  return { halt: pace.halt, calls, seconds: Date.now() / 1000 };
}

test("a provider that is shut for a minute is waited for, and asked only now and then", () => {
  expect(probe(61_000)).toMatchObject({ halt: undefined, calls: 11 });
});

test.each([undefined, 0, 30_000])(
  "one that stays shut halts the batch, with a Retry-After of %s",
  (retryAfterMs) => {
    const { halt, calls, seconds } = probe(Infinity, retryAfterMs);
    expect(halt.message).toMatch(/refused every call/);
    expect([seconds > 60 && seconds < 100, calls < 80]).toEqual([true, true]);
  },
);
