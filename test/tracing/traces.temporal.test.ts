import { trace } from "@opentelemetry/api";
import { InMemorySpanExporter } from "@opentelemetry/sdk-trace-node";
import { bundleWorkflowCode, DefaultLogger, Worker } from "@temporalio/worker";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { defineTask } from "../../src/index.ts";
import { replayFaithfully } from "../../src/runtime/history/replay.ts";
import { fetchRecorded } from "../../src/temporal/records.ts";
import { mendloopPlugin, startWorker } from "../../src/worker.ts";
import { ROOT } from "../helpers/cli.ts";
import { evalJob, job, MALFORMED, VALID } from "../helpers/eval-job.ts";
import * as fixtures from "../helpers/fixtures.ts";
import { plain, register } from "../helpers/otel.js";

const { client, collect, connection, model, parseLines, unique, workspace } = fixtures;
const exporter = new InMemorySpanExporter();
register(exporter);
beforeEach(() => (exporter.reset(), () => vi.unstubAllEnvs()));

const spans = () => exporter.getFinishedSpans().map(plain);
const inSpan = (name, body) =>
  trace
    .getTracer("test")
    .startActiveSpan(name, (span) => Promise.resolve(body(span)).finally(() => span.end()));

/** Each span as the names from its root down to it. An orphan's path begins with `?`. */
function paths(all = spans()) {
  const pathOf = (span) => {
    if (!span?.parent) return span?.name ?? "?";
    const parent = all.find(({ id, traceId }) => id === span.parent && traceId === span.traceId);
    return `${pathOf(parent)} > ${span.name}`;
  };
  return all.map((span) => String(pathOf(span))).toSorted();
}

const RUN = "caller > invoke_agent eval-job";
const CHAT = `${RUN} > chat mock`;
const attributesOf = (prefix, all = spans()) =>
  all.filter(({ name }) => name.startsWith(prefix)).map(({ attributes }) => attributes);

async function serving(script, changes) {
  const server = await model(script);
  const task = defineTask(
    evalJob({ model: server.model, limits: { deadline: "60s" }, ...changes }),
  );
  return { requests: server.requests, task, mendloop: await client({ tasks: [task] }) };
}

const WITH_TOOLS = {
  script: [MALFORMED, { toolCalls: [{ name: "look", arguments: { at: "sizes" } }] }, VALID],
  changes: {
    evidence: [
      {
        name: "look",
        description: "Look.",
        offeredFor: ["int_type"],
        run: () => inSpan("own", () => "It is 500."),
      },
    ],
    scheduler: () => "job-7",
    limits: { deadline: "60s", maxDispatches: 1, maxEvidenceActions: 1 },
  },
};

test("a run is one trace under its caller, and neither a join nor a replay adds to it", async () => {
  const { task, mendloop } = await serving(WITH_TOOLS.script, WITH_TOOLS.changes);
  const options = { id: unique("traced"), input: "x", dispatch: true };
  const before = Date.now();
  const outcome = await inSpan("caller", () => mendloop.run(task, options));
  const tools = ["dispatch_job", "look"].map((name) => `${RUN} > execute_tool ${name}`);
  const whole = ["caller", RUN, CHAT, CHAT, CHAT, ...tools, "caller > own"];
  expect(paths()).toEqual(whole);
  expect(attributesOf("invoke_agent")).toMatchObject([
    { "mendloop.status": "dispatched", "mendloop.operation": options.id },
  ]);
  expect(attributesOf("chat")[0]).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai-compatible",
    "gen_ai.request.model": "mock",
    "gen_ai.response.finish_reasons": ["stop"],
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 20,
    "mendloop.errors": ["int_type"],
  });
  const [began, ended] = spans().find(({ name }) => name.startsWith("invoke_agent")).times;
  expect([began >= before, Math.round(ended - began)]).toEqual([true, outcome.elapsedMs]);

  expect(await inSpan("joiner", () => mendloop.run(task, options))).toEqual(outcome);
  await replayFaithfully(await fetchRecorded(mendloop.temporal, options.id));
  expect(paths()).toEqual([...whole, "joiner"]);
});

test("a stop and a fault are errors, and by default no span holds content or a message", async () => {
  const refusal = { http: 500, body: { error: { message: "PRIVATE error" } } };
  const { task, mendloop } = await serving([refusal, job("dev", "PRIVATE reply")], {
    limits: { deadline: "60s", maxAttempts: 2 },
  });
  await mendloop.run(task, { input: "PRIVATE input", draft: { PRIVATE: "draft" } });
  expect(
    spans().map(({ name, status, attributes }) => [name, status.code, attributes["error.type"]]),
  ).toEqual([
    ["check_draft", 0, undefined],
    ["chat mock", 2, "server_error"],
    ["chat mock", 0, undefined],
    ["invoke_agent eval-job", 2, "attempts"],
  ]);
  expect(attributesOf("invoke_agent")[0]["mendloop.reason"]).toBe("attempts");
  expect(JSON.stringify(spans())).not.toContain("PRIVATE");
});

