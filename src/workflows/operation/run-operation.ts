import type { PinResult } from "../../contract/activities.ts";
import type { Outcome } from "../../contract/outcome.ts";
import type { Pinned } from "../../contract/pinned.ts";
import { runLoop } from "../../loop/loop.ts";
import { outcomeUnbegun } from "../../loop/outcome.ts";
import type { Ports } from "../../loop/ports.ts";
import { Run, type RunSetup } from "../../loop/run.ts";
import { Stop } from "../../loop/stop.ts";
import { countOutcome, tracer } from "./observe.ts";
import { withPorts } from "./temporal-ports.ts";
import { beginTrace, type RunTrace } from "./tracing.ts";

export interface Operation extends Pick<RunSetup, "operation" | "request" | "startedAt"> {
  pinned: PinResult;
  /** Changes how calls travel. */
  adapt?: (ports: Ports) => Ports;
  /** Given the run before its first call, and again as each call goes out. */
  watch?: (run: Run) => void;
}

/** Runs the loop inside the current workflow. */
export async function runOperation(operation: Operation): Promise<Outcome> {
  const { pinned, request, startedAt } = operation;
  const trace = pinned.tracing && beginTrace(pinned.tracing, request, startedAt);
  const outcome =
    pinned.kind === "fault"
      ? outcomeUnbegun(
          operation.operation,
          operation.request,
          new Stop("task_error", pinned.message),
        )
      : await withPorts(pinned, (ports) => runLoop(begin(operation, pinned, ports, trace)));
  tracer.decided?.({ outcome });
  if (!pinned.skipsMetrics) countOutcome(outcome);
  if (trace) await trace.end(outcome);
  return outcome;
}

function begin(
  { adapt, watch, ...setup }: Operation,
  pinned: Pinned,
  given: Ports,
  trace?: RunTrace,
): Run {
  const ports = adapt?.(given) ?? given;
  const run = new Run({
    ...setup,
    pinned,
    ports: trace?.adapt(ports) ?? ports,
    onCall(each) {
      watch?.(each);
      tracer.began?.(each.progress());
    },
    onStep: (each, step) => tracer.decided?.({ step: { ...step }, progress: each.progress() }),
  });
  watch?.(run);
  return run;
}
