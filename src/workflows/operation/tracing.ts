// A workflow makes no spans itself, so a replay makes none. It hands its outcome to a local activity.
import { CancellationScope } from "@temporalio/workflow";
import type { Outcome } from "../../contract/outcome.ts";
import type { RunRequest } from "../../contract/request.ts";
import type { StepCall, Tracing } from "../../contract/traced.ts";
import { keepingCalls } from "../../loop/keeping-calls.ts";
import type { Ports } from "../../loop/ports.ts";
import { local } from "./temporal-ports.ts";

export interface RunTrace {
  adapt(ports: Ports): Ports;
  end(outcome: Outcome): Promise<void>;
}

/** A plain Temporal client may have sent no `request` at all. */
export function beginTrace(
  tracing: Tracing,
  request: RunRequest | undefined,
  startedAt: number,
): RunTrace {
  const parent = request?.trace ?? tracing.parent;
  const calls: StepCall[] | undefined = tracing.content ? [] : undefined;
  const draftMs = request?.draftOrigin?.elapsedMs;
  const inTrace = <Call>(call: Call) => ({ ...call, trace: request?.trace });
  return {
    adapt(given) {
      const ports: Ports = {
        ...given,
        prepare: (call, label) => given.prepare(inTrace(call), label),
        propose: (call, label) => given.propose(inTrace(call), label),
        gather: (call, label) => given.gather(inTrace(call), label),
        dispatch: (call, label) => given.dispatch(inTrace(call), label),
      };
      return calls ? keepingCalls(ports, calls) : ports;
    },
    end: (outcome) =>
      CancellationScope.nonCancellable(() =>
        local.mendloopTrace({ outcome, startedAt, draftMs, parent, calls }, request),
      ).catch(() => {}),
  };
}
