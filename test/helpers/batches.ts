import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineTask } from "../../src/index.ts";
import { evalJob } from "./eval-job.ts";
import { client, jsonl, model, parseLines, workspace } from "./fixtures.ts";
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

export const numbered = (count) =>
  Array.from({ length: count }, (_, index) => ({ input: `item-${index + 1}.` }));
export const statuses = (results) => [...new Set(results.map(({ status }) => status))];

/** A client that serves one task, whose model follows `script`. */
export async function batcher(script, changes) {
  const server = await model(script);
  const task = defineTask(evalJob({ model: server.model, ...changes }));
  const mendloop = await client({ tasks: [task] });
  return {
    mendloop,
    requests: server.requests,
    batch: (items, options) => mendloop.batch(task, items, options),
  };
}

/** Counts the requests in flight, for a script to act on. */
export function gauge() {
  const level = { now: 0, peak: 0 };
  level.hold = async (ms) => {
    level.peak = Math.max(level.peak, (level.now += 1));
    await sleep(ms);
    level.now -= 1;
  };
  return level;
}
