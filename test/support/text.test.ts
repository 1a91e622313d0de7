import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { shellWord } from "../../src/support/text.ts";
import { createTestClient, scriptedModel } from "../../src/testing/index.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";

test("a shell reads a suggested id back as that id and nothing more", () => {
  const ids = [
    "batch.1/a%20;b",
    "it's $(echo x) `echo y` *",
    "~",
    "--json",
    ...fc.sample(fc.string({ minLength: 1 }), { seed: 1, numRuns: 300 }),
  ];
  const script = ids.map((id) => `set -- ${shellWord(id)}; printf '%s\\0' "$*"`).join("\n");
  expect(execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(
    ids.map((id) => (id.startsWith("-") ? `-- ${id}` : id)),
  );
});

test.each([
  ["nightly/job-7", "mendloop reconcile nightly/job-7"],
  ["job 7; b", "mendloop reconcile 'job 7; b'"],
])("the advice for the id %s can be pasted", async (id, command) => {
  const task = defineTask(
    evalJob({
      model: scriptedModel([VALID]),
      limits: { maxDispatches: 1 },
      scheduler: () => Promise.reject(new Error("socket hang up")),
    }),
  );
  const { nextAction } = await createTestClient().run(task, { id, dispatch: true });
  expect(nextAction).toContain(`"${command}"`);
});
