import { randomBytes } from "node:crypto";
import { expect, test, vi } from "vitest";
import { defineTask } from "../../src/index.ts";
import { listWithoutMemos } from "../../src/temporal/listing.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, collect, model, unique, workspace } from "../helpers/fixtures.ts";

const MB = 1024 * 1024;
const dataUrl = (type, bytes) => `data:${type};base64,${randomBytes(bytes).toString("base64")}`;

/** A server of the test's own, so that all that it holds can be counted. */
async function embedded(script, changes) {
  const folder = workspace({}, { embedded: true });
  const server = await model(script);
  const task = defineTask(
    evalJob({ model: server.model, limits: { deadline: "60s" }, ...changes }),
  );
  const home = folder.path("home");
  const mendloop = await client({ connection: undefined, home, tasks: [task] });
  const storedBytes = async () => {
    const { temporal } = mendloop;
    const listed = await listWithoutMemos(temporal);
    const described = listed.map(({ workflowId: id }) =>
      temporal.workflow.getHandle(id).describe(),
    );
    return (await Promise.all(described)).reduce((sum, { historySize }) => sum + historySize, 0);
  };
  return { ...folder, requests: server.requests, task, mendloop, storedBytes };
}

const attaching = (image, data) => [
  {
    role: "user",
    content: [
      { type: "text", text: "Propose a job." },
      { type: "image", image },
      { type: "file", data, mediaType: "application/pdf" },
    ],
  },
];

test("a picture and a PDF in a template are stored once, through a run, a batch and their repairs", async () => {
  const input = { picture: dataUrl("image/png", MB), pdf: dataUrl("application/pdf", MB) };
  const { requests, task, mendloop, storedBytes } = await embedded(
    [MALFORMED, VALID, MALFORMED, VALID],
    {
      prompt: undefined,
      messages: attaching("{{input.picture}}", "{{input.pdf}}"),
    },
  );
  const results = [
    await mendloop.run(task, { input }),
    ...(await collect(mendloop.batch(task, [{ input }]))),
  ];
  expect(results.map(({ status }) => status)).toEqual(["accepted_draft", "accepted_draft"]);
  expect(requests.map(({ raw }) => raw.includes(input.picture) && raw.includes(input.pdf))).toEqual(
    Array(4).fill(true),
  );
  const twoInputs = 2 * JSON.stringify(input).length;
  await expect.poll(storedBytes).toBeGreaterThan(twoInputs);
  expect(await storedBytes()).toBeLessThan(twoInputs + 100_000);
});

test("a 5 MB picture and a PDF that a function repeats are stored once, through a repair, a join and every command", async () => {
  const [picture, pdf] = [dataUrl("image/png", 5 * MB), dataUrl("application/pdf", 200_000)];
  const { requests, task, mendloop, storedBytes, run } = await embedded([MALFORMED, VALID], {
    prompt: undefined,
    messages: (input) => attaching(input.picture, input.pdf),
  });
  const outcome = await mendloop.run(task, { id: "big", input: { picture, pdf } });
  expect(outcome).toMatchObject({ status: "accepted_draft", attempts: 2 });
  expect(requests.map(({ raw }) => raw.includes(picture) && raw.includes(pdf))).toEqual([
    true,
    true,
  ]);

  const again = (input) => mendloop.run(task, { id: "big", input });
  expect(await again({ pdf, picture })).toEqual(outcome);
  await expect(again({ picture: `${picture}A`, pdf })).rejects.toThrow("different request");
  await expect(again("small")).rejects.toThrow("different request");
  await expect.poll(storedBytes).toBeGreaterThan(picture.length + pdf.length);
  expect(await storedBytes()).toBeLessThan(picture.length + pdf.length + 100_000);

  const shown = (await run("show big --attempt 2 --json")).json;
  expect(shown.request.messages[1].content[1].image === picture).toBe(true);
  for (const command of ["show", "replay", "reconcile"])
    expect(await run(`${command} big`)).toMatchObject({ code: 0 });
  expect((await run("prune --older-than 0 --json")).json.runs).toBe(1);
  expect(await storedBytes()).toBe(0);
}, 240_000);

