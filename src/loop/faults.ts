import { type Fault, FAULTS } from "../contract/faults.ts";
import type { Run } from "./run.ts";
import { Stop } from "./stop.ts";

/** Returns when the same call should be made again. Otherwise it ends the run. */
export async function recoverFrom(run: Run, fault: Fault): Promise<void> {
  if (fault.code === "expired" || fault.code === "not_started") return awaitDeadline(run);
  switch (FAULTS[fault.code].cure) {
    case "resend":
      return;
    case "retry":
      return run.backOff(fault, "transport");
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
