// What someone can do who reaches a test's own embedded server, but has not got its home.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, cpSync } from "node:fs";
import { request } from "node:http";
import { Client, Connection } from "@temporalio/client";
import { defaultPayloadConverter } from "@temporalio/common";
import { expect, onTestFinished, test, vi } from "vitest";
import { defineTask } from "../../../src/index.ts";
import { temporalBinary } from "../../../src/runtime/embedded/binary.ts";
import { claimCall } from "../../../src/runtime/embedded/claims.ts";
import { readState } from "../../../src/runtime/embedded/state.ts";
import { launch } from "../../helpers/cli.ts";
import { evalJob, VALID } from "../../helpers/eval-job.ts";
import { client, model, scheduler, workspace } from "../../helpers/fixtures.ts";

const PRIVATE = "the unreleased checkpoint";
const NOBODY = 65_534;
const SCHEDULE_ACTIVITY = 1;
const namespace = "default";

/** A worker on the embedded server, one run of the owner's, and a client that has no key. */
async function served(script = () => VALID) {
  const [models, jobs] = [await model(script), await scheduler()];
  const task = evalJob({
    model: models.model,
    scheduler: { type: "http", url: jobs.url },
    limits: { maxDispatches: 1, maxTransportRetries: 0, deadline: "5m" },
  });
  const folder = workspace({ "task.json": task }, { embedded: true });
  const worker = await folder.worker("task.json");
  const [, address, codecUrl] = /ADDRESS=(\S+) MENDLOOP_CODEC_URL=(\S+)/.exec(worker.output.stdout);
  const [, uiUrl] = /Temporal UI: (\S+)/.exec(worker.output.stdout);
  const run = (id) =>
    folder.run([
      ..."run eval-job --task-queue mendloop --dispatch --json --id".split(" "),
      id,
      "--input",
      PRIVATE,
    ]);
  await run("owners");

  const connection = await Connection.connect({ address });
  onTestFinished(() => connection.close());
  const stranger = new Client({ connection });
  const eventsOf = async (id) => (await stranger.workflow.getHandle(id).fetchHistory()).events;
  const start = (workflowId, input) =>
    stranger.workflowService.startWorkflowExecution({
      namespace,
      workflowId,
      workflowType: { name: "repairLoop" },
      taskQueue: { name: "mendloop" },
      requestId: randomUUID(),
      input,
    });
  const refusalOf = async (id) =>
    (await eventsOf(id)).find((event) => event.workflowTaskFailedEventAttributes)
      ?.workflowTaskFailedEventAttributes.failure?.message;
  const ended = (id) =>
    expect
      .poll(async () => (await stranger.workflow.getHandle(id).describe()).status.name)
      .not.toBe("RUNNING");
  const paid = () => ({ calls: models.requests.length, jobs: jobs.requests.length });
  const [{ workflowExecutionStartedEventAttributes: started }] = await eventsOf("owners");
  return {
    folder,
    run,
    address,
    uiUrl,
    codecUrl,
    stranger,
    start,
    eventsOf,
    refusalOf,
    ended,
    paid,
    ownersInput: started.input,
  };
}

/** Every string and every run of bytes in a message. */
const textIn = (value) =>
  value instanceof Uint8Array || typeof value === "string"
    ? Buffer.from(value).toString()
    : Object.values(value ?? {})
        .map(textIn)
        .join("\n");

async function statusOf(url, headers) {
  const [response] = await once(request(url, { headers }).end(), "response");
  return response.resume().statusCode;
}

test("no input, reply, error or query's answer can be read, even for a run that failed", async () => {
  const rejection = { http: 400, body: { error: { message: `cannot size ${PRIVATE}` } } };
  const { run, stranger, eventsOf } = await served([VALID, rejection]);
  expect((await run("failing")).json.message).toContain(PRIVATE);
  const answers = ["progress", "__temporal_workflow_metadata", "__stack_trace"].map((queryType) =>
    stranger.workflowService.queryWorkflow({
      namespace,
      execution: { workflowId: "failing" },
      query: { queryType },
    }),
  );
  const seen = textIn(await Promise.all([eventsOf("owners"), eventsOf("failing"), ...answers]));
  expect(seen).toContain("failed: model_rejected");
  expect(seen).not.toMatch(/unreleased|num_samples|attempt 1/);
});