test("with content turned on, spans hold what was sent and got, but no key", async () => {
  vi.stubEnv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
  vi.stubEnv("SOME_API_KEY", "zebra-1234-zebra-1234");
  const { requests, task, mendloop } = await serving(WITH_TOOLS.script, WITH_TOOLS.changes);
  await mendloop.run(task, {
    input: `zebra-1234-zebra-1234 ${"long ".repeat(20_000)}`,
    dispatch: true,
  });
  const last = attributesOf("chat").at(-1);
  const sent = JSON.parse(last["gen_ai.input.messages"]);
  expect(sent.map(({ role }) => role)).toEqual(requests[2].body.messages.map(({ role }) => role));
  expect(sent[1].parts[0].content).toMatch(/^Propose an eval job for: .* long long/);
  expect(JSON.parse(last["gen_ai.output.messages"])).toEqual([
    { role: "assistant", parts: [{ type: "text", content: VALID }], finish_reason: "stop" },
  ]);
  expect(attributesOf("execute_tool")).toMatchObject([
    { "gen_ai.tool.call.arguments": '{"at":"sizes"}', "gen_ai.tool.call.result": '"It is 500."' },
    { "gen_ai.tool.call.arguments": VALID, "gen_ai.tool.call.result": '"job-7"' },
  ]);
  expect(JSON.stringify(spans())).not.toContain("zebra");
});

test("a task that depends on its input is traced with that input's settings", async () => {
  const taskAt = (temperature) =>
    defineTask(evalJob({ model: () => VALID, temperature, limits: { deadline: "60s" } }));
  const task = { ...taskAt(0), forInput: taskAt };
  await (await client({ tasks: [task] })).run(task, { input: 0.7 });
  expect(attributesOf("chat")).toMatchObject([{ "gen_ai.request.temperature": 0.7 }]);
});

test("a run with no caller's span is a trace of its own, wherever its client was made", async () => {
  const { task, mendloop } = await inSpan("setup", () => serving([VALID, VALID]));
  await mendloop.run(task);
  await mendloop.run(task, { trace: { traceparent: "not one" } });
  const [run, chat] = ["invoke_agent eval-job", "invoke_agent eval-job > chat mock"];
  expect(paths()).toEqual([run, run, chat, chat, "setup"]);
});

test("a run stays one trace when its worker is replaced between attempts", async () => {
  const server = await model([{ reply: MALFORMED, after: 500 }, VALID]);
  const task = defineTask(evalJob({ model: server.model, limits: { deadline: "60s" } }));
  const taskQueue = unique("restart");
  const start = () => startWorker({ connection: connection(), taskQueue, tasks: [task] });
  const first = await start();
  const mendloop = await client({ taskQueue });
  const handle = await inSpan("caller", () => mendloop.start(task));
  await expect.poll(() => server.requests.length).toBe(1);
  await first.stop();
  const second = await start();
  onTestFinished(() => second.stop());
  expect((await handle.result()).attempts).toBe(2);
  expect(paths()).toEqual(["caller", RUN, CHAT, CHAT]);
});

test("a worker in another process traces under the caller, also the call that a killed one lost", async () => {
  const server = await model([MALFORMED, { hang: true }, VALID]);
  const definition = evalJob({ model: server.model, limits: { deadline: "80s" } });
  const folder = workspace({ "task.json": definition });
  const taskQueue = unique("killed");
  const env = { NODE_OPTIONS: `--import ${ROOT}test/helpers/otel.js`, SPANS: folder.path("spans") };
  const start = () => folder.worker(`task.json --task-queue ${taskQueue}`, { env });
  const first = await start();
  const mendloop = await client({ taskQueue });
  const handle = await inSpan("caller", () => mendloop.start(defineTask(definition)));
  await expect.poll(() => server.requests.length).toBe(2);
  await first.kill();
  await start();
  await handle.result();
  const all = [...spans(), ...parseLines(folder.read("spans"))];
  expect(paths(all)).toEqual(["caller", RUN, CHAT, CHAT, CHAT]);
  expect(attributesOf("chat", all)[1]["error.type"]).toBe("worker_lost");
});

test("each item of a batch is a run under the batch's caller", async () => {
  const { task, mendloop } = await serving(() => VALID);
  await inSpan("caller", () => collect(mendloop.batch(task, [{ input: "a" }, { input: "b" }])));
  expect(paths()).toEqual(["caller", RUN, RUN, CHAT, CHAT]);
});

test.each([false, true])(
  "a run in a user's workflow goes under the span of the worker's interceptor (inline: %s)",
  async (inline) => {
    const { task, mendloop } = await serving([VALID]);
    const execute = (input, next) => inSpan("activity", () => next(input));
    const taskQueue = unique("own");
    const worker = await Worker.create({
      connection: mendloop.temporal.connection,
      taskQueue,
      workflowBundle: await parentWorkflows(),
      plugins: [mendloopPlugin([task])],
      interceptors: { activity: [() => ({ inbound: { execute } })] },
    });
    const args = [{ task: task.name }, 1, inline];
    await worker.runUntil(
      mendloop.temporal.workflow.execute("withInputOf", { taskQueue, workflowId: taskQueue, args }),
    );
    expect(paths().filter((path) => path !== "activity")).toEqual(
      [RUN, CHAT].map((path) => path.replace("caller", "activity")),
    );
  },
);

let bundle;
const parentWorkflows = () =>
  (bundle ??= bundleWorkflowCode({
    workflowsPath: `${ROOT}test/helpers/parent-workflows.ts`,
    logger: new DefaultLogger("ERROR"),
  }));
