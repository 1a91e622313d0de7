import type { Runner } from "../client.ts";
import type { Outcome } from "../contract/outcome.ts";
import { parseRequest, requireSameRequest, type RunRequest } from "../contract/request.ts";
import { runLoop } from "../loop/loop.ts";
import { outcomeUnbegun } from "../loop/outcome.ts";
import type { Ports } from "../loop/ports.ts";
import { Run } from "../loop/run.ts";
import { Stop } from "../loop/stop.ts";
import type { RunHandle } from "../runtime/run-handle.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { type AnyTask, defineTask } from "../task/task.ts";
import { dispatch } from "../turn/dispatch.ts";
import { gather } from "../turn/gather.ts";
import { pinTask } from "../turn/pin.ts";
import { prepare } from "../turn/prepare.ts";
import { propose } from "../turn/propose.ts";
import { type Registry, toRegistry } from "../turn/registry.ts";
import { serve } from "../turn/serve.ts";
import { FakeClock } from "./fake-clock.ts";

export interface TestClientOptions extends Partial<Pick<TaskDefinition, "model" | "scheduler">> {
  /** Tasks that callers start by name. */
  tasks?: readonly AnyTask[];
}

/**
 * A client that needs no server: it runs the real loop and the real validation on a fake clock.
 * `model` and `scheduler` stand in for those of every task.
 */
export function createTestClient({ tasks = [], model, scheduler }: TestClientOptions = {}): Runner {
  const runs = new Map<string, { request: RunRequest; handle: RunHandle }>();

  const withStandIns = ({ definition, offersJobTool, scheduler: real }: AnyTask) =>
    defineTask({
      ...definition,
      ...(model && { model, repairModel: undefined, fallback: undefined }),
      scheduler:
        typeof scheduler === "function"
          ? { send: scheduler, offerTool: offersJobTool, deduplicates: real?.deduplicates }
          : (scheduler ?? definition.scheduler),
    });

  const start: Runner["start"] = async (task, { id = `test-${runs.size + 1}`, ...rest } = {}) => {
    const request = parseRequest({ task: typeof task === "string" ? task : task.name, ...rest });
    const earlier = runs.get(id);
    if (earlier) requireSameRequest(id, earlier.request, request);
    const registry = toRegistry((typeof task === "string" ? tasks : [task]).map(withStandIns));
    const handle = earlier?.handle ?? startOffline(registry, id, overTheWire(request));
    runs.set(id, { request: overTheWire(request), handle });
    return { ...handle, joined: earlier !== undefined } as RunHandle<never>;
  };
  return { start, run: async (task, options) => (await start(task, options)).result() };
}

function startOffline(tasks: Registry, operation: string, request: RunRequest): RunHandle {
  const clock = new FakeClock();
  const ports: Ports = {
    clock,
    prepare: (call) => serve(tasks, prepare, overTheWire(call), clock).then(overTheWire),
    propose: (call) => serve(tasks, propose, overTheWire(call), clock).then(overTheWire),
    gather: (call) => serve(tasks, gather, call, clock),
    dispatch: (call) => serve(tasks, dispatch, overTheWire(call), clock),
  };
  let run: Run | undefined;
  const outcome = pinTask(tasks, request).then((pinned): Outcome | Promise<Outcome> => {
    if (pinned.kind === "fault")
      return outcomeUnbegun(operation, request, new Stop("task_error", pinned.message));
    const begun = (run = new Run({ operation, request, pinned, ports, startedAt: 0 }));
    return clock.run(begun.deadlineAt, () => runLoop(begun));
  });
  return {
    id: operation,
    result: () => outcome.then(overTheWire),
    progress: async () => run?.live(clock.now()),
    cancel: async () => clock.cancel(),
  };
}

/** Temporal carries everything as JSON, and a test should see what production would. */
function overTheWire<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
