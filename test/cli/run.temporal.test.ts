import { existsSync, readFileSync } from "node:fs";
import { expect, inject, test } from "vitest";
import { temporalBinary } from "../../src/runtime/embedded/binary.ts";
import { compileJsonSchema } from "../../src/validation/json-schema.ts";
import { launch, ROOT } from "../helpers/cli.ts";
import { evalJob, FORBIDDEN, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, jsonl, model, parseLines, unique, workspace } from "../helpers/fixtures.ts";
import { storedText } from "../helpers/histories.ts";

async function project(script, changes) {
  const server = await model(script);
  const task = evalJob({ model: server.model, ...changes });
  return { ...workspace({ "task.json": task }), task, requests: server.requests };
}

const errorsUnder = (name, value) =>
  compileJsonSchema(JSON.parse(readFileSync(`${ROOT}dist/schemas/${name}.json`, "utf8")))(value);

test.each([
  [0, [MALFORMED, VALID]],
  [3, [FORBIDDEN]],
  [1, [{ http: 401 }]],
])("exits %i, printing only an outcome that fits the shipped schema", async (code, script) => {
  const { run, task } = await project(script);
  const result = await run("run task.json --input x --json");
  expect([result.code, result.stderr]).toEqual([code, ""]);
  expect([
    errorsUnder("outcome", result.json),
    errorsUnder("task", task),
    errorsUnder("request", { task: "t", limits: { deadline: "1s" } }),
  ]).toEqual([[], [], []]);
  expect(
    errorsUnder("outcome", { ...result.json, status: "repair_exhausted", reason: "bored" }),
  ).not.toEqual([]);
});

test("shows each attempt while the run goes on, and cancels it on Ctrl-C", async () => {
  const { start } = await project([MALFORMED.replace("500", "\\u001b[2J"), { hang: true }], {
    limits: { deadline: "1m" },
  });
  const command = start("run task.json --input x");
  await expect
    .poll(() => command.output.stderr)
    .toMatch(/attempt 1: invalid\n.*int_type at \/num_samples/);
  const { code, stdout, stderr } = await command.kill("SIGINT");
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/^failed \(cancelled\).*Last error: int_type.*Next: Run again/s),
  ]);
  expect(stdout + stderr).not.toContain("\u001b");
});

test("after kill -9, the same id goes on with the same run", async () => {
  const { start, run, requests } = await project([MALFORMED, { hang: true }, VALID], {
    limits: { deadline: "1m" },
  });
  const command = `run task.json --input x --json --id ${unique("resumed")}`;
  const first = start(command);
  await expect.poll(() => requests).toHaveLength(2);
  await first.kill();
  expect((await run(command)).json).toMatchObject({
    status: "accepted_draft",
    attempts: 2,
    usage: { modelCalls: 3 },
  });
  expect(await run(`${command} --max-attempts 5`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("different task definition"),
  });
});

test("flags edit the task, and a draft comes from stdin", async () => {
  const { run, requests } = await project([MALFORMED, VALID]);
  const { json } = await run(
    "run task.json --input x --json --draft - --model other --max-attempts 3 --deadline 2m",
    { stdin: MALFORMED },
  );
  expect(json).toMatchObject({ attempts: 3, limits: { deadline: 120_000 } });
  expect(requests[0].body.model).toBe("other");
});

test.each([
  ["run task.json --deadline soon", "--deadline: write a duration"],
  ["run task.json --deadline 30", "Give the unit, as in 30s or 30ms"],
  ["limits --v 0.9 --q 0.5 --deadline 30000", "Give the unit"],
  ["limits --v 0.9 --q 0.5 --prefill 500", "Give the unit"],
  ["run task.json --json", "--input: is missing"],
  ["run fields.json", "--input: is missing"],
  ["run task.json --max-attempts 0", "--max-attempts: use at least 1"],
  ["run task.json --max-atempts 3", "Did you mean --max-attempts"],
  ["run task.json --input-json {x", "--input-json: "],
  ["run task.json --input a --input-json 1", "cannot be used with"],
  ["run task.json --input-json @big.json", "over the limit of 20 MB"],
  ["run task.json --draft absent.txt", "absent.txt: ENOENT"],
  [
    "run task.json --api-key-env UNSET_FOR_THIS_TEST",
    "task.json: the variable UNSET_FOR_THIS_TEST is not set",
  ],
  ["run task.json --task-queue q --model m", "--model: with --task-queue"],
  ["run absent.yaml", "absent.yaml: ENOENT"],
  ["run eval-job", "add --task-queue"],
  ["run bare.yaml", "prompt: expected text; put quotes"],
  ['run fields.json --input {"text":1}', "use --input-json"],
  ["batch task.json task.json --out o --concurrency 0", "--concurrency: use at least 1"],
  ["limits --v 2 --q 0.5", "--v: use at most 1"],
  ["report task.json", "task.json:1: this is not a mendloop result"],
  ["replay task.json", "not a Temporal history"],
])("%s exits 2 with one line, and starts nothing", async (command, message) => {
  const { run, write, path, task } = await project([]);
  write("bare.yaml", "name: bare\nprompt: {{input.text}}\n");
  write("fields.json", { ...task, prompt: "{{input.text}}" });
  if (command.includes("big.json")) write("big.json", JSON.stringify("x".repeat(21_000_000)));
  const { code, stdout, stderr } = await run(command, { env: { TEMPORAL_ADDRESS: undefined } });
  expect({ code, stdout, stderr: stderr.split("\n") }).toEqual({
    code: 2,
    stdout: "",
    stderr: [expect.stringContaining(message), ""],
  });
  expect(existsSync(path("home"))).toBe(false);
});

