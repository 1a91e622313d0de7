import { ApplicationFailure, sleep, workflowInfo } from "@temporalio/workflow";
import { repairAsChild, repairInline } from "../../src/workflows/index.ts";

export { repairLoop } from "../../src/workflows/index.ts";

/** Older than the task's deadline before either loop begins. */
export async function twoInline(request) {
  await sleep(2100);
  return [await repairInline(request, { key: "a" }), await repairInline(request, { key: "b" })];
}

export async function withInputOf(request, bytes, inline) {
  const whole = { ...request, input: "x".repeat(bytes) };
  return (inline ? repairInline : repairAsChild)(whole, { key: "job" });
}

export async function failsTwice(request, inline) {
  const outcome = await (inline ? repairInline : repairAsChild)(request, { key: "job" });
  if (workflowInfo().attempt < 3) throw ApplicationFailure.retryable("the parent broke");
  return outcome;
}
