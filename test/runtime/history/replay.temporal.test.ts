import { cpSync, readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { parseHistory, replayHistory } from "../../../src/runtime/history/replay.ts";
import { ROOT } from "../../helpers/cli.ts";
import { workspace } from "../../helpers/fixtures.ts";

const FOLDER = `${ROOT}test/histories`;
const FILES = readdirSync(FOLDER, { recursive: true }).filter((name) => name.endsWith(".json"));
const read = (name) => readFileSync(`${FOLDER}/${name}`, "utf8");
const ENDS = {
  plan: ["accepted_draft"],
  batch: expect.arrayContaining(["accepted_draft", "policy", "deadline"]),
};

test.each(FILES)("%s still replays to the same end", async (file) => {
  const { decisions, disagreement } = await replayHistory(parseHistory(read(file), file));
  const name = basename(file, ".json");
  expect(disagreement).toBeUndefined();
  expect(
    decisions.flatMap(({ outcome }) => (outcome ? [outcome.reason ?? outcome.status] : [])),
  ).toEqual(ENDS[name] ?? [name]);
});

/** A history as other code would have written it. */
function altered(file, from, to) {
  const recode = (_whole, data) =>
    `"data":"${Buffer.from(Buffer.from(data, "base64").toString().replace(from, to)).toString("base64")}"`;
  return read(file).replaceAll(/"data":"([^"]*)"/g, recode);
}

test.each([
  ["made other calls", altered("v1/attempts.json", '"maxAttempts":2', '"maxAttempts":1')],
  [
    "made the same calls and ended differently",
    altered("v1/attempts.json", '"reason":"attempts"', '"reason":"policy"'),
  ],
])("replay names the event where a history %s", async (_how, history) => {
  const { code, stderr } = await workspace({ "history.json": history }).run("replay history.json");
  expect([code, stderr]).toEqual([1, expect.stringMatching(/event \d+/i)]);
});

test("a results file of format 1 still opens whole", async () => {
  const { run, cwd } = workspace();
  cpSync(`${ROOT}test/formats/v1`, cwd, { recursive: true });
  expect((await run("report results.jsonl --score /verdict --json")).json).toMatchObject({
    total: 10,
    score: { mean: 0.625, unscored: 2 },
    usage: { modelCalls: 14 },
  });
});