test("check needs no server, and exits 3 if any reply is rejected", async () => {
  const { run, path } = await project([]);
  const stdin = jsonl([
    { id: "a", reply: `\`\`\`\n${VALID}\n\`\`\`` },
    { id: "b", reply: null },
    { id: "c", reply: FORBIDDEN },
  ]);
  const { code, stdout } = await run("check task.json -", {
    stdin,
    env: { TEMPORAL_ADDRESS: undefined },
  });
  expect([code, existsSync(path("home"))]).toEqual([3, false]);
  expect(parseLines(stdout)).toMatchObject([
    { id: "a", ok: true, value: JSON.parse(VALID) },
    { ok: false, error: { code: "empty" } },
    { error: { code: "heldout_split" } },
  ]);
});

test("a row with a broken schema does not hide the others from check", async () => {
  const { run } = await project([], { schema: undefined, schemaFrom: "schema" });
  const stdin = jsonl(
    [{ type: "strng" }, { type: "integer" }].map((schema) => ({ reply: "1", input: { schema } })),
  );
  const { code, stdout, stderr } = await run("check task.json -", { stdin });
  expect([code, parseLines(stdout).map(({ ok }) => ok)]).toEqual([2, [false, true]]);
  expect(stderr).toContain("stdin:1: ");
});

test("list finds a stop, show tells its story, and replay agrees from the server and from a file", async () => {
  const name = unique("task");
  const { run, write } = await project([MALFORMED, { hang: true }], {
    name,
    limits: { deadline: "2s" },
  });
  const { operation: id } = (await run("run task.json --input x --json")).json;
  await expect
    .poll(async () => (await run(`list --task ${name} --reason deadline --json`)).json)
    .toMatchObject([{ id, status: "repair_exhausted", error: "int_type" }]);
  expect((await run(`list --task ${name} --reason policy`)).stdout).toBe("No runs.\n");
  expect((await run(`show ${id}`)).stdout).toMatch(
    /attempt 1: invalid.*int_type.*reply: .*"500".*attempt 2: cut off by the deadline.*Next: /s,
  );

  const exported = await launch(await temporalBinary(), [
    "workflow",
    "show",
    "--address",
    inject("temporal").address,
    "-w",
    id,
    "-o",
    "json",
  ]).done;
  write("history.json", exported.stdout);
  for (const source of [id, "history.json"]) {
    expect(await run(`replay ${source}`)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /\[clock \d+ of 2000 ms, attempt 2 of 2, ledger empty].*agrees/s,
      ),
    });
  }
  expect((await run("show no-such-run")).code).toBe(2);
});

test("Temporal's own CLI starts a run by name, show follows it, and the worker counts it", async () => {
  const { run, worker, requests } = await project([MALFORMED, { hang: true }], {
    limits: { deadline: "2m" },
  });
  const [queue, id] = [unique("queue"), unique("foreign")];
  const { output } = await worker(`task.json --task-queue ${queue}`);
  const flags = [
    "--address",
    inject("temporal").address,
    "--type",
    "repairLoop",
    "--task-queue",
    queue,
    "-w",
    id,
    "--input",
    '{"task": "eval-job"}',
  ];
  const execute = launch(await temporalBinary(), ["workflow", "execute", ...flags]);
  await expect.poll(() => requests).toHaveLength(2);
  expect((await run(`show ${id} --json`)).json).toMatchObject({
    status: "running",
    attempts: 2,
    dispatches: [],
    timeLeftMs: expect.any(Number),
  });
  expect((await run(`cancel ${id} --json`)).json.reason).toBe("cancelled");
  expect((await execute.done).stdout).toContain("failed: cancelled");
  const metrics = () =>
    fetch(/Metrics: (.*)/.exec(output.stdout)[1]).then((response) => response.text());
  await expect
    .poll(metrics)
    .toMatch(/mendloop_runs\S*{[^}]*reason="cancelled"[^}]*task="eval-job"[^}]*} 1/);
  expect(await metrics()).toContain("mendloop_run_duration_bucket");
});

