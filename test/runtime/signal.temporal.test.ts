import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";
import { client, model, unique } from "../helpers/fixtures.ts";

const CANCELLED = { status: "failed", reason: "cancelled" };

async function serving(script) {
  const server = await model(script);
  const task = defineTask(evalJob({ model: server.model, limits: { deadline: "60s" } }));
  return { requests: server.requests, task, mendloop: await client({ tasks: [task] }) };
}

test("one signal cancels all the runs that share it, and their requests", async () => {
  const { requests, task, mendloop } = await serving(() => ({ hang: true }));
  const stop = new AbortController();
  const runs = Array.from({ length: 12 }, () => mendloop.run(task, { signal: stop.signal }));
  await expect.poll(() => requests.length).toBe(12);
  expect(getEventListeners(stop.signal, "abort")).toHaveLength(1);
  stop.abort();
  expect(await Promise.all(runs)).toMatchObject(Array(12).fill(CANCELLED));
  await expect.poll(() => requests.every(({ aborted }) => aborted)).toBe(true);
});

test("an aborted signal starts nothing, and leaves the id free", async () => {
  const { requests, task, mendloop } = await serving([VALID]);
  const [id, signal] = [unique("aborted"), AbortSignal.abort()];
  expect(await mendloop.run(task, { id, signal })).toMatchObject({ ...CANCELLED, operation: id });
  expect(requests).toEqual([]);
  const outcome = await mendloop.run(task, { id });
  expect(outcome.status).toBe("accepted_draft");
  expect(await mendloop.run(task, { id, signal })).toEqual(outcome);
});

test("an abort just before the client closes still reaches the run", async () => {
  const { task, mendloop } = await serving(() => ({ hang: true }));
  const stop = new AbortController();
  const { id } = await mendloop.start(task, { signal: stop.signal });
  stop.abort();
  await mendloop.close();
  expect(await (await client({ tasks: [task] })).handle(id).result()).toMatchObject(CANCELLED);
});

test("a controller in place of its signal is refused", async () => {
  const { task, mendloop } = await serving([]);
  await expect(mendloop.run(task, { signal: new AbortController() })).rejects.toThrow(
    "AbortSignal",
  );
});
