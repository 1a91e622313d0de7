// An unreliable model and scheduler, which keep their own logs of what really happened.
import { setTimeout as sleep } from "node:timers/promises";
import { job, modelServer, promptOf, schedulerServer, seeded } from "../support/helpers.js";

export const LIMITS = {
  maxAttempts: 3,
  deadline: 20_000,
  maxDispatches: 2,
  maxTransportRetries: 4,
};
export const SPARE = "spare";

/** `onSend` is told which worker is in the middle of a send. */
export async function startWorld(seed, onSend) {
  const logs = new Map();
  const logOf = (run) =>
    logs.get(run) ?? logs.set(run, { calls: [], sends: [], jobs: [] }).get(run);
  const sending = [];

  const model = await modelServer(async (request, serial) => {
    const [run] = /run-\d+/.exec(promptOf(request));
    const { calls } = logOf(run);
    const random = seeded(seed, run, "call", calls.length);
    const outage = request.body.model === SPARE ? undefined : outageFor(seeded(seed, run)());
    const { cue, ...answer } = outage ?? answerFor(request, serial, random);
    const call = { serial, request, cue };
    calls.push(call);
    await sleep(cue === "late" ? nearTheDeadline(random) : 300 * random());
    call.notBefore = Date.now() + (answer.thinkFor ?? 0);
    return { chunk: 6, every: 2, ...answer };
  });

  const scheduler = await schedulerServer(async ({ key, url, body, headers }) => {
    const [run] = key.split("/");
    const { sends, jobs } = logOf(run);
    const random = seeded(seed, run, "send", sends.length);
    const sender = headers.authorization.slice("Bearer ".length);
    sends.push({ key, body });
    const draw = random();
    if (draw < 0.04) return { http: 429 };
    if (draw < 0.07) return { http: 503 };
    if (!url.endsWith("true") || !jobs.some((known) => known.key === key)) jobs.push({ key, body });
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

  const all = (log) => [...logs.values()].flatMap((each) => each[log]);
  return {
    logOf,
    model: model.model,
    schedulerUrl: (deduplicates) => `${scheduler.url}/${deduplicates}`,
    isSending: (worker) => sending.includes(worker),
    totals: () => ({
      modelRequests: all("calls").length,
      streamsBroken: all("calls").filter(({ cue }) => cue === "unfinished").length,
      streamsEndless: all("calls").filter(({ cue }) => cue === "endless").length,
      sends: all("sends").length,
      jobs: all("jobs").length,
    }),
    close: () => [model, scheduler].forEach((server) => server.close()),
  };
}

const nearTheDeadline = (random) => LIMITS.deadline - 1000 + 2000 * random();

/** For some runs the first model is down throughout, or refuses their key. */
function outageFor(draw) {
  return pick(draw, [
    [0.05, { http: 503 }],
    [0.08, { http: 401 }],
    [1, undefined],
  ]);
}

/** Each reply holds its call's serial number, so a value can be traced to the call that gave it. */
function answerFor({ body }, serial, random) {
  const reply = job("dev", serial);
  const asksToSend = (text) =>
    body.tools ? { toolCalls: [{ name: "dispatch_job", arguments: text }] } : { reply: text };
  return pick(random(), [
    [0.01, { reply, cue: "late" }],
    [0.02, { reply, thinkFor: nearTheDeadline(random) }],
    [0.03, { hang: true }],
    [0.06, { http: 429, headers: { "retry-after": "1" } }],
    [0.09, { http: 503 }],
    [0.1, { reset: true }],
    // The value is whole in each of these, but nothing says that the model had finished.
    [0.11, { reply, cue: "unfinished", cut: "reset" }],
    [0.12, { reply, cue: "unfinished", cut: "end" }],
    [0.13, { reply, cue: "unfinished", cut: "stall" }],
    [0.14, { reply, cue: "unfinished", streamError: { error: { message: "overloaded" } } }],
    [0.16, { reply: '{"split": "', cue: "endless", loop: "and then the same again, " }],
    [0.17, { reply, cue: "endless", loop: "\n    " }],
    [0.19, { reply: job("test", serial) }],
    [0.2, asksToSend(job("test", serial))],
    [0.27, asksToSend(reply)],
    [0.42, { reply: job("dev", String(serial)) }],
    [1, { reply }],
  ]);
}

const pick = (draw, choices) => choices.find(([below]) => draw < below)[1];