test("pruning leaves the input of a run that stays, though it was stored before the run began", async () => {
  const { task, mendloop, run, path, storedBytes } = await embedded([VALID]);
  await mendloop.run(task, { input: "a".repeat(MB) });
  const elsewhere = await client({
    connection: undefined,
    home: path("home"),
    taskQueue: "unserved",
  });
  await elsewhere.start(task, { input: "b".repeat(2 * MB) });
  await expect.poll(storedBytes).toBeGreaterThan(3 * MB);
  await run("prune --older-than 0");
  expect(Math.round((await storedBytes()) / MB)).toBe(2);
});

test("a draft is checked against a stored input, and its repair is given it", async () => {
  const input = "y".repeat(2 * MB);
  const seen = [];
  const task = defineTask(
    evalJob({
      model: (request) => (seen.push(request.input === input), VALID),
      policy: (_value, context) => void seen.push(context.input === input),
    }),
  );
  const outcome = await (await client({ tasks: [task] })).run(task, { input, draft: MALFORMED });
  expect([outcome.status, outcome.attempts, new Set(seen)]).toEqual([
    "accepted_draft",
    2,
    new Set([true]),
  ]);
});

test("an input that the server would forget before the deadline is stored again, for the whole run", async () => {
  const task = defineTask(evalJob({ model: () => VALID, limits: { deadline: "2h" } }));
  const mendloop = await client({ tasks: [task] });
  vi.spyOn(mendloop.temporal.workflowService, "describeNamespace").mockResolvedValue({
    config: { workflowExecutionRetentionTtl: { seconds: 3600 } },
  });
  const { operation } = await mendloop.run(task, { input: "z".repeat(100_000) });
  const { events } = await mendloop.temporal.workflow.getHandle(operation).fetchHistory();
  const [prepared] = events.flatMap((event) => event.activityTaskCompletedEventAttributes ?? []);
  const { stored } = JSON.parse(Buffer.from(prepared.result.payloads[0].data).toString());
  const holder = mendloop.temporal.workflow.getHandle(`mendloop-payload-${stored.id}.1`);
  expect([stored.base, (await holder.describe()).status.name]).toEqual([undefined, "RUNNING"]);
});

test("a request past a limit is refused before anything is stored", async () => {
  const mendloop = await client({ taskQueue: unique("nobody") });
  const starts = vi.spyOn(mendloop.temporal.workflow, "start");
  const refusal = (options, why) => expect(mendloop.start("any", options)).rejects.toThrow(why);
  await refusal({ input: "x".repeat(20 * MB) }, "over the limit of 20 MB");
  await refusal({ draft: "x".repeat(MB) }, "over the limit of 1 MB");
  await refusal({ storedInput: { id: "a" } }, "storedInput");
  expect(starts).not.toHaveBeenCalled();
});

const named = (id) => ({ storedInput: { id, parts: 1, bytes: 1, digest: "", keptUntil: 0 } });

test.each([
  ["a large input", { input: "x".repeat(1_100_000) }, "limit of 1 MB"],
  ["a path as its stored input", named("./package.json"), "only by mendloop's client"],
  ["a stored input that is not there", named("abc"), "no longer has"],
])("a plain Temporal client that sends %s is told why it failed", async (_what, fields, why) => {
  const task = defineTask(evalJob({ model: () => VALID }));
  const mendloop = await client({ tasks: [task] });
  const { workflowId } = await mendloop.temporal.workflow.start("repairLoop", {
    workflowId: unique("plain"),
    taskQueue: mendloop.taskQueue,
    args: [{ task: task.name, ...fields }],
  });
  expect(await mendloop.handle(workflowId).result()).toMatchObject({
    reason: "task_error",
    message: expect.stringContaining(why),
    usage: { modelCalls: 0 },
  });
});
