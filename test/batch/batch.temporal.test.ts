import { ExternalStorage } from "@temporalio/common";
import { Worker } from "@temporalio/worker";
import { expect, test, vi } from "vitest";
import { defineTask } from "../../src/index.ts";
import { batcher, gauge, numbered, statuses } from "../helpers/batches.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, collect, unique } from "../helpers/fixtures.ts";
import { promptOf } from "../helpers/servers.ts";

test("every item of several segments comes out once, under the concurrency limit", async () => {
  const level = gauge();
  const { requests, batch } = await batcher(
    async (request) => {
      await level.hold(20);
      return /0\./.test(promptOf(request)) && !/rejected/.test(promptOf(request))
        ? MALFORMED
        : VALID;
    },
    { limits: { deadline: "1m" } },
  );
  const results = await collect(batch(numbered(2200), { concurrency: 100 }));
  expect(results.map(({ item }) => item).toSorted((a, b) => a - b)).toEqual(
    numbered(2200).map((_, index) => index + 1),
  );
  expect([statuses(results), requests.length]).toEqual([["accepted_draft"], 2420]);
  expect(level.peak).toBeLessThanOrEqual(100);
});

test("a deadline starts at admission, and a slow item holds up no other", async () => {
  const { batch } = await batcher(
    (request) =>
      /item-1\./.test(promptOf(request)) ? { hang: true } : { after: 400, reply: VALID },
    { limits: { deadline: "2s" } },
  );
  const results = await collect(batch(numbered(12), { concurrency: 2 }));
  expect(results.filter(({ reason }) => reason)).toMatchObject([
    { item: 1, reason: "deadline", usage: { modelCalls: 1 } },
  ]);
  expect(results[0].item).toBe(2);
  expect(results.some((result) => "rerunOf" in result)).toBe(false);
});

test("large values reach the caller and the scheduler, each under its own item", async () => {
  const valueOf = (input) => ({ split: "dev", num_samples: 1, notes: input.repeat(50_000) });
  const sent = [];
  const { requests, batch } = await batcher(
    (request) => JSON.stringify(valueOf(/item-\d+\./.exec(promptOf(request))[0])),
    {
      scheduler: (job) => void sent.push(job),
      limits: { deadline: "1m", maxDispatches: 1 },
    },
  );
  const items = numbered(20);
  const results = (await collect(batch(items, { dispatch: true }))).toSorted(
    (a, b) => a.item - b.item,
  );
  expect([statuses(results), requests.length]).toEqual([["dispatched"], 20]);
  expect(results.map(({ value }) => value)).toEqual(items.map(({ input }) => valueOf(input)));
  expect([sent.length, new Set(sent.map(({ notes }) => notes))]).toEqual([
    20,
    new Set(results.map(({ value }) => value.notes)),
  ]);
});

test("a finished batch is read with no worker and no replay, through codecs and external storage", async () => {
  const kept = [];
  const driver = {
    name: "memory",
    type: "memory",
    store: async (_context, payloads) =>
      payloads.map((payload) => ({ claimData: { at: String(kept.push(payload) - 1) } })),
    retrieve: async (_context, claims) => claims.map(({ claimData }) => kept[claimData.at]),
  };
  const flip = async (payloads) =>
    payloads.map((payload) => ({ ...payload, data: payload.data?.map((byte) => byte ^ 1) }));
  const dataConverter = {
    payloadCodecs: [{ encode: flip, decode: flip }],
    externalStorage: new ExternalStorage({ drivers: [driver], payloadSizeThreshold: 300 }),
  };
  const notes = "n".repeat(100_000);
  const task = defineTask(
    evalJob({ model: () => JSON.stringify({ split: "dev", num_samples: 1, notes }) }),
  );
  const id = unique("batch");
  const serving = await client({ tasks: [task], dataConverter });
  const first = await collect(serving.batch(task, numbered(3), { id }));
  await serving.close();
  const replays = vi.spyOn(Worker, "runReplayHistory");
  const reader = await client({ taskQueue: unique("nobody"), dataConverter });
  expect(await collect(reader.batch(task.name, numbered(3), { id }))).toEqual(first);
  expect([first.map(({ value }) => value.notes), replays.mock.calls]).toEqual([
    Array(3).fill(notes),
    [],
  ]);
  expect(kept.some(({ data }) => data.length > notes.length)).toBe(true);
});

test("a batch says which segments it has wholly given out, so that a resume needs only the others", async () => {
  const { batch } = await batcher(() => VALID, { limits: { deadline: "1m" } });
  const [given, told] = [new Map(), []];
  const onProgress = ({ segments: { read } }) => told.push([read, new Map(given)]);
  for await (const { operation } of batch(numbered(300), { concurrency: 130, onProgress })) {
    const segment = Number(/\.(\d+)\//.exec(operation)[1]);
    given.set(segment, (given.get(segment) ?? 0) + 1);
  }
  expect(told.at(-1)[0]).toBe(3);
  for (const [read, then] of told)
    for (let segment = 1; segment <= read; segment += 1)
      expect(then.get(segment)).toBe(given.get(segment));
});

test("an id again gives the recorded results, unless its items differ", async () => {
  const { requests, batch } = await batcher(() => VALID);
  const id = unique("batch");
  const first = await collect(batch(numbered(5), { id }));
  expect(await collect(batch(numbered(5), { id }))).toEqual(first);
  expect(requests).toHaveLength(5);
  await expect(collect(batch(numbered(5).toReversed(), { id }))).rejects.toThrow(/different batch/);
  await expect(collect(batch(numbered(5), { id, dispatch: true }))).rejects.toThrow(
    /different batch/,
  );
});

test("a repeated id in a stream is an error, after the items before it", async () => {
  const { batch } = await batcher(() => VALID);
  const seen = [];
  const read = async () => {
    for await (const { item } of batch([{ id: "a" }, { id: "a" }])) seen.push(item);
  };
  await expect(read()).rejects.toThrow('"a" is used twice');
  expect(seen).toEqual(["a"]);
});

test.each([
  ["a wrong key", { http: 401 }],
  ["a spent quota", { http: 429, body: { error: { message: "no", type: "insufficient_quota" } } }],
])("%s halts the batch at once", async (_what, answer) => {
  const { requests, batch } = await batcher(() => answer);
  const run = batch(numbered(5000), { concurrency: 8 });
  expect(await collect(run)).toHaveLength(8);
  expect([run.halt.cause, requests.length]).toEqual(["setup", 8]);
});

test("one item's context overflow does not halt it", async () => {
  const overflow = { http: 400, body: { error: { message: "maximum context length" } } };
  const { batch } = await batcher((_request, index) => (index === 0 ? overflow : VALID));
  expect(await collect(batch(numbered(20), { concurrency: 2 }))).toHaveLength(20);
});

test("a terminated segment's items in flight are reported, and the rest still run", async () => {
  const { mendloop, requests, batch } = await batcher(
    (_request, index) => (index === 2 ? { hang: true } : VALID),
    { limits: { deadline: "1m" } },
  );
  const id = unique("batch");
  const results = collect(batch(numbered(6), { id, concurrency: 1 }));
  await expect.poll(() => requests).toHaveLength(3);
  await mendloop.temporal.workflow.getHandle(`${id}.1`).terminate();
  expect((await results).map(({ item, reason }) => [item, reason])).toEqual(
    [1, 2, 3, 4, 5, 6].map((item) => [item, item === 3 ? "cancelled" : undefined]),
  );
});
