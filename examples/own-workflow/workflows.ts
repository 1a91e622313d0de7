import { repairAsChild, succeeded } from "mendloop/workflow";
import type { z } from "zod";
import type { Job } from "./tasks.js";

// By name: `export *` would make the helpers startable as workflows too.
export { repairLoop } from "mendloop/workflow";

export async function sizeEval(goal: string): Promise<string> {
  const outcome = await repairAsChild<z.infer<typeof Job>>(
    { task: "eval-job", input: goal },
    { key: "job" },
  );
  return succeeded(outcome) ? `${outcome.value.num_samples} samples` : outcome.nextAction;
}
