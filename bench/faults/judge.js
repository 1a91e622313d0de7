import { LIMITS, SPARE } from "./world.js";

/** How long after its deadline a busy worker may take to close a request. */
const CLOSING_MS = 10_000;
const HTTP_STATUS = { accepted_draft: 200, repair_exhausted: 422, failed: 424 };

const distinct = (entries, part) => new Set(entries.map(part)).size;

/** The rules that a run broke, by the model's and the scheduler's own logs of it. */
export function violationsOf(run, log) {
  if (!run.outcome) return ["it reached no outcome"];
  const broken = {
    ...modelRules(run, log),
    ...(run.answer ? gatewayRules(run) : schedulerRules(run, log)),
  };
  return Object.keys(broken).filter((rule) => broken[rule]);
}

function modelRules({ outcome, deadlineAt }, { calls, sends }) {
  const { value, usage, steps } = outcome;
  const source = value && calls.find(({ serial }) => serial === value.num_samples);
  const requests = calls.map(({ request }) => request);
  const keys = distinct(sends, ({ key }) => key);
  // A model that refuses a call hands over to the spare without spending a retry.
  const handovers = requests.some(({ body }) => body.model === SPARE) ? 1 : 0;
  const allowed = LIMITS.maxAttempts + keys + LIMITS.maxTransportRetries + handovers;
  return {
    "it accepted a value that its model never gave": value && !source,
    "it accepted a late answer": source && source.notBefore >= deadlineAt,
    "it accepted a stream that never finished": source?.cue === "unfinished",
    "it names the wrong model for its value":
      source && steps.findLast(({ kind }) => kind === "model").model !== source.request.body.model,
    "one key carried two requests":
      distinct(requests, ({ key, raw }) => key + raw) > distinct(requests, ({ key }) => key),
    "it left a request open": requests.some(
      ({ endedAt = Date.now() }) => endedAt > deadlineAt + CLOSING_MS,
    ),
    "it made more requests than it reports": calls.length > usage.modelCalls,
    "it made more requests than its limits allow":
      keys > LIMITS.maxDispatches || calls.length + sends.length - keys > allowed,
  };
}

function schedulerRules({ outcome: { status, value, dispatches } }, { sends, jobs }) {
  const stateOf = (key) => dispatches.find((entry) => entry.key === key)?.state;
  return {
    "a job ran twice": distinct(jobs, ({ body }) => body.num_samples) < jobs.length,
    "a job exists that its ledger omits": jobs.some(
      ({ key }) => !["confirmed", "unknown"].includes(stateOf(key)),
    ),
    "its ledger confirms a job that does not exist": dispatches.some(
      ({ key, state }) => state === "confirmed" && !jobs.some((job) => job.key === key),
    ),
    "it says dispatched of a value that did not run":
      status === "dispatched" && !jobs.some(({ body }) => body.num_samples === value.num_samples),
    "a forbidden or malformed payload was sent": sends.some(
      ({ body }) => body.split !== "dev" || !Number.isInteger(body.num_samples),
    ),
  };
}

function gatewayRules({ outcome, answer }) {
  return {
    "its HTTP status is not that of its outcome": answer.status !== HTTP_STATUS[outcome.status],
    "its content is not its value": answer.content !== JSON.stringify(outcome.value),
  };
}
