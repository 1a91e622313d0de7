import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkReply, defineTask } from "../../src/index.ts";
import { parseLines } from "../helpers/fixtures.ts";

const CASES = parseLines(
  readFileSync(new URL("../cases/schema-checks.jsonl", import.meta.url), "utf8"),
);

test.each(CASES)("$id", async ({ schema, policy, reply, expect: wanted }) => {
  const task = defineTask({ name: "case", model: () => "", prompt: "{{input}}", schema, policy });
  const checked = await checkReply(task, reply, { input: "Go." });
  const anyCode = expect.any(String);
  expect(checked.ok ? { value: checked.value } : { code: checked.error.code }).toEqual(
    wanted.rejected ? { code: wanted.code ?? anyCode } : wanted,
  );
});
