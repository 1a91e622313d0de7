// Everything in v3/home was written by release 0.2.0. Each test opens a copy of its database.
import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { ROOT } from "../helpers/cli.ts";
import { parseLines } from "../helpers/fixtures.ts";
import { byItem, storedHome } from "../helpers/stored-home.ts";

const FOLDER = `${ROOT}test/formats/v3/home`;
const stored = (name) => readFileSync(`${FOLDER}/${name}`, "utf8");
const COMMANDS = JSON.parse(stored("commands.json"));

test("runs are joined and shown, batches replay, and their columns are there, at no call", async () => {
  const { run, calls } = await storedHome(FOLDER);
  expect((await run(COMMANDS.run)).json).toEqual(JSON.parse(stored("run.outcome.json")));
  expect((await run("show run --attempt 2 --json")).json).toMatchObject({
    repair: "fields",
    request: {
      messages: expect.arrayContaining([
        { role: "user", content: expect.stringContaining("smoke") },
      ]),
    },
  });
  for (const id of ["run", "throttled.1", "tokens.1", "dispatch.1", "reruns.1"])
    expect((await run(`replay ${id} --json`)).json).toMatchObject({ agrees: true });
  expect((await run("report dispatch.jsonl --by id --json")).json.groups).toHaveLength(6);
  expect(calls()).toEqual([]);
});

test("lost files are rebuilt, at no call and no job", async () => {
  const { run, path, results, calls, jobs } = await storedHome(FOLDER);
  for (const name of ["throttled", "dispatch", "segments", "reruns", "retried"]) {
    rmSync(path(`${name}.jsonl`));
    await run(COMMANDS[name]);
    expect(byItem(results(name))).toEqual(byItem(parseLines(stored(`${name}.jsonl`))));
  }
  expect([calls(), jobs()]).toEqual([[], []]);
});

test("what was killed half way goes on, and pays for nothing that had finished", async () => {
  const { run, results, calls, jobs } = await storedHome(FOLDER);
  expect((await run(COMMANDS.killed)).code).toBe(0);
  expect(results("killed").slice(0, 4)).toEqual(parseLines(stored("killed.jsonl")));
  expect([results("killed").length, calls().length]).toEqual([12, 8]);

  await run(COMMANDS["killed-dispatch"]);
  expect(byItem(results("killed-dispatch")).cut.dispatches).toMatchObject([{ state: "unknown" }]);
  expect(jobs().toSorted()).toEqual(["i3", "i4", "i5", "i6", "i7"]);

  expect((await run(COMMANDS["killed-run"])).json).toMatchObject({
    reason: "deadline",
    attempts: 2,
  });
});