test("a request that is unsealed, copied from another id or empty makes no call", async () => {
  const { start, refusalOf, paid, ownersInput, eventsOf, run } = await served();
  const draft = { task: "eval-job", draft: VALID, dispatch: true };
  await start("unsealed", { payloads: [defaultPayloadConverter.toPayload(draft)] });
  await start("copied", ownersInput);
  await start("empty");
  await expect.poll(() => refusalOf("unsealed")).toContain("was not sealed");
  await expect.poll(() => refusalOf("copied")).toContain("was copied from somewhere else");
  await expect.poll(async () => (await eventsOf("empty")).length).toBeGreaterThan(3);
  expect(paid()).toEqual({ calls: 1, jobs: 1 });
  expect((await run("later")).json.status).toBe("dispatched");
});

test("resetting the owner's run, or starting its id again with its own input, makes no call", async () => {
  const { stranger, start, ended, paid, ownersInput, eventsOf } = await served();
  const { eventId } = (await eventsOf("owners")).find(
    (event) => event.workflowTaskCompletedEventAttributes,
  );
  await stranger.workflowService.resetWorkflowExecution({
    namespace,
    workflowExecution: { workflowId: "owners" },
    workflowTaskFinishEventId: eventId,
    requestId: randomUUID(),
  });
  await ended("owners");
  await start("owners", ownersInput);
  await ended("owners");
  expect(textIn(await eventsOf("owners"))).toContain("this id has had its run");
  expect(paid()).toEqual({ calls: 1, jobs: 1 });
});

test("a pruned run's input is of no use to whoever kept it, but the owner may use the id again", async () => {
  const { folder, run, start, ended, paid, ownersInput } = await served();
  await folder.run("prune --older-than 0");
  await start("owners", ownersInput);
  await ended("owners");
  expect(paid()).toEqual({ calls: 1, jobs: 1 });
  await folder.run("prune --older-than 0");
  expect((await run("owners")).json.status).toBe("dispatched");
});

test("an activity that someone else completes does not choose the job", async () => {
  const { run, stranger, refusalOf, paid } = await served([VALID, { hang: true }]);
  void run("waiting");
  await expect.poll(() => paid().calls).toBe(2);
  const { raw } = await stranger.workflow.getHandle("waiting").describe();
  await stranger.activity.complete(
    { workflowId: "waiting", activityId: raw.pendingActivities[0].activityId },
    { kind: "answer", verdict: { kind: "valid", value: { split: "test" } } },
  );
  await expect.poll(() => refusalOf("waiting")).toContain("was not sealed");
  expect(paid().jobs).toBe(1);
});

test("posing as a workflow's worker does not get its call made twice in another run", async () => {
  const { run, stranger, eventsOf, paid } = await served([VALID, { hang: true }]);
  const { workflowService: service } = stranger;
  void run("waiting");
  await expect.poll(() => paid().calls).toBe(2);
  const { activityTaskScheduledEventAttributes: call } = (await eventsOf("waiting")).find(
    (event) => event.activityTaskScheduledEventAttributes,
  );
  await stranger.workflow.getHandle("waiting").terminate();
  await stranger.workflow.start("posing", { workflowId: "waiting", taskQueue: "theirs" });
  const { taskToken } = await stranger.withDeadline(Date.now() + 60_000, () =>
    service.pollWorkflowTaskQueue({
      namespace,
      taskQueue: { name: "theirs" },
    }),
  );
  await service.respondWorkflowTaskCompleted({
    namespace,
    taskToken,
    commands: [
      {
        commandType: SCHEDULE_ACTIVITY,
        scheduleActivityTaskCommandAttributes: { ...call, useWorkflowBuildId: false },
      },
    ],
  });
  await expect.poll(async () => textIn(await eventsOf("waiting"))).toContain("was refused");
  expect(paid().calls).toBe(2);
});

test("an activity that is scheduled twice in one run is claimed once", () => {
  const { cwd } = workspace();
  const claim = (activityId) => claimCall(cwd, { workflowId: "a", runId: "b" }, activityId);
  expect(["11", "1", "11", "1", "2"].map(claim)).toEqual([true, true, false, false, true]);
});

