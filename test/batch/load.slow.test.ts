import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { batcher, gauge, numbered, statuses } from "../helpers/batches.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, collect, model, unique } from "../helpers/fixtures.ts";
import { promptOf } from "../helpers/servers.ts";

test("replies of 50 KB, repaired, fit however many there are", async () => {
  const padded = (reply) => JSON.stringify({ ...JSON.parse(reply), notes: "é".repeat(25_000) });
  const { batch } = await batcher(
    (request) => padded(/rejected/.test(promptOf(request)) ? VALID : MALFORMED),
    { limits: { deadline: "1m" } },
  );
  const results = await collect(batch(numbered(400), { concurrency: 128 }));
  expect([results.length, statuses(results)]).toEqual([400, ["accepted_draft"]]);
  expect(results.every(({ value }) => value.notes.length === 25_000)).toBe(true);
});

test("an item whose answer waited past its deadline for a worker is run again", async () => {
  const server = await model([{ after: 500, reply: VALID }, VALID]);
  const task = defineTask(evalJob({ model: server.model, limits: { deadline: "2s" } }));
  const id = unique("batch");
  const first = await client({ tasks: [task] });
  const cutShort = collect(first.batch(task, numbered(1), { id })).catch((error) => error);
  await expect.poll(() => server.requests).toHaveLength(1);
  await first.close();
  expect((await cutShort).name).toBe("ClientClosedError");
  await sleep(2000);
  expect(
    await collect((await client({ tasks: [task] })).batch(task, numbered(1), { id })),
  ).toMatchObject([{ status: "accepted_draft", rerunOf: [{ because: "worker_gone" }] }]);
});

test("checks that block past the deadline cost only the last items, and nothing is paid twice", async () => {
  const block = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
  const { requests, batch } = await batcher(() => VALID, {
    checks: [block],
    limits: { deadline: "4s" },
  });
  const results = await collect(batch(numbered(10)));
  expect([results[0].status, results.at(-1).reason, requests.length]).toEqual([
    "accepted_draft",
    "deadline",
    10,
  ]);
});

test("429s slow the batch down instead of failing its items", async () => {
  const level = gauge();
  const { requests, batch } = await batcher(
    async () => (level.now >= 4 ? { http: 429 } : level.hold(60).then(() => VALID)),
    { limits: { deadline: "1m" } },
  );
  const results = await collect(batch(numbered(150), { concurrency: 32 }));
  expect([results.length, statuses(results)]).toEqual([150, ["accepted_draft"]]);
  expect(requests.length).toBeLessThan(200);
});

test("a burst of 429s costs no item its deadline", async () => {
  const refused = { http: 429, headers: { "retry-after": "1" } };
  const { batch } = await batcher(
    (_request, index) => (index < 64 ? refused : { after: 1000, reply: VALID }),
    { limits: { deadline: "4s" } },
  );
  expect(statuses(await collect(batch(numbered(100), { concurrency: 64 })))).toEqual([
    "accepted_draft",
  ]);
});

test("the token limit is kept, nearly used up, and stops no item in mid-run while there is room", async () => {
  const { requests, batch } = await batcher(() => VALID, { maxOutputTokens: 50 });
  const run = batch(numbered(1500), { maxTokens: 150_000 });
  const results = await collect(run);
  expect([run.halt.cause, statuses(results)]).toEqual(["tokens", ["accepted_draft"]]);
  expect(requests.length * 120).toBeLessThanOrEqual(150_000);
  expect(requests.length * 120).toBeGreaterThan(149_000);
});
