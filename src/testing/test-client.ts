import type { Runner } from "../client.ts";
import { parseRequest, requireSameRequest, type RunRequest } from "../contract/request.ts";
import { type InProcessSetup, startInProcess } from "../in-process/start.ts";
import type { RunHandle } from "../runtime/run-handle.ts";
import { onAbort } from "../support/aborts.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { type AnyTask, defineTask } from "../task/task.ts";
import { toRegistry } from "../turn/registry.ts";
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

  const start: Runner["start"] = async (task, options = {}) => {
    const { id = `test-${runs.size + 1}`, signal, ...rest } = options;
    const name = typeof task === "string" ? task : task.name;
    const request = overTheWire(parseRequest({ task: name, ...rest }));
    const earlier = runs.get(id);
    if (earlier) {
      requireSameRequest(id, earlier.request, request);
      if (signal) onAbort(signal, () => void earlier.handle.cancel());
      return { ...earlier.handle, joined: true } as RunHandle<never>;
    }
    const registry = toRegistry((typeof task === "string" ? tasks : [task]).map(withStandIns));
    const handle = startOffline({ tasks: registry, operation: id, request, signal });
    // A run that never started leaves its id free.
    if (!signal?.aborted) runs.set(id, { request, handle });
    return { ...handle, joined: false } as RunHandle<never>;
  };
  return { start, run: async (task, options) => (await start(task, options)).result() };
}

function startOffline(setup: Omit<InProcessSetup, "clock">): RunHandle {
  const clock = new FakeClock();
  const run = startInProcess({ ...setup, clock, carry: overTheWire });
  return {
    id: setup.operation,
    result: () => run.outcome.then(overTheWire),
    progress: async () => run.progress(),
    cancel: async () => clock.cancel(),
  };
}

/** Temporal carries everything as JSON, and a test should see what production would. */
function overTheWire<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