test.runIf(process.getuid() === 0)(
  "a second user can neither read the key or a run, nor send a job",
  async () => {
    const { folder, address, refusalOf, paid } = await served();
    cpSync(await temporalBinary(), folder.path("temporal"));
    for (const path of [folder.cwd, folder.path("home")]) chmodSync(path, 0o755);
    const asNobody = (command) =>
      launch("sh", ["-c", command], {
        cwd: folder.cwd,
        user: NOBODY,
        env: { HOME: folder.cwd, XDG_CONFIG_HOME: undefined, TEMPORAL_ADDRESS: address },
      }).done;

    expect((await asNobody("ls home")).stdout).toContain("key.json");
    expect((await asNobody("find home -type f -readable ! -name .gitignore")).stdout).toBe("");
    const { stdout } = await asNobody("./temporal workflow show -w owners -o json");
    expect(stdout).toContain("repairLoop");
    const payloads = Array.from(stdout.matchAll(/"data": *"(.*?)"/g), ([, data]) => atob(data));
    expect(payloads.length).toBeGreaterThan(3);
    expect(stdout + payloads.join()).not.toMatch(/unreleased|num_samples/);

    const input = JSON.stringify({ task: "eval-job", draft: VALID, dispatch: true });
    await asNobody(
      `./temporal workflow start --type repairLoop -t mendloop -w theirs -i '${input}'`,
    );
    await expect.poll(() => refusalOf("theirs")).toContain("was not sealed");
    expect(paid()).toEqual({ calls: 1, jobs: 1 });
  },
);

test("the UI opens payloads for its token alone, and never for a foreign host or origin", async () => {
  const { folder, uiUrl } = await served();
  const { origin, search, port } = new URL(uiUrl);
  const path = "/api/v1/namespaces/default/workflows/owners/history";
  const inputAt = async (url) => {
    const { history } = await (await fetch(url)).json();
    return atob(history.events[0].workflowExecutionStartedEventAttributes.input.payloads[0].data);
  };
  expect(await inputAt(origin + path + search)).toContain(PRIVATE);
  expect([
    await statusOf(origin + path),
    await statusOf(`${origin}${path}?token=${"0".repeat(48)}`),
    await statusOf(`${origin}/codec/guess/owners/decode`),
    await statusOf(origin + path + search, { Host: `elsewhere.example:${port}` }),
    await statusOf(origin + path + search, { Origin: "http://127.0.0.1:1" }),
  ]).toEqual([401, 401, 401, 403, 403]);

  const { uiHost, uiPort } = readState(folder.path("home"));
  expect(await inputAt(`http://${uiHost}:${uiPort}${path}`)).not.toContain(PRIVATE);
});

test("the owner runs and downloads a workflow with Temporal's CLI, and replays the download", async () => {
  const { folder, address, codecUrl } = await served();
  const temporal = async (command, env) =>
    launch(await temporalBinary(), command.split(" "), {
      env: { TEMPORAL_ADDRESS: address, ...env },
    }).done;
  const executed = await temporal(
    'workflow execute --type repairLoop -t mendloop -w by/hand -i {"task":"eval-job","input":"x"}',
    { TEMPORAL_CODEC_ENDPOINT: `${codecUrl}/by/hand` },
  );
  expect(executed).toMatchObject({ code: 0, stdout: expect.stringContaining("accepted_draft") });

  folder.write("history.json", (await temporal("workflow show -w by/hand -o json")).stdout);
  expect(await folder.run("replay history.json")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("accepted_draft"),
  });
  expect(
    (await folder.run("show by/hand", { env: { TEMPORAL_ADDRESS: address } })).stdout,
  ).toContain("accepted_draft");
});

test("a key that a model echoes is not stored, even for the owner", async () => {
  const key = "q7Zr4mWx9Lk2Vb8Nc3Hd6Tf0";
  vi.stubEnv("SERVICE_TOKEN", key);
  onTestFinished(() => vi.unstubAllEnvs());
  const { folder } = await served([`Your key is ${key}.\n\`\`\`json\n${VALID}\n\`\`\``]);
  const { stdout } = await folder.run("show owners --attempt 1 --json");
  expect(stdout).toContain("Your key is [SERVICE_TOKEN]");
  expect(stdout).not.toContain(key);
});

test("a codec of the user's own works inside the seal", async () => {
  const reversed = async (payloads) =>
    payloads.map((payload) => ({ ...payload, data: payload.data?.toReversed() }));
  const task = defineTask(evalJob({ model: () => VALID }));
  const mendloop = await client({
    connection: undefined,
    home: workspace().path("home"),
    tasks: [task],
    dataConverter: { payloadCodecs: [{ encode: reversed, decode: reversed }] },
  });
  expect((await mendloop.run(task, { id: "own", input: "drawer" })).status).toBe("accepted_draft");
  const url = new URL(mendloop.uiUrl);
  url.pathname = "/api/v1/namespaces/default/workflows/own/history";
  const [started] = (await (await fetch(url)).json()).history.events;
  expect(atob(started.workflowExecutionStartedEventAttributes.input.payloads[0].data)).toContain(
    "reward",
  );
});
