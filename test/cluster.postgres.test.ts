// The production server on Postgres, as it is when new. The first test must meet it that way.
import { beforeAll, expect, test } from "vitest";
import { defineTask } from "../src/index.ts";
import { evalJob, MALFORMED, VALID } from "./helpers/eval-job.ts";
import { client, collect, workspace } from "./helpers/fixtures.ts";
import { startPostgresServer } from "./helpers/temporal-servers.ts";

const task = defineTask(evalJob({ model: ({ attempt }) => (attempt === 1 ? MALFORMED : VALID) }));
let address;

beforeAll(async () => {
  const server = await startPostgresServer();
  ({ address } = server);
  return server.close;
});

const connect = () => client({ connection: { address }, tasks: [task] });

test("a cluster's very first run can be listed by its status", async () => {
  const { run } = workspace();
  const list = () =>
    run("list --status accepted_draft --json", { env: { TEMPORAL_ADDRESS: address } });
  expect(await list()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("search-attribute create"),
  });

  const outcome = await (await connect()).run(task, { id: "first", input: "x" });
  expect(outcome).toMatchObject({ status: "accepted_draft", attempts: 2 });
  expect(await list()).toMatchObject({ code: 0, stderr: "" });
  await expect.poll(async () => (await list()).json).toMatchObject([{ id: "first" }]);
});

test("an id that Postgres has no room for is refused before anything starts", async () => {
  const mendloop = await connect();
  expect((await mendloop.run(task, { id: "é".repeat(255), input: "x" })).status).toBe(
    "accepted_draft",
  );
  await expect(mendloop.run(task, { id: "a".repeat(256), input: "x" })).rejects.toThrow(
    "use at most 255 characters",
  );
  const batch = mendloop.batch(task, [{ id: "a", input: "x" }], { id: "b".repeat(253) });
  await expect(collect(batch)).rejects.toThrow(/use at most \d+ characters/);
});

test("a batch gives every item once", async () => {
  const items = Array.from({ length: 300 }, (_, id) => ({ id, input: "x" }));
  const results = await collect((await connect()).batch(task, items, { concurrency: 64 }));
  expect(results.map(({ item }) => item).toSorted((a, b) => a - b)).toEqual(
    items.map(({ id }) => id),
  );
  expect(new Set(results.map(({ status }) => status))).toEqual(new Set(["accepted_draft"]));
});
