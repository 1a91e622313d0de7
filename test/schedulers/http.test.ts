import { expect, test, vi } from "vitest";
import { defineTask, reconcile } from "../../src/index.ts";
import { createTestClient } from "../../src/testing/index.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";
import { scheduler } from "../helpers/fixtures.ts";

async function send(jobs, settings) {
  const task = defineTask(
    evalJob({
      model: () => VALID,
      limits: { maxDispatches: 1 },
      scheduler: { type: "http", url: jobs.url, ...settings },
    }),
  );
  return { task, outcome: await createTestClient().run(task, { dispatch: true }) };
}

test.each([
  [[{ http: 400 }], false, "rejected", 1],
  [[{ http: 429 }], false, "confirmed", 2],
  [[{ http: 500 }], false, "unknown", 1],
  [[{ http: 500 }], true, "confirmed", 2],
  [[{ http: 409 }], true, "confirmed", 2],
  [[{ http: 422 }], true, "unknown", 1],
  [[{ reset: true }, { http: 403 }], true, "unknown", 2],
  [[{ http: 302, headers: { location: "/elsewhere" } }], true, "unknown", 1],
])("%j, deduplicating %s, is %s after %i requests", async (script, deduplicates, state, count) => {
  const jobs = await scheduler(script);
  const { outcome } = await send(jobs, { deduplicates });
  expect([outcome.dispatches[0].state, jobs.requests.length]).toEqual([state, count]);
  expect(outcome.status).toBe(state === "confirmed" ? "dispatched" : "failed");
});

test("a refused connection provably did nothing", async () => {
  const jobs = await scheduler();
  jobs.close();
  expect((await send(jobs)).outcome).toMatchObject({
    dispatches: [{ state: "rejected" }],
    nextAction: expect.stringMatching(/^No job/),
  });
});

test("posts the job with its key and token, and keeps a receipt without the token", async () => {
  vi.stubEnv("JOBS", "abc");
  const jobs = await scheduler(({ headers }) => ({
    http: 201,
    body: { id: 7, as: headers.authorization },
  }));
  const { outcome } = await send(jobs, { tokenEnv: "JOBS" });
  expect(jobs.requests[0]).toMatchObject({
    method: "POST",
    raw: VALID,
    headers: { "idempotency-key": '"test-1/dispatch-1"', authorization: "Bearer abc" },
  });
  expect(outcome.dispatches[0].receipt).toEqual({ id: 7, as: "Bearer [JOBS]" });
});

test("reconciling looks the key up and withdraws the job, and never posts again", async () => {
  const jobs = await scheduler([
    { reset: true },
    { http: 200, body: "queued" },
    { http: 204, body: "" },
    { http: 404 },
  ]);
  const { task, outcome } = await send(jobs, { jobUrl: `${jobs.url}/{key}` });
  expect(await reconcile(task, outcome, { cancel: true })).toMatchObject([
    { recorded: "unknown", found: "exists", withdrawn: true },
  ]);
  expect(await reconcile(task, outcome)).toMatchObject([{ found: "no_record" }]);
  expect(jobs.requests.slice(1).map(({ method, url }) => `${method} ${url}`)).toEqual(
    ["GET", "DELETE", "GET"].map((method) => `${method} /jobs/test-1%2Fdispatch-1`),
  );
});

test("a server with no look-up is reported as unanswered", async () => {
  const { task, outcome } = await send(await scheduler([{ reset: true }]));
  expect(await reconcile(task, outcome)).toMatchObject([{ found: "unanswered" }]);
});

test("a token that an error echoes across the point where it is clipped does not leak", async () => {
  const token = "q7Zr/4mWx9Lk2Vb8Nc3Hd6Tf";
  vi.stubEnv("JOBS_LOGIN", token);
  const jobs = await scheduler(() => ({ http: 403, body: `${"-".repeat(285)}${token}` }));
  const settings = { tokenEnv: "JOBS_LOGIN", jobUrl: `${jobs.url}/{key}` };
  const { task, outcome } = await send(jobs, settings);
  const asked = await reconcile(task, { ...outcome, dispatches: [{ key: "k", state: "unknown" }] });
  for (const said of [outcome, asked].map((each) => JSON.stringify(each))) {
    expect(said).toContain("[JOBS_LOGIN]");
    expect(said).not.toContain(token.slice(0, 4));
  }
});
