import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync } from "node:fs";
import { onTestFinished } from "vitest";
import { createClient } from "../../src/index.ts";
import { ROOT } from "./cli.ts";
import { parseLines, workspace } from "./fixtures.ts";

/** A copy of what scripts/record-home.js recorded of a release, with its server running. */
export async function storedHome(recorded) {
  const folder = workspace({}, { embedded: true });
  cpSync(recorded, folder.cwd, { recursive: true });
  mkdirSync(folder.path("home"), { mode: 0o700 });
  execFileSync("tar", [
    "-xzf",
    folder.path("database.tar.gz"),
    "--no-same-owner",
    "-C",
    folder.path("home"),
  ]);
  const keepsServerUp = await createClient({ home: folder.path("home") });
  onTestFinished(() => keepsServerUp.close());
  const log = (name) => (existsSync(folder.path(name)) ? folder.read(name).trim().split("\n") : []);
  return {
    ...folder,
    run: (command, options) =>
      folder.run(command, { env: { MENDLOOP_ENTRY: `${ROOT}dist/index.js` }, ...options }),
    results: (name) => parseLines(folder.read(`${name}.jsonl`)),
    calls: () => log("calls.log"),
    jobs: () => log("jobs.log"),
  };
}

export const byItem = (results) =>
  Object.fromEntries(results.map(({ inputDigest: _digest, ...result }) => [result.item, result]));
