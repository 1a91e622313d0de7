// Each call of the library in a warm process, on a small input and a large one.
// usage: node bench/library.js
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  buildReport,
  checkReply,
  createClient,
  defineTask,
  loadTasks,
  reconcile,
  succeeded,
} from "mendloop";
import { mend } from "mendloop/local";
import { createTestClient } from "mendloop/testing";
import { startWorker } from "mendloop/worker";
import { stringify } from "yaml";
import { z } from "zod";
import { fixed, interleaved, scratchFolder, show, spreadOf } from "./support/measure.js";

const folder = scratchFolder();
const home = join(folder, "home");
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const fields = (count, field) =>
  Object.fromEntries(times(count, (index) => [`field_${index}`, field]));
const must = (ok) => {
  if (!ok) throw new Error("a call that was being timed gave a wrong result");
};

const SIZES = {
  small: { width: 5, rows: 1, results: 10, items: 10, jobs: 1 },
  large: { width: 2000, rows: 12_000, results: 100_000, items: 2000, jobs: 100 },
};

const rowsTask = defineTask({
  name: "rows",
  model: ({ input }) => replyOf(input),
  prompt: "List {{input}} rows.",
  schema: z.object({
    rows: z.array(z.object({ id: z.int(), city: z.string(), tags: z.array(z.enum(["a", "b"])) })),
  }),
  policy: [{ code: "city", path: "/rows/*/city", allow: { not: { const: "Atlantis" } } }],
  scheduler: { send: () => {}, find: async () => ({ state: "finished", detail: "" }) },
});
const replyOf = (rows) =>
  `\`\`\`json\n${JSON.stringify({ rows: times(rows, (id) => ({ id, city: `São João da Boa Vista ${id}`, tags: ["a", "b"] })) })}\n\`\`\``;

const { scheduler: _scheduler, ...oneCall } = rowsTask.definition;

const client = await createClient({ home, tasks: [rowsTask] });
const offline = createTestClient();

async function callsOn(size, { width, rows, results, items, jobs }) {
  const wide = {
    name: "wide",
    model: { provider: "openai-compatible", name: "unused", baseUrl: "http://127.0.0.1:1" },
    prompt: "{{input}}",
    schema: { type: "object", properties: fields(width, { type: "string", maxLength: 80 }) },
  };
  const path = join(folder, `${size}.yaml`);
  writeFileSync(path, stringify(wide, { aliasDuplicateObjects: false }));
  const reply = replyOf(rows);
  const past = await client.run(rowsTask, { input: rows });
  const one = await offline.run(rowsTask, { input: 1 });
  const cohort = times(results, (item) => ({ ...one, item }));
  const columns = times(results, (id) => ({ id, input: { topic: id % 7, label: "ab"[id % 2] } }));
  const dispatches = times(jobs, (index) => ({ key: `job-${index}`, state: "unknown" }));
  return {
    "defineTask, JSON Schema": () => defineTask(wide),
    "defineTask, zod": () =>
      defineTask({ ...wide, schema: z.object(fields(width, z.string().max(80))) }),
    loadTasks: () => loadTasks(path),
    checkReply: async () => must((await checkReply(rowsTask, reply)).ok),
    mend: async () => must(succeeded(await mend({ ...oneCall, input: rows }))),
    "createTestClient().run": async () =>
      must(succeeded(await offline.run(rowsTask, { input: rows }))),
    "client.run": async () => must(succeeded(await client.run(rowsTask, { input: rows }))),
    "client.run of a past id": () => client.run(rowsTask, { id: past.operation, input: rows }),
    "handle.result": () => client.handle(past.operation).result(),
    "handle.progress": async () => must(await client.handle(past.operation).progress()),
    "client.batch": async () => {
      for await (const result of client.batch(
        rowsTask,
        times(items, () => ({ input: 1 })),
      ))
        must(succeeded(result));
    },
    buildReport: () => buildReport(cohort),
    "buildReport, by and against": () =>
      buildReport(cohort, {
        items: columns,
        score: { pointer: "/rows/0/tags/0" },
        by: "topic",
        against: "label",
      }),
    reconcile: () => reconcile(rowsTask, { ...one, dispatches }),
    ...(size === "small" && {
      "createClient and close": async () =>
        (await createClient({ home, tasks: [rowsTask] })).close(),
      "startWorker and stop": async () => (await startWorker({ home, tasks: [rowsTask] })).stop(),
    }),
  };
}

const small = await interleaved(await callsOn("small", SIZES.small), 9, 2);
const large = await interleaved(await callsOn("large", SIZES.large), 5, 1);
await client.close();
const median = (all) => (all ? fixed(spreadOf(all).p50, 2) : "");
show("Library calls, median", [
  ["", "small, ms", "large, ms"],
  ...Object.keys(small).map((call) => [call, median(small[call]), median(large[call])]),
]);
