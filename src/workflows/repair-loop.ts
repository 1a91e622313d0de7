import {
  ApplicationFailure,
  defineQuery,
  patched,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { PinResult } from "../contract/activities.ts";
import { FAILURE_TYPE, PROGRESS_QUERY, TASK_ATTRIBUTE } from "../contract/names.ts";
import type { Stopped, Success } from "../contract/outcome.ts";
import type { RunRequest } from "../contract/request.ts";
import { reasonOf } from "../contract/status.ts";
import type { LiveProgress, Run } from "../loop/run.ts";
import { describeEnd, indexRun } from "./operation/observe.ts";
import { runOperation } from "./operation/run-operation.ts";
import { pin } from "./operation/temporal-ports.ts";

/** One run as a workflow. A `failed` outcome fails the workflow, with the outcome as its detail. */
export async function repairLoop(
  request: RunRequest,
  format1?: PinResult & { limits?: unknown },
): Promise<Success | Stopped> {
  const { workflowId, startTime } = workflowInfo();
  let run: Run | undefined;
  // A query's answer is not recorded, so it may read the wall clock; workflow time stands still.
  setHandler(defineQuery<LiveProgress | undefined>(PROGRESS_QUERY), () =>
    run?.live(workflowInfo().unsafe.now()),
  );

  // Some histories of format 1 have their limits as a second argument. A new run ignores one.
  const pinned =
    format1?.limits && !patched("limits-from-the-worker") ? format1 : await pin(request);
  const { searchable } = pinned;
  const indexed = workflowInfo().typedSearchAttributes.get(TASK_ATTRIBUTE) !== undefined;
  if (searchable && !indexed && pinned.kind === "pinned") indexRun({ task: request.task });
  const outcome = await runOperation({
    operation: workflowId,
    request,
    pinned,
    startedAt: startTime.getTime(),
    watch: (begun) => (run = begun),
  });

  const { task, status, lastError } = outcome;
  if (searchable) indexRun({ task, status, reason: reasonOf(outcome), error: lastError?.code });
  describeEnd(outcome);
  if (outcome.status !== "failed") return outcome;
  // Cancellation ends here too: the SDK records no details on a cancelled workflow. The message
  // leaves out the cause, as a payload codec encrypts details but not messages.
  throw ApplicationFailure.nonRetryable(`failed: ${outcome.reason}`, FAILURE_TYPE, outcome);
}
