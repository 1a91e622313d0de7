import { expect, test } from "vitest";
import { launch, ROOT } from "../helpers/cli.ts";

test("a stop cannot be used as a success", async () => {
  const flags = [
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    "--types",
    "node",
  ];
  const { code, stdout } = await launch("npx", ["tsc", ...flags, "test/types/outcome.ts"], {
    cwd: ROOT,
  }).done;
  expect({ code, stdout }).toEqual({ code: 0, stdout: "" });
});
