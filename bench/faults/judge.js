import { LIMITS } from "./world.js";

/** The rules that a run broke, by the model's and the scheduler's own logs. */
export function violationsOf({ id, outcome, deadlineAt }, logs) {
  if (!outcome) return ["it reached no outcome"];
  const [calls, sends, jobs] = [logs.calls, logs.sends, logs.jobs].map((log) =>
    log.filter(({ run }) => run === id),
  );
  const distinct = (entries, part) => new Set(entries.map(part)).size;
  const keys = distinct(sends, ({ key }) => key);
  const accepted = outcome.value && logs.calls[outcome.value.num_samples];
  const stateOf = (key) => outcome.dispatches.find((entry) => entry.key === key)?.state;
  const ran = (samples) => jobs.some(({ body }) => body.num_samples === samples);

  const broken = {
    "it accepted a late answer":
      accepted && (accepted.run !== id || accepted.answeredAt >= deadlineAt),
    "a job ran twice": distinct(jobs, ({ body }) => body.num_samples) < jobs.length,
    "a job exists that its ledger omits": jobs.some(
      ({ key }) => !["confirmed", "unknown"].includes(stateOf(key)),
    ),
    "its ledger confirms a job that does not exist": outcome.dispatches.some(
      ({ key, state }) => state === "confirmed" && !jobs.some((job) => job.key === key),
    ),
    "it says dispatched of a value that did not run":
      outcome.status === "dispatched" && !ran(outcome.value.num_samples),
    "a forbidden or malformed payload was sent": sends.some(
      ({ body }) => body.split !== "dev" || !Number.isInteger(body.num_samples),
    ),
    "it made more requests than it reports": calls.length > outcome.usage.modelCalls,
    "it made more requests than its limits allow":
      keys > LIMITS.maxDispatches ||
      calls.length + sends.length - keys > LIMITS.maxAttempts + keys + LIMITS.maxTransportRetries,
  };
  return Object.keys(broken).filter((rule) => broken[rule]);
}
