import { expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import {
  client,
  collect,
  jsonl,
  model,
  parseLines,
  unique,
  workspace,
} from "../helpers/fixtures.ts";
import { promptOf } from "../helpers/servers.ts";

const padded = (reply, length) =>
  JSON.stringify({ ...JSON.parse(reply), notes: "é".repeat(length) }, null, 1);

test.each([
  ["a short reply", 10],
  ["a reply near the limit", 500_000],
])(
  "an attempt shows what was sent and all of %s, and check judges it alike",
  async (_what, length) => {
    const replies = [padded(MALFORMED, length), padded(VALID, length)];
    const server = await model([{ http: 500 }, ...replies]);
    const { run, write } = workspace({
      "task.json": evalJob({
        model: server.model,
        seed: 7,
        repair: "regenerate",
        limits: { deadline: "1m" },
      }),
    });
    const id = unique("shown");
    await run(`run task.json --input smoke --id ${id}`);

    const [first, second] = [
      await run(`show ${id} --attempt 1 --json`),
      await run(`show ${id} --attempt 2 --json`),
    ];
    expect(first.json).toMatchObject({
      model: "mock",
      request: { messages: server.requests[1].body.messages, seed: 7 },
      reply: replies[0],
      errors: [{ code: "int_type", path: "/num_samples" }],
      earlierCalls: [{ reply: null, errors: [{ code: "server_error" }] }],
    });
    expect(second.json).toMatchObject({
      request: { messages: server.requests[2].body.messages, seed: 8 },
      reply: replies[1],
      errors: [],
    });
    write("case.json", first.stdout);
    const checked = await run("check task.json case.json");
    expect([checked.code, checked.json.errors]).toEqual([3, first.json.errors]);
    expect((await run("check task.json -", { stdin: second.stdout })).code).toBe(0);
    expect(await run(`show ${id} --attempt 3`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("holds 2 attempts"),
    });
  },
);

test("a batch item's patch, tool call and unanswered call are all on record", async () => {
  const patch = '[{"op": "replace", "path": "/num_samples", "value": 5}]';
  const server = await model((request) => {
    const prompt = promptOf(request);
    if (prompt.includes("hangs")) return { hang: true };
    if (prompt.includes("calls"))
      return { toolCalls: [VALID, MALFORMED].map((text) => ({ name: "answer", arguments: text })) };
    return prompt.includes("rejected") ? patch : MALFORMED;
  });
  const { run, read } = workspace({
    "task.json": evalJob({ model: server.model, repair: "patch", limits: { deadline: "3s" } }),
    "items.jsonl": jsonl(["patches", "calls", "hangs"].map((id) => ({ id }))),
  });
  await run("batch task.json items.jsonl --out out.jsonl");
  const operations = Object.fromEntries(
    parseLines(read("out.jsonl")).map(({ item, operation }) => [item, operation]),
  );
  const checked = async (item, attempt) => {
    const { stdout } = await run(`show ${operations[item]} --attempt ${attempt} --json`);
    return (await run("check task.json -", { stdin: stdout })).json;
  };
  expect(await checked("patches", 2)).toMatchObject({
    ok: true,
    value: { split: "dev", num_samples: 5 },
  });
  expect((await checked("calls", 1)).error.code).toBe("ambiguous");
  const { body } = server.requests.find((request) => promptOf(request).includes("hangs"));
  expect((await run(`show ${operations.hangs} --attempt 1 --json`)).json).toMatchObject({
    request: { messages: body.messages },
    reply: null,
  });
  expect((await run(`show ${operations.patches} --attempt 2`)).stdout).toMatch(
    /assistant:\n {4}\{"split".*JSON Patch.*reply:\n {4}\[/s,
  );
});

test("a batch's items are found by their reason and their time", async () => {
  const name = unique("listed");
  const task = defineTask(evalJob({ name, model: ({ input }) => input, prompt: (input) => input }));
  const mendloop = await client({ tasks: [task] });
  const [stopped] = (
    await collect(mendloop.batch(task, [{ input: VALID }, { input: MALFORMED }]))
  ).filter(({ reason }) => reason);
  const { run } = workspace();
  const listed = async (flags) => (await run(`list --task ${name} --json ${flags}`)).json;
  await expect
    .poll(() => listed("--reason attempts --since 1h"))
    .toMatchObject([{ id: stopped.operation, error: "int_type" }]);
  expect([
    (await listed("--items")).length,
    await listed("--items --since 2999-01-01"),
    await listed("--since 1h"),
  ]).toEqual([2, [], []]);
  expect(await run("list --since 30")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("with its unit"),
  });
  expect(
    (await run(`show ${stopped.operation} --attempt 1 --json`)).json.request.messages[1].content,
  ).toBe(MALFORMED);
});
