// The loop with its ports wired straight to a task's code, for `mend` and for the test client.
import type { Call } from "../contract/calls.ts";
import type { Outcome } from "../contract/outcome.ts";
import type { RunRequest } from "../contract/request.ts";
import { runLoop } from "../loop/loop.ts";
import { outcomeCancelledUnbegun, outcomeUnbegun } from "../loop/outcome.ts";
import type { Ports } from "../loop/ports.ts";
import { type LiveProgress, Run } from "../loop/run.ts";
import { Stop } from "../loop/stop.ts";
import { onAbort, requireSignal } from "../support/aborts.ts";
import { dispatch } from "../turn/dispatch.ts";
import { gather } from "../turn/gather.ts";
import { pinTask } from "../turn/pin.ts";
import { prepare } from "../turn/prepare.ts";
import { propose } from "../turn/propose.ts";
import type { Registry } from "../turn/registry.ts";
import { serve, type Work } from "../turn/serve.ts";
import { traced } from "../turn/trace.ts";
import type { RunClock } from "./clock.ts";

export interface InProcessSetup {
  tasks: Registry;
  operation: string;
  request: RunRequest;
  clock: RunClock;
  /** Aborting it cancels the run. */
  signal?: AbortSignal;
  /** What each call and result goes through on its way. Default: nothing. */
  carry?: <T>(value: T) => T;
}

export interface InProcessRun {
  outcome: Promise<Outcome>;
  progress(): LiveProgress | undefined;
}

export function startInProcess(setup: InProcessSetup): InProcessRun {
  const { tasks, operation, request, clock, signal } = setup;
  requireSignal(signal);
  const startedAt = clock.now();
  let run: Run | undefined;

  const toItsEnd = async (): Promise<Outcome> => {
    if (signal?.aborted) return outcomeCancelledUnbegun(operation, request);
    const pinned = await pinTask(tasks, request);
    if (pinned.kind === "fault")
      return outcomeUnbegun(operation, request, new Stop("task_error", pinned.message));
    return traced({ task: tasks.get(request.task)!, request, ports: portsOf(setup) }, (ports) => {
      const begun = (run = new Run({ operation, request, pinned, ports, startedAt }));
      return clock.run(begun.deadlineAt, () => runLoop(begun));
    });
  };
  const stopListening = signal && onAbort(signal, () => clock.cancel());
  return { outcome: toItsEnd().finally(stopListening), progress: () => run?.live(clock.now()) };
}

function portsOf({ tasks, clock, carry = (value) => value }: InProcessSetup): Ports {
  const port =
    <C extends Call, Result extends object>(work: Work<C, Result>) =>
    (call: C) =>
      serve(tasks, work, carry(call), clock).then(carry);
  return {
    clock,
    prepare: port(prepare),
    propose: port(propose),
    gather: port(gather),
    dispatch: port(dispatch),
  };
}
