// Everything in v1/home was written by release 0.1.0. Each test opens a copy of its database.
import { readFileSync, rmSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { parseHistory, replayHistory } from "../../src/runtime/history/replay.ts";
import { ROOT } from "../helpers/cli.ts";
import { jsonl, parseLines } from "../helpers/fixtures.ts";
import { byItem, storedHome } from "../helpers/stored-home.ts";

const FOLDER = `${ROOT}test/formats/v1/home`;
const stored = (name) => readFileSync(`${FOLDER}/${name}`, "utf8");
const COMMANDS = JSON.parse(stored("commands.json"));
const FINISHED = ["throttled", "tokens", "dispatch", "segments", "reruns"];

test.each(FINISHED)(
  "the segments of the batch %s replay to the very lines of its file",
  async (name) => {
    const lines = parseLines(stored(`${name}.jsonl`));
    const replayed = [];
    for (const id of new Set(lines.map(({ operation }) => operation.split("/")[0]))) {
      const json = gunzipSync(readFileSync(`${FOLDER}/${id}.history.json.gz`)).toString();
      const { items, disagreement } = await replayHistory(parseHistory(json, id));
      expect(disagreement).toBeUndefined();
      replayed.push(...items.values());
    }
    expect(byItem(replayed)).toEqual(byItem(lines));
  },
);

test("runs and items are listed, shown, replayed and joined, at no call", async () => {
  const { run, calls } = await storedHome(FOLDER);
  const outcome = JSON.parse(stored("run.outcome.json"));
  expect((await run(COMMANDS.run)).json).toEqual(outcome);
  expect((await run("show run --json")).json).toEqual(outcome);
  expect((await run("replay run --json")).json.agrees).toBe(true);
  const attempt = await run("show run --attempt 1 --json");
  expect(attempt.json).toMatchObject({
    request: null,
    reply: expect.stringContaining('"500"'),
    errors: [{ code: "int_type" }],
  });
  expect((await run("check task.json -", { stdin: attempt.stdout })).json.error.code).toBe(
    "int_type",
  );

  const {
    item: _item,
    rerunOf: _rerunOf,
    ...rerun
  } = parseLines(stored("reruns.jsonl")).find(({ rerunOf }) => rerunOf);
  expect((await run(`show ${rerun.operation} --json`)).json).toEqual(rerun);
  expect((await run("list --reason deadline --json")).json).toMatchObject([
    { id: "throttled.1/i5" },
  ]);
  expect((await run("report throttled.jsonl --json")).json).toMatchObject({
    total: 20,
    byStatus: { accepted_draft: 17 },
  });
  expect(calls()).toEqual([]);
});

test("lost files are rebuilt, and a finished one is left as it is, at no call and no job", async () => {
  const { run, path, read, results, calls, jobs } = await storedHome(FOLDER);
  for (const name of ["throttled", "dispatch", "segments", "reruns"]) {
    rmSync(path(`${name}.jsonl`));
    await run(COMMANDS[name]);
    expect(byItem(results(name))).toEqual(byItem(parseLines(stored(`${name}.jsonl`))));
  }
  await run(COMMANDS.retried);
  expect([read("retried.jsonl"), calls(), jobs()]).toEqual([stored("retried.jsonl"), [], []]);
});

test("what was killed half way goes on, and pays for nothing that had finished", async () => {
  const { run, results, calls, jobs } = await storedHome(FOLDER);
  expect((await run(COMMANDS.killed)).code).toBe(0);
  expect(results("killed").slice(0, 4)).toEqual(parseLines(stored("killed.jsonl")));
  expect(results("killed").map(({ status }) => status)).toEqual(Array(12).fill("accepted_draft"));
  expect(
    calls()
      .map((key) => /\/i(\d+)/.exec(key)[1])
      .toSorted((a, b) => a - b)
      .join(),
  ).toBe("4,5,6,7,8,9,10,11");

  await run(COMMANDS["killed-dispatch"]);
  expect(byItem(results("killed-dispatch")).cut.dispatches).toMatchObject([{ state: "unknown" }]);
  expect([results("killed-dispatch").length, jobs().toSorted()]).toEqual([
    8,
    ["i3", "i4", "i5", "i6", "i7"],
  ]);

  expect((await run(COMMANDS["killed-run"])).json).toMatchObject({
    reason: "deadline",
    attempts: 2,
  });
});

test("a file takes more tokens, another try at its failure, and rows added at its end", async () => {
  const { run, write, results, calls } = await storedHome(FOLDER);
  expect((await run(COMMANDS.tokens.replace("1000", "100000"))).code).toBe(0);
  expect([results("tokens").length, calls().length]).toEqual([12, 18]);

  await run(`${COMMANDS.retried} --retry-failed`);
  expect([results("retried").length, calls().at(-1)]).toEqual([4, "retried.retry1.2/i2/turn-1"]);

  write("reruns.items.jsonl", stored("reruns.items.jsonl").replace("valid", "edited"));
  expect(await run(COMMANDS.reruns)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("only at the end"),
  });
  write("reruns.items.jsonl", stored("reruns.items.jsonl") + jsonl([{ id: "new" }]));
  expect((await run(COMMANDS.reruns)).code).toBe(0);
  expect([results("reruns").length, calls().slice(19)]).toEqual([9, ["reruns.3/new/turn-1"]]);
});
