// Records a history for each way that a run can end, for later code to be
// tested against. It adds what is missing and never replaces a file: users hold ones just like them.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { historyToJSON } from "@temporalio/common/proto-utils";
import { createClient, definePlanTask, defineTask } from "mendloop";
import { scriptedModel } from "mendloop/testing";
import {
  BRANCHES,
  evalJob,
  FILES,
  FORBIDDEN,
  GOAL,
  loadHelper,
  makeRepository,
  MALFORMED,
  SETTINGS,
  VALID,
} from "../bench/support/helpers.js";

const FOLDER = "test/histories/v3";
const scratch = mkdtempSync(join(tmpdir(), "mendloop-"));
const sending = (send) => ({ limits: { maxDispatches: 1 }, scheduler: { send, offerTool: true } });
const asksForJob = { toolCalls: [{ name: "dispatch_job", arguments: VALID }] };

const RUNS = {
  accepted_draft: [[{ http: 503 }, MALFORMED, VALID]],
  dispatched: [[asksForJob, VALID], sending(() => ({ id: 7 }))],
  deadline: [
    [
      { after: 400, text: MALFORMED },
      { after: 700, text: VALID },
    ],
    { limits: { deadline: "1s" } },
  ],
  attempts: [
    [MALFORMED, MALFORMED],
    { limits: { maxTokens: 20_000 }, prompt: (input) => `Propose ${input}` },
  ],
  external_work: [[asksForJob], { ...sending(() => {}), limits: {} }],
  policy: [[FORBIDDEN]],
  transport: [Array(3).fill({ http: 500 })],
  model_rejected: [[{ http: 401 }]],
  scheduler: [[asksForJob], sending(() => Promise.reject(new Error("socket hang up")))],
  task_error: [[VALID], { checks: [() => Promise.reject(new Error("the check broke"))] }],
  cancelled: [[MALFORMED, { hang: true }]],
};
const { draft, action, good } = BRANCHES[3];
const plan = definePlanTask({
  name: "plan",
  model: scriptedModel(
    [action, { name: "finalize_plan", arguments: good }].map((call) => ({ toolCalls: [call] })),
  ),
  plan: { root: makeRepository(join(scratch, "repo"), FILES), ...SETTINGS },
});
const answers = [
  VALID,
  { after: 200, text: MALFORMED },
  { http: 429 },
  FORBIDDEN,
  { hang: true },
  ...Array(4).fill(VALID),
];
const batch = defineTask(
  evalJob({ name: "batch", model: scriptedModel(answers), limits: { deadline: "2s" } }),
);
const tasks = Object.entries(RUNS).map(([name, [script, changes]]) =>
  defineTask(evalJob({ name, model: scriptedModel(script), ...changes })),
);

// The embedded server's histories can be read only with its key.
const server = await (await loadHelper("temporal-servers")).startStockServer();
const client = await createClient({
  tasks: [...tasks, plan, batch],
  connection: { address: server.address },
});
mkdirSync(FOLDER, { recursive: true });

async function save(name, id = name) {
  const path = `${FOLDER}/${name}.json`;
  const history = JSON.parse(
    historyToJSON(await client.temporal.workflow.getHandle(id).fetchHistory()),
  );
  // A worker's identity names its machine.
  const anonymous = (key, value) =>
    key === "identity"
      ? "worker"
      : key === "stickyQueue" || value?.kind?.endsWith?.("STICKY")
        ? { name: "sticky" }
        : value;
  if (!existsSync(path)) writeFileSync(path, `${JSON.stringify(history, anonymous)}\n`);
}

for (const task of tasks) {
  const handle = await client.start(task, { id: task.name, input: "a smoke test" });
  if (task.name === "cancelled") await sleep(300).then(() => handle.cancel());
  await handle.result();
  await save(task.name);
}
await client.run(plan, { id: "plan", input: GOAL, draft });
await save("plan");
const items = Array.from({ length: 6 }, () => ({ input: "a smoke test" }));
for await (const { item } of client.batch(batch, items, { id: "batch", concurrency: 3 }))
  console.log(`item ${item} done`);
await client.temporal.workflow.getHandle("batch.1").result();
await save("batch", "batch.1");
await client.close();
await server.close();
rmSync(scratch, { recursive: true });
