import { expect, test } from "vitest";
import { defineTask } from "../../../src/index.ts";
import { scriptedModel } from "../../../src/testing/index.ts";
import { openPage } from "../../helpers/browser.ts";
import { evalJob, FORBIDDEN, job, MALFORMED, VALID } from "../../helpers/eval-job.ts";
import { client, jsonl, model, parseLines, workspace } from "../../helpers/fixtures.ts";
import { seeded } from "../../helpers/random.ts";

const HOSTILE =
  '</pre></svg><img src=x onerror="document.title=1"><script>document.title=1</script>\n\n# big [link](x) ![i](x) ```';

const TOPICS = ["arithmetic", "geography", "history", "physics"];

test("the report is one page with its plots and items, in which every text stays text", async () => {
  const random = seeded(3);
  const answer = () => {
    const draw = random();
    const after = 20 + 60 / (random() + 0.02);
    if (draw < 0.12) return { after, reply: draw < 0.06 ? HOSTILE : '{"verdict": "PASS"}' };
    return {
      after,
      reply: JSON.stringify(
        draw < 0.2 ? { "<script>x</script>": 1 } : { verdict: draw < 0.75 ? "pass" : "fail" },
      ),
    };
  };
  const server = await model((request) => (request.raw.includes("<b>") ? HOSTILE : answer()));
  const schema = {
    properties: { verdict: { enum: ["pass", "fail"] } },
    required: ["verdict"],
    additionalProperties: false,
  };
  const { run, path, read } = workspace({
    "task.json": {
      name: "judge",
      model: server.model,
      prompt: "{{input.id}}",
      schema,
      limits: { deadline: "2s" },
    },
    "items.jsonl": jsonl([
      { id: "<b>first</b>", topic: "history", note: HOSTILE },
      ...Array.from({ length: 299 }, (_, id) => ({ id, topic: TOPICS[id % 4] })),
    ]),
  });
  await run("batch task.json items.jsonl --out results.jsonl --concurrency 50");
  await run("report results.jsonl --score /verdict --by topic --html report.html");
  await run("report results.jsonl --score /verdict --by note --html by-note.html");

  const { page, outside, shoot } = await openPage();
  await page.goto(`file://${path("report.html")}`);
  await shoot("report", { clip: { x: 0, y: 0, width: 1280, height: 620 } });
  const items = page.locator("details");
  expect(await items.count()).toBe(50);
  await page.getByLabel("reason").selectOption("attempts");
  await page.getByLabel("group").selectOption("history");
  await page.getByLabel("error").selectOption("json_invalid");
  const expected = parseLines(read("results.jsonl")).filter(
    ({ item, reason, steps }) =>
      reason === "attempts" &&
      (item % 4 === 2 || item === "<b>first</b>") &&
      steps.some(({ errors }) => errors[0].code === "json_invalid"),
  );
  expect(await items.count()).toBe(expected.length);

  const item = items.filter({ hasText: "<b>first</b>" });
  await item.locator("summary").click();
  await item.getByText("Attempt 2, mock: invalid").waitFor();
  expect(await item.locator("pre").allInnerTexts()).toEqual([
    "<b>first</b>",
    "history",
    HOSTILE,
    HOSTILE,
  ]);
  expect(await page.locator("img, b").count()).toBe(0);
  await shoot("report-item");

  await page.goto(`file://${path("by-note.html")}`);
  await page.getByLabel("group").selectOption(HOSTILE);
  expect(await items.count()).toBe(1);
  expect(await page.locator("svg").count()).toBe(5);
  expect(await page.locator("script:not([type]), img, b").count()).toBe(1);
  expect([await page.title(), outside]).toEqual(["mendloop report", []]);
});

test("Temporal UI filters to deadline stops, and a run's page says why it stopped", async () => {
  const script = [
    VALID,
    FORBIDDEN,
    MALFORMED,
    { hang: true },
    { after: 800, text: MALFORMED },
    { hang: true },
    ...Array(2).fill(job("dev", HOSTILE)),
  ];
  const task = defineTask(evalJob({ model: scriptedModel(script), limits: { deadline: "2s" } }));
  const { run, path, start } = workspace({}, { embedded: true });
  const mendloop = await client({ connection: undefined, home: path("home"), tasks: [task] });
  for (const id of ["smoke-test", "held-out", "weekly-eval", "nightly-eval", "hostile"])
    await mendloop.run(task, { id });

  const { page, shoot } = await openPage({ width: 1400, height: 900 });
  const [, stops] = await start("ui").said(/Stopped runs: (\S+)\n/);
  const workflows = `${new URL(stops).origin}/namespaces/default/workflows`;
  expect((await page.goto(workflows)).status()).toBe(401);
  await page.goto(stops);
  await page.getByRole("link", { name: "held-out" }).first().waitFor();
  await page.goto(
    `${workflows}?query=${encodeURIComponent('MendloopTask="eval-job" AND MendloopReason="deadline"')}`,
  );
  const everyText = async () =>
    (
      await Promise.all(
        page.frames().map((frame) =>
          frame
            .locator("body")
            .innerText()
            .catch(() => ""),
        ),
      )
    ).join("\n");
  await expect.poll(everyText).toMatch(/nightly-eval.*weekly-eval/s);
  expect(await everyText()).not.toMatch(/smoke-test|held-out/);
  await shoot("ui-list", { clip: { x: 0, y: 0, width: 1400, height: 420 } });

  await page.getByRole("link", { name: "nightly-eval" }).first().click();
  for (const label of ["attempt 1", "attempt 2", "deadline"])
    await expect
      .poll(() => page.locator("svg text, svg foreignObject").allTextContents().then(String))
      .toContain(label);
  await expect.poll(everyText).toMatch(/"status": "repair_exhausted"/);
  await shoot("ui-run");

  const downloading = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download" }).first().click();
  await page.getByRole("dialog").getByRole("button", { name: "Download" }).click();
  await (await downloading).saveAs(path("history.json"));
  expect(await run("replay history.json")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("repair_exhausted (deadline)"),
  });

  await page.getByRole("tab", { name: /User Metadata/ }).click();
  await expect.poll(everyText).toMatch(/repair_exhausted: deadline.*int_type.*Next: \w/s);

  await page.goto(`${workflows}/hostile`);
  await page.getByRole("tab", { name: /User Metadata/ }).click();
  await expect.poll(everyText).toMatch(/<\/pre><\/svg><img\s+src=x/);
});
