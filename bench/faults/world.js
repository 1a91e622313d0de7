// An unreliable model and scheduler, which keep their own logs of what really happened.
import { setTimeout as sleep } from "node:timers/promises";
import { job, modelServer, promptOf, schedulerServer, seeded } from "../support/helpers.js";

export const LIMITS = {
  maxAttempts: 3,
  deadline: 20_000,
  maxDispatches: 2,
  maxTransportRetries: 4,
};

/** `onSend` is told which worker is in the middle of a send. */
export async function startWorld(seed, onSend) {
  const logs = { calls: [], sends: [], jobs: [] };
  const sending = [];
  const next = (log, run) =>
    seeded(seed, run, log === logs.calls, log.filter((entry) => entry.run === run).length);

  const model = await modelServer(async (request) => {
    const [run] = /run-\d+/.exec(promptOf(request));
    const random = next(logs.calls, run);
    // Each reply is unique, so a value can be traced to the call that gave it.
    const call = { run };
    const serial = logs.calls.push(call) - 1;
    const draw = random();
    await sleep(draw < 0.02 ? LIMITS.deadline - 1000 + 2000 * random() : 300 * random());
    call.answeredAt = Date.now();
    const asksToSend = (text) => ({ toolCalls: [{ name: "dispatch_job", arguments: text }] });
    return pick(draw, [
      [0.02, job("dev", serial)],
      [0.03, { hang: true }],
      [0.06, { http: 429, headers: { "retry-after": "1" } }],
      [0.1, { http: 503 }],
      [0.12, { reset: true }],
      [0.14, job("test", serial)],
      [0.15, asksToSend(job("test", serial))],
      [0.22, asksToSend(job("dev", serial))],
      [0.37, job("dev", String(serial))],
      [1, job("dev", serial)],
    ]);
  });

  const scheduler = await schedulerServer(async ({ key, url, body, headers }) => {
    const [run] = key.split("/");
    const random = next(logs.sends, run);
    const sender = headers.authorization.slice("Bearer ".length);
    logs.sends.push({ run, key, body });
    const draw = random();
    if (draw < 0.04) return { http: 429 };
    if (draw < 0.07) return { http: 503 };
    if (!url.endsWith("true") || !logs.jobs.some((known) => known.key === key))
      logs.jobs.push({ run, key, body });
    sending.push(sender);
    onSend(sender);
    await sleep(200 * random());
    sending.splice(sending.indexOf(sender), 1);
    // The job exists by now, whatever the caller hears.
    return pick(draw, [
      [0.15, { reset: true }],
      [0.18, { http: 500 }],
      [0.19, { hang: true }],
      [1, {}],
    ]);
  });

  return {
    logs,
    model: model.model,
    schedulerUrl: (deduplicates) => `${scheduler.url}/${deduplicates}`,
    isSending: (worker) => sending.includes(worker),
    totals: () => ({
      modelRequests: logs.calls.length,
      sends: logs.sends.length,
      jobs: logs.jobs.length,
    }),
    close: () => [model, scheduler].forEach((server) => server.close()),
  };
}

const pick = (draw, choices) => choices.find(([below]) => draw < below)[1];
