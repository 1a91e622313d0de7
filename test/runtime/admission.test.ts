import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { heartbeatTimeoutMs } from "../../src/activities/heartbeat.ts";
import { Admission } from "../../src/runtime/admission.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function burst(ids) {
  const [admission, admitted] = [new Admission(), []];
  for (const id of ids) void admission.enter(id).then(() => admitted.push(id));
  const after = (ms) => vi.advanceTimersByTimeAsync(ms).then(() => admitted.length);
  return { admission, after };
}

test("a run starts when an earlier one has made its call, or has held its turn too long", async () => {
  const { admission, after } = burst(Array.from({ length: 40 }, (_, index) => `run-${index}`));
  expect([await after(0), admission.waiting]).toEqual([16, 24]);
  admission.leave("run-3");
  admission.leave("run-3");
  expect(await after(0)).toBe(17);
  expect(await after(5000)).toBe(33);
});

test("callers with one id take one turn between them", async () => {
  expect(await burst(Array(40).fill("same")).after(0)).toBe(40);
});

test("only a busy worker is allowed a longer silence", () => {
  expect([0, 50, 100, 500, 5000].map(heartbeatTimeoutMs)).toEqual([
    3000, 3000, 6000, 21_000, 21_000,
  ]);
});
