// A home that release 0.1.0 wrote, before payloads were sealed.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, mkdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { openSession } from "../../../src/runtime/session.ts";
import { ROOT } from "../../helpers/cli.ts";
import { parseLines, workspace } from "../../helpers/fixtures.ts";

function oldHome() {
  const folder = workspace({ "calls.log": "", "jobs.log": "" }, { embedded: true });
  cpSync(`${ROOT}test/formats/v1/home`, folder.cwd, { recursive: true });
  mkdirSync(folder.path("home"));
  execFileSync("tar", ["-xzf", "database.tar.gz", "-C", "home"], { cwd: folder.cwd });
  folder.env.MENDLOOP_ENTRY = `${ROOT}dist/index.js`;
  return { ...folder, commands: JSON.parse(folder.read("commands.json")) };
}

test("its runs are shown and replayed, and a killed run and a killed batch go on", async () => {
  const { run, read, commands, path } = oldHome();
  const session = await openSession({ home: path("home") });
  onTestFinished(() => session.close());
  expect((await run("show run")).stdout).toContain("accepted_draft");
  expect((await run("replay run")).code).toBe(0);
  expect((await run("replay segments.2")).code).toBe(0);
  expect((await run(commands.run)).json).toEqual(JSON.parse(read("run.outcome.json")));
  expect((await run(commands["killed-run"])).json.reason).toBe("deadline");

  expect((await run(commands.killed)).code).toBe(0);
  const ids = parseLines(read("killed.jsonl")).map(({ item }) => item);
  expect([ids.length, new Set(ids).size]).toEqual([12, 12]);
});

test("its unsealed payloads start no new work, under their own id or another", async () => {
  const { path, worker, read } = oldHome();
  const session = await openSession({ home: path("home") });
  onTestFinished(() => session.close());
  await worker("tasks.mjs");
  const { workflow, workflowService } = session.client;
  const historyOf = async (id) => JSON.stringify(await workflow.getHandle(id).fetchHistory());
  const [started] = (await workflow.getHandle("killed-run").fetchHistory()).events;
  await workflow.getHandle("killed-run").terminate();
  for (const workflowId of ["killed-run", "another"]) {
    await workflowService.startWorkflowExecution({
      namespace: "default",
      workflowId,
      workflowType: { name: "repairLoop" },
      taskQueue: { name: "mendloop" },
      requestId: randomUUID(),
      input: started.workflowExecutionStartedEventAttributes.input,
    });
  }
  await expect.poll(() => historyOf("another")).toContain("was not sealed");
  await expect.poll(() => historyOf("killed-run")).toContain("this id has had its run");
  expect(read("calls.log")).toBe("");
});
