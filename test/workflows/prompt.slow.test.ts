// The prompt is under the run's limits, and on record.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, collect, model, unique, workspace } from "../helpers/fixtures.ts";
import { storedText } from "../helpers/histories.ts";
import { promptOf } from "../helpers/servers.ts";

async function serving(script, changes) {
  const server = await model(script);
  const task = defineTask(evalJob({ model: server.model, ...changes }));
  return { requests: server.requests, task, mendloop: await client({ tasks: [task] }) };
}

test.each([{}, { maxTokens: 10_000 }])(
  "a prompt that never ends is stopped by the deadline, under %j",
  async (limits) => {
    const prompt = () => new Promise(() => {});
    const { requests, task, mendloop } = await serving([], {
      prompt,
      limits: { deadline: "500ms", ...limits },
    });
    const stop = { reason: "deadline", usage: { modelCalls: 0 } };
    expect(await mendloop.run(task)).toMatchObject(stop);
    expect(await collect(mendloop.batch(task, [{}, {}]))).toMatchObject([stop, stop]);
    expect(requests).toEqual([]);
  },
);

test("a prompt that throws once is not counted as free", async () => {
  let calls = 0;
  const prompt = () =>
    calls++ === 0 ? Promise.reject(new Error("no disk")) : "word ".repeat(50_000);
  const { requests, task, mendloop } = await serving([VALID], {
    prompt,
    limits: { maxTokens: 1000 },
  });
  expect(await mendloop.run(task)).toMatchObject({
    reason: "task_error",
    message: expect.stringContaining("no disk"),
  });
  expect((await mendloop.run(task)).reason).toBe("external_work");
  expect(requests).toEqual([]);
});

test("a prompt is made once, so a retry and a repair send what the first call did", async () => {
  let made = 0;
  const { requests, task, mendloop } = await serving([{ http: 500 }, MALFORMED, VALID], {
    prompt: () => `Draw ${++made}.`,
  });
  const { steps } = await mendloop.run(task);
  expect([made, requests[1].key, requests[1].raw]).toEqual([1, requests[0].key, requests[0].raw]);
  expect(promptOf(requests[2])).toContain("Draw 1.");
  expect(steps.map((step) => step.model)).toEqual(["mock", "mock", "mock"]);
});

test("a large input and large replies are not repeated in the history, however many attempts there are", async () => {
  const reply = JSON.stringify({ split: "dev", num_samples: "5", notes: "n".repeat(240_000) });
  const task = defineTask(
    evalJob({
      model: ({ messages, input }) =>
        messages[1].content.endsWith(input) ? reply : "the input was lost",
      limits: { maxAttempts: 70, deadline: "80s" },
      repair: "regenerate",
    }),
  );
  const mendloop = await client({ tasks: [task] });
  const outcome = await mendloop.run(task, { input: "x".repeat(1_000_000) });
  expect(outcome).toMatchObject({
    reason: "attempts",
    attempts: 70,
    lastError: { code: "int_type" },
  });
  expect((await storedText(mendloop.temporal, outcome.operation)).length).toBeLessThan(4_000_000);
});

test("an id is joined only while its prompt reads the same, unless it never does", async () => {
  let rubric = "Be strict.";
  const { requests, task, mendloop } = await serving(() => VALID, {
    prompt: (input) => `${rubric} ${input ?? Math.random()}`,
  });
  const [id, unsteady, items] = [unique("rubric"), unique("unsteady"), [{ input: "a" }]];
  for (const options of [{ id, input: "a" }, { id: unsteady }])
    expect(await mendloop.run(task, options)).toEqual(await mendloop.run(task, options));
  expect(await collect(mendloop.batch(task, items, { id }))).toEqual(
    await collect(mendloop.batch(task, items, { id })),
  );
  rubric = "Be kind.";
  await expect(mendloop.run(task, { id, input: "a" })).rejects.toThrow("a different prompt");
  await expect(collect(mendloop.batch(task, items, { id }))).rejects.toThrow(
    "prompt of its item 1 has changed",
  );
  expect(requests).toHaveLength(3);
});

test("a new version makes another task of the same text", async () => {
  const { task, mendloop } = await serving(() => VALID, { version: 1 });
  const { operation } = await mendloop.run(task);
  const next = defineTask({ ...task.definition, version: 2 });
  await expect((await client({ tasks: [next] })).run(next, { id: operation })).rejects.toThrow(
    "different task definition",
  );
});

/** Kills the worker in attempt 1, and starts another whose task has these edits. */
async function editedInMidRun(edit) {
  const server = await model([{ hang: true }, MALFORMED, VALID]);
  const task = evalJob({ model: server.model, temperature: 0.5, limits: { deadline: "1m" } });
  const taskQueue = unique("queue");
  const { worker, write } = workspace({ "task.json": task });
  const first = await worker(`task.json --task-queue ${taskQueue}`);
  const handle = await (await client({ taskQueue })).start("eval-job", { input: "a test" });
  await expect.poll(() => server.requests).toHaveLength(1);
  await first.kill();
  write("task.json", { ...task, ...edit(task) });
  await worker(`task.json --task-queue ${taskQueue}`);
  return { outcome: await handle.result(), requests: server.requests };
}

test("a run keeps the prompt and settings that it began with", async () => {
  const { outcome, requests } = await editedInMidRun(() => ({
    prompt: "Edited {{input}}",
    temperature: 1,
  }));
  expect([outcome.status, requests[1].key, requests[1].raw]).toEqual([
    "accepted_draft",
    requests[0].key,
    requests[0].raw,
  ]);
  expect(promptOf(requests[2])).not.toContain("Edited");
});

test("another model gets another key, and the steps say which one answered", async () => {
  const { outcome, requests } = await editedInMidRun((task) => ({
    model: { ...task.model, name: "other" },
  }));
  expect(outcome.steps.map((step) => step.model)).toEqual(["mock", "other", "other"]);
  expect(requests[1].key).not.toBe(requests[0].key);
});

test("another schema ends the run, at no further call", async () => {
  const { outcome, requests } = await editedInMidRun(() => ({ schema: { type: "object" } }));
  expect(outcome).toMatchObject({
    reason: "task_error",
    message: expect.stringContaining("has changed since the run began"),
  });
  expect(requests).toHaveLength(1);
});

test("a run that its client closed on says so, and goes on under a new client", async () => {
  const { requests, task, mendloop } = await serving([{ after: 300, reply: MALFORMED }, VALID], {
    limits: { deadline: "1m" },
  });
  const handle = await mendloop.start(task);
  const waiting = handle.result().catch((error) => error);
  await expect.poll(() => requests).toHaveLength(1);
  await mendloop.close();
  expect(await waiting).toMatchObject({
    name: "ClientClosedError",
    message: expect.stringContaining(handle.id),
  });
  await expect(mendloop.run(task)).rejects.toThrow("The client is closed");

  const later = await client({ tasks: [task] });
  expect(await later.handle(handle.id).result()).toMatchObject({
    status: "accepted_draft",
    usage: { modelCalls: 2 },
  });
});

test("closing finishes the call in flight, so a run that it decides has its outcome", async () => {
  const { requests, task, mendloop } = await serving(() => sleep(300, VALID));
  const running = mendloop.run(task);
  await expect.poll(() => requests).toHaveLength(1);
  await mendloop.close();
  expect((await running).status).toBe("accepted_draft");
});
