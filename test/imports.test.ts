import { expect, test } from "vitest";
import { launch, ROOT } from "./helpers/cli.ts";
import { workspace } from "./helpers/fixtures.ts";

test.each([
  [
    "an import that runs backwards",
    { "loop/a.ts": 'import type { B } from "../turn/b.ts";' },
    "comes after it",
  ],
  ["the same, loaded late", { "loop/a.ts": 'await import("../turn/b.ts");' }, "comes after it"],
  [
    "Temporal in a turn",
    { "turn/b.ts": 'import {\n  Context,\n} from "@temporalio/activity";' },
    "must not know Temporal",
  ],
  [
    "a built-in that a workflow reaches",
    { "loop/a.ts": 'export * from "../support/c.ts";', "support/c.ts": 'import "node:fs";' },
    "workflow bundle",
  ],
  ["a new folder", { "misc/d.ts": "" }, "has no place"],
])("the lint step refuses %s", async (_what, files, message) => {
  const { cwd } = workspace({ "turn/b.ts": "", ...files });
  const { code, stderr } = await launch(process.execPath, [`${ROOT}scripts/check-imports.js`, cwd])
    .done;
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});