test("a profile picks the server and namespace, and a data converter hides the prompt", async () => {
  const { address } = inject("temporal");
  const namespace = unique("space");
  await launch(await temporalBinary(), [
    "operator",
    "namespace",
    "create",
    "--address",
    address,
    "-n",
    namespace,
  ]).done;
  const { run, write, path } = await project([MALFORMED, VALID]);
  write("temporal.toml", `[profile.lab]\naddress = "${address}"\nnamespace = "${namespace}"\n`);
  write(
    "codec.mjs",
    "const flip = async (all) => all.map((one) => ({ ...one, data: one.data?.map((byte) => byte ^ 42) }));\nexport default { payloadCodecs: [{ encode: flip, decode: flip }] };",
  );
  const env = {
    TEMPORAL_ADDRESS: undefined,
    TEMPORAL_CONFIG_FILE: path("temporal.toml"),
    TEMPORAL_PROFILE: "lab",
    MENDLOOP_DATA_CONVERTER: "codec.mjs",
  };
  const { json } = await run("run task.json --input top-secret --json", { env });
  expect(json.status).toBe("accepted_draft");
  expect(await storedText((await client({ namespace })).temporal, json.operation)).not.toMatch(
    /top-secret|num_samples/,
  );
  expect((await run(`replay ${json.operation}`, { env })).code).toBe(0);
  expect((await run(`show ${json.operation}`, { env })).stdout).toContain('reply: {"split"');
});

test("says when an outcome is an earlier one", async () => {
  const { run, requests } = await project([VALID]);
  const command = `run task.json --input x --id ${unique("twice")}`;
  const [first, second] = [await run(command), await run(command)];
  expect([first, second].map(({ stderr }) => stderr.includes("begun earlier"))).toEqual([
    false,
    true,
  ]);
  expect(requests).toHaveLength(1);
});

test("says when a flag cannot raise the limit of running workers", async () => {
  const { run, worker } = await project(() => MALFORMED);
  const queue = `--task-queue ${unique("queue")}`;
  await worker(`task.json ${queue}`);
  const { stderr } = await run(`run eval-job ${queue} --max-attempts 5 --deadline 9s`);
  expect(stderr.match(/.*cannot raise.*/g)).toEqual([
    "--max-attempts cannot raise the limit of the workers' task, which is 2.",
  ]);
});

test("says that it waits for a worker, and goes on when one comes", async () => {
  const { start, worker } = await project([VALID], { limits: { deadline: "1m" } });
  const queue = `--task-queue ${unique("queue")}`;
  const command = start(`run task.json ${queue} --input x`);
  await expect.poll(() => command.output.stderr).toContain("Waiting for a worker");
  await worker(`task.json ${queue}`);
  expect(await command.done).toMatchObject({ code: 0 });
});

test("names a misspelt keyword of a schema in another file, and leaves other unknown ones alone", async () => {
  const schema = {
    requierd: ["a"],
    example: 1,
    properties: { typ: { minlength: 1, "x-order": 1 } },
  };
  const { run, write } = await project([], { schema: "schema.json", policy: [] });
  write("schema.json", schema);
  const { stderr } = await run("check task.json - --json", {
    stdin: jsonl([{ reply: '{"typ": "x"}' }]),
  });
  expect(
    [...stderr.matchAll(/"(\w+)".*mean "(\w+)"/g)].map((match) => match.slice(1).join()).toSorted(),
  ).toEqual(["minlength,minLength", "requierd,required"]);
});

test("a 404 names the address that was asked, and says if it lacks /v1", async () => {
  const { run, task } = await project([{ http: 404 }]);
  const { origin } = new URL(task.model.baseUrl);
  expect((await run(`run task.json --input x --base-url ${origin} --json`)).json.message).toContain(
    `${origin}/chat/completions; a base URL usually ends in /v1`,
  );
});
