import { existsSync } from "node:fs";
import { evalJob } from "./eval-job.ts";
import { jsonl, model, parseLines, workspace } from "./fixtures.ts";
import { promptOf } from "./servers.ts";

export const BATCH = "batch task.json items.jsonl --out out.jsonl --concurrency 4";
export const itemOf = (request) => /"(i\d+)"/.exec(promptOf(request))[1];

/** A folder with a task and `count` items, whose ids are i0, i1 and so on. */
export async function batchOf(count, script, { changes, embedded } = {}) {
  const server = await model(script);
  const ids = Array.from({ length: count }, (_, index) => `i${index}`);
  const folder = workspace(
    {
      "task.json": evalJob({ model: server.model, ...changes }),
      "items.jsonl": jsonl(ids.map((id) => ({ id }))),
    },
    { embedded },
  );
  const results = () =>
    existsSync(folder.path("out.jsonl")) ? parseLines(folder.read("out.jsonl")) : [];
  const complete = () =>
    results()
      .filter(({ status }) => status === "accepted_draft")
      .map(({ item }) => item)
      .toSorted()
      .join() === ids.toSorted().join();
  return { ...folder, model: server.model, requests: server.requests, results, complete };
}
