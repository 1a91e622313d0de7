import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createClient, defineTask } from "../../src/index.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";
import { client, collect, workspace } from "../helpers/fixtures.ts";

const task = defineTask(evalJob({ model: () => VALID }));

async function home() {
  const folder = workspace({}, { embedded: true });
  const mendloop = await client({
    connection: undefined,
    home: folder.path("home"),
    tasks: [task],
  });
  const stored = async () =>
    (await collect(mendloop.temporal.workflow.list()))
      .map(({ workflowId }) => workflowId)
      .toSorted((a, b) => a.localeCompare(b));
  /** A workflow that no worker serves, which stays open unless it is `closed`. */
  const plant = async (type, workflowId, { closed }) => {
    const handle = await mendloop.temporal.workflow.start(type, {
      workflowId,
      taskQueue: "unserved",
    });
    if (closed) await handle.terminate();
  };
  return { ...folder, mendloop, stored, plant };
}

test("it deletes nothing recent, nothing in a dry run, and gives the disk space back", async () => {
  const folder = workspace({}, { embedded: true });
  const mendloop = await createClient({ home: folder.path("home"), tasks: [task] });
  for (let count = 0; count < 20; count++) await mendloop.run(task, { input: "x".repeat(100_000) });
  await collect(mendloop.batch(task, [{ id: "a", input: "a" }]));
  await mendloop.close();

  const prune = async (flags) => (await folder.run(`prune --json ${flags}`.trim())).json;
  expect(await prune("")).toMatchObject({ runs: 0, batches: 0 });
  expect(await prune("--older-than 0 --dry-run")).toMatchObject({ runs: 20, batches: 1 });
  const pruned = await prune("--older-than 0");
  expect(pruned).toMatchObject({ runs: 20, batches: 1, compacted: true });
  expect(pruned.bytesBefore).toBeGreaterThan(2e6);
  expect(pruned.bytesAfter).toBeLessThan(1e6);
  expect(readdirSync(folder.path("home/claims"))).toEqual(["retired"]);
  expect((await folder.run("list --json")).json).toEqual([]);
});

test("it keeps what is open, every part of a batch that is, and workflows of other kinds", async () => {
  const { run, mendloop, stored, plant } = await home();
  await mendloop.run(task, { id: "done", input: "x" });
  await plant("repairLoop", "open", { closed: false });
  await plant("repairBatch", "going.1", { closed: true });
  await plant("repairBatch", "going.retry1.1", { closed: false });
  await plant("mendloopPayload", "payload", { closed: true });
  await plant("somethingElse", "theirs", { closed: true });
  expect((await run("prune --older-than 0")).stdout).toMatch(
    /Deleted 1 run and 0 batches.*when the last command/s,
  );
  await expect.poll(stored).toEqual(["going.1", "going.retry1.1", "open", "payload", "theirs"]);

  for (const id of ["open", "going.retry1.1"])
    await mendloop.temporal.workflow.getHandle(id).terminate();
  expect((await run("prune --older-than 0")).stdout).toContain("Deleted 1 run and 1 batch ");
  expect(await stored()).toEqual(["theirs"]);
});

test.each([
  ["prune --older-than 30", "with its unit"],
  ["prune", "--cluster"],
])("%s is refused on a server that is not the home's", async (command, advice) => {
  expect(await workspace().run(command)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(advice),
  });
});
