import type { Call, PrepareCall } from "../contract/calls.ts";
import { EXPIRED } from "../contract/faults.ts";
import type { SentRequest } from "../contract/request.ts";
import { INLINE_BYTES } from "../contract/stored.ts";
import { jsonBytes } from "../support/json.ts";
import { isBudgeted } from "./budget.ts";
import { recoverFrom } from "./faults.ts";
import type { Run } from "./run.ts";

/**
 * A call of its own comes before the first to the model if the prompt is the user's code, if its
 * tokens must be counted first, or if the input must be stored for the length of the run.
 */
export function needsPreparing(run: Run): boolean {
  const { prepared, pinned, limits, ports, deadlineAt } = run;
  if (prepared || !pinned.task) return false;
  const { input, stored } = inputFields(run);
  const needsStoring = stored
    ? stored.keptUntil! < deadlineAt
    : jsonBytes(input) > (ports.inlineBytes?.() ?? INLINE_BYTES);
  return !pinned.task.templated || isBudgeted(limits) || needsStoring;
}

/** It runs under the deadline like any call, but costs nothing and so is not a step. */
export async function prepare(run: Run): Promise<void> {
  const call: PrepareCall = {
    ...run.callFields("prompt"),
    kind: "prepare",
    ...inputFields(run),
    digests: run.pinned.task!.digests,
  };
  while (!run.prepared) {
    run.checkClock();
    const result = await run.ports.clock.until(run.deadlineAt, run.ports.prepare(call, "prompt"));
    run.checkClock();
    if (result?.kind === "prepared") run.prepared = result;
    else await recoverFrom(run, result ?? EXPIRED);
  }
}

/** The input as a call carries it: itself, or where it is stored. */
export function inputFields({ prepared, request }: Run): { input: unknown } & Pick<Call, "stored"> {
  const stored = prepared?.stored ?? (request as SentRequest).storedInput;
  return { input: stored ? undefined : request.input, stored };
}
