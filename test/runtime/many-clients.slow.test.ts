// Clients that each have their own worker, as gateways do.
import { expect, onTestFinished, test, vi } from "vitest";
import { defineTask, loadTasks } from "../../src/index.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, model, unique, workspace } from "../helpers/fixtures.ts";

const limits = { deadline: "80s" };

test("a burst of runs is all in flight at once, with one request each", async () => {
  const count = 60;
  let answerAll;
  const allSent = new Promise((resolve) => (answerAll = resolve));
  const server = await model((_request, index) => {
    if (index === count - 1) answerAll(VALID);
    return allSent;
  });
  const task = defineTask(evalJob({ model: server.model, limits }));
  const mendloop = await client({ tasks: [task] });
  const outcomes = await Promise.all(Array.from({ length: count }, () => mendloop.run(task)));
  expect(new Set(outcomes.map(({ status }) => status))).toEqual(new Set(["accepted_draft"]));
  expect(server.requests).toHaveLength(count);
});

test("two clients join the run of a third while it lives, and finish it once it is killed", async () => {
  const server = await model([MALFORMED, { hang: true }, VALID]);
  const input = "long ".repeat(20_000);
  const folder = workspace({
    "task.json": evalJob({ model: server.model, limits }),
    "in.json": `"${input}"`,
  });
  const id = unique("shared");
  const first = folder.start(`run task.json --input-json @in.json --id ${id}`);
  await expect.poll(() => server.requests.length).toBe(2);
  const join = async () => {
    const tasks = await loadTasks(folder.path("task.json"));
    return (await client({ tasks })).start(tasks[0], { id, input });
  };
  const early = await join();
  await first.kill();
  const late = await join();
  const outcome = await early.result();
  expect(outcome).toMatchObject({
    status: "accepted_draft",
    attempts: 2,
    usage: { modelCalls: 3 },
  });
  expect(await late.result()).toEqual(outcome);
  expect([server.requests.length, server.requests[2].key]).toEqual([3, server.requests[1].key]);
});

test("a call that seems to have waited long is still made, where payloads are sealed", async () => {
  const task = defineTask(evalJob({ model: () => VALID, limits }));
  const home = workspace({}, { embedded: true }).path("home");
  const mendloop = await client({ connection: undefined, home, tasks: [task] });
  const { now } = Date;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 2000);
  onTestFinished(() => clock.mockRestore());
  expect((await mendloop.run(task)).steps).toMatchObject([{ result: "valid" }]);
});
