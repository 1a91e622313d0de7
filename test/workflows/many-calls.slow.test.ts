import { expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";
import { client, model } from "../helpers/fixtures.ts";

test("200 slow calls at once are each made once", async () => {
  const server = await model(() => ({ after: 5000, reply: VALID }));
  const task = defineTask(evalJob({ model: server.model, limits: { deadline: "80s" } }));
  const mendloop = await client({ tasks: [task] });
  const outcomes = await Promise.all(Array.from({ length: 200 }, () => mendloop.run(task)));
  expect(new Set(outcomes.map(({ status, usage }) => `${status} ${usage.modelCalls}`))).toEqual(
    new Set(["accepted_draft 1"]),
  );
  expect(server.requests).toHaveLength(200);
});
