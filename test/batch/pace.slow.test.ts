import { expect, onTestFinished, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { startWorker } from "../../src/worker.ts";
import { batcher, numbered, statuses } from "../helpers/batches.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, collect, connection, model, unique } from "../helpers/fixtures.ts";
import { promptOf } from "../helpers/servers.ts";

const REFUSED = { http: 429 };

const callsCounted = (results) =>
  results
    .flatMap((result) => [result, ...(result.rerunOf ?? [])])
    .reduce((sum, { usage }) => sum + usage.modelCalls, 0);

/** Serves `allowed` requests in each window, counted from the first request. */
function windowed(allowed, windowMs, answer) {
  let [opened, served] = [0, 0];
  return (request) => {
    if (request.at >= opened + windowMs) [opened, served] = [request.at, 0];
    return ++served > allowed ? REFUSED : answer(request);
  };
}

test("a provider that allows so many requests in a window, and gives no Retry-After, fails no item", async () => {
  const repairsSome = (request) =>
    /0\./.test(promptOf(request)) && !/rejected/.test(promptOf(request)) ? MALFORMED : VALID;
  const { requests, batch } = await batcher(windowed(25, 3000, repairsSome), {
    limits: { deadline: "1m" },
  });
  const results = await collect(batch(numbered(60)));
  expect([results.length, statuses(results)]).toEqual([60, ["accepted_draft"]]);
  expect(requests.length).toBe(callsCounted(results));
  expect(requests.length).toBeLessThan(120);
});

test("a provider that refuses everything for longer than the deadline fails no item", async () => {
  let first;
  const { requests, batch } = await batcher(
    ({ at }) => (at < (first ??= at) + 3500 ? REFUSED : VALID),
    { limits: { deadline: "3s", maxTransportRetries: 0 } },
  );
  const results = await collect(batch(numbered(4), { concurrency: 1 }));
  expect(statuses(results)).toEqual(["accepted_draft"]);
  expect(results[0].rerunOf[0]).toMatchObject({ because: "rate_limited" });
  expect(requests.length).toBe(callsCounted(results));
});

test("an item that alone is always refused fails, and the others go on", async () => {
  const { batch } = await batcher(
    (request) =>
      /item-1\./.test(promptOf(request))
        ? { ...REFUSED, headers: { "retry-after-ms": "50" } }
        : VALID,
    { limits: { deadline: "1m", maxTransportRetries: 0 } },
  );
  const run = batch(numbered(40), { concurrency: 4 });
  const results = await collect(run);
  expect(results.filter(({ reason }) => reason)).toMatchObject([{ item: 1, reason: "transport" }]);
  expect([results.length, run.halt]).toEqual([40, undefined]);
});

test("a provider that asks for a wait of an hour halts the batch at once", async () => {
  const { requests, batch } = await batcher(() => ({
    ...REFUSED,
    headers: { "retry-after": "3600" },
  }));
  const run = batch(numbered(100), { concurrency: 4 });
  expect(statuses(await collect(run))).toEqual(["failed"]);
  expect([run.halt.message, requests.length]).toEqual([expect.stringMatching(/HTTP 429/), 4]);
});

test("a fallback takes over from a model that asks for a wait of an hour", async () => {
  const spare = await model(() => VALID);
  const { batch } = await batcher(() => ({ ...REFUSED, headers: { "retry-after": "3600" } }), {
    fallback: { ...spare.model, name: "spare" },
    limits: { deadline: "1m" },
  });
  const results = await collect(batch(numbered(20), { concurrency: 4 }));
  expect([results.length, statuses(results)]).toEqual([20, ["accepted_draft"]]);
});

test("two workers together keep to requestsPerMinute, repairs included, and no deadline goes on waiting", async () => {
  const server = await model((request) =>
    /[05]\./.test(promptOf(request)) && !/rejected/.test(promptOf(request)) ? MALFORMED : VALID,
  );
  const taskQueue = unique("queue");
  // With an address of its own, each worker spaces only its own calls, as in a process of its own.
  for (const path of ["one", "two"]) {
    const paced = { ...server.model, baseUrl: `${server.origin}/${path}`, requestsPerMinute: 180 };
    const tasks = [defineTask(evalJob({ model: paced, limits: { deadline: "1m" } }))];
    const worker = await startWorker({ connection: connection(), taskQueue, tasks });
    onTestFinished(() => worker.stop());
  }
  const mendloop = await client({ taskQueue });
  const results = await collect(mendloop.batch("eval-job", numbered(20), { concurrency: 200 }));
  expect([statuses(results), server.requests.length]).toEqual([["accepted_draft"], 24]);
  // The whole may be shorter by as long as the first call was held up.
  const span = server.requests.at(-1).at - server.requests[0].at;
  const first = results.find(({ item }) => item === 1);
  expect(span + first.elapsedMs).toBeGreaterThan(23 * 333);
  expect(results.find(({ item }) => item === 19).elapsedMs).toBeLessThan(span / 2);
});
