import { type Fault, FAULTS } from "../contract/faults.ts";
import type { Choice } from "./model-choice.ts";
import type { Run } from "./run.ts";
import { Stop } from "./stop.ts";

/** These say nothing of the model, so another would do no better. */
const NOT_THE_MODELS = new Set(["expired", "not_started", "worker_lost"]);

/**
 * As `recoverFrom`, but the call may be made again without a feature, or to the next model in line.
 * The retries are one allowance for all of them, of which each spare model is kept one.
 */
export async function recoverFromModel(
  run: Run,
  fault: Fault,
  [model, ...spares]: Choice[],
): Promise<void> {
  const { code, refused, retryAfterMs = 0 } = fault;
  const { cure } = FAULTS[code];
  if (model && refused && !model.without?.includes(refused)) {
    model.without = [...(model.without ?? []), refused];
    return;
  }
  if (spares.length === 0 || cure === "task" || NOT_THE_MODELS.has(code))
    return recoverFrom(run, fault);
  if (cure === "retry") {
    const hasTime = code !== "stalled" && run.nextWait(retryAfterMs) < run.timeLeft / 2;
    if (run.retriesLeft > spares.length && hasTime) return recoverFrom(run, fault);
    run.retries += 1;
  }
  model!.givenUp = true;
}

/** Returns when the same call should be made again. Otherwise it ends the run. */
export async function recoverFrom(run: Run, fault: Fault): Promise<void> {
  if (fault.code === "expired" || fault.code === "not_started") return awaitDeadline(run);
  switch (FAULTS[fault.code].cure) {
    case "retry":
      return run.backOff(fault, "transport");
    case "resend":
    case "setup":
    case "request":
      throw new Stop("model_rejected", fault.message);
    case "task":
      throw new Stop("task_error", fault.message);
  }
}

/** A worker whose clock runs ahead sees the expiry first, but only the workflow's clock decides. */
async function awaitDeadline(run: Run): Promise<never> {
  await run.ports.clock.until(run.deadlineAt, new Promise(() => {}));
  run.checkClock();
  throw new Stop("deadline");
}
