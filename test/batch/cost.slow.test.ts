import { expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { BATCH, batcher, batchOf, itemOf, numbered } from "../helpers/batches.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, collect, model, unique } from "../helpers/fixtures.ts";
import { seeded } from "../helpers/random.ts";

const PRICES = { mock: { input: 2, output: 10 }, large: { input: 9, output: 70 } };
const dollars = (name, [input, output]) =>
  (input * PRICES[name].input + output * PRICES[name].output) / 1e6;

test("whatever the replies, faults, limit and resumes, a batch never passes maxCost", async () => {
  let [random, paid] = [undefined, 0];
  const server = await model(({ body }) => {
    if (random() < 0.05) return { http: 500 };
    const usage = [JSON.stringify(body.messages).length / 4, body.max_tokens * random() ** 0.3].map(
      Math.floor,
    );
    paid += dollars(body.model, usage);
    return { usage, after: 20 * random(), reply: random() < 0.4 ? MALFORMED : VALID };
  });
  const priced = (name) => ({ ...server.model, name, price: PRICES[name] });
  const shared = { model: priced("mock"), limits: { deadline: "1m", maxAttempts: 3 } };
  const tasks = [
    { name: "capped", maxOutputTokens: 60 },
    { name: "two-models", maxOutputTokens: 60, repairModel: priced("large") },
    { name: "uncapped" },
  ].map((changes) => defineTask(evalJob({ ...shared, ...changes })));
  const mendloop = await client({ tasks });

  for (let seed = 0; seed < 3; seed += 1) {
    [random, paid] = [seeded("cost", seed), 0];
    const [task, id] = [tasks[seed % 3], unique("batch")];
    const concurrency = 1 + Math.floor(random() * 12);
    const limit = (task.name === "uncapped" ? 0.1 : 0.01) * (1 + random());
    for (const maxCost of [limit, limit, 2 * limit]) {
      const run = mendloop.batch(task, numbered(100), { id, concurrency, maxCost });
      const results = await collect(run);
      expect([seed, run.halt.cause, paid <= maxCost, paid > maxCost / 3]).toEqual([
        seed,
        "cost",
        true,
        true,
      ]);
      expect(results.reduce((sum, { usage }) => sum + usage.cost, 0)).toBeCloseTo(paid, 10);
    }
  }
});

test("maxCost with no known price is an error before any call", async () => {
  const { requests, batch } = await batcher(() => VALID);
  await expect(collect(batch(numbered(2), { maxCost: 1 }))).rejects.toMatchObject({
    name: "UsageError",
    message: expect.stringContaining("needs a price"),
  });
  expect(requests).toEqual([]);
});

test("--max-batch-cost counts the results that a retry replaced, and so does the report", async () => {
  const batch = await batchOf(3, (request) => (itemOf(request) === "i0" ? MALFORMED : VALID));
  expect((await batch.run(`${BATCH} --max-batch-cost 1`)).code).toBe(2);
  // At this price each call costs a dollar, and reserves one and a half.
  const price = { input: 0, output: 50_000 };
  batch.write("task.json", evalJob({ model: { ...batch.model, price }, maxOutputTokens: 30 }));
  await batch.run(BATCH);
  const retry = `${BATCH} --retry-exhausted --max-batch-cost 7 --json`;
  expect((await batch.run(retry)).json.retried).toMatchObject({ replaced: 1 });
  expect((await batch.run(retry)).json).toMatchObject({
    halt: { cause: "cost" },
    retried: { notRun: 1 },
  });
  expect([batch.requests.length, (await batch.run("report out.jsonl --json")).json]).toMatchObject([
    6,
    { usage: { cost: 4 }, cost: { total: 4, perValid: 2, replaced: 2 } },
  ]);
});
