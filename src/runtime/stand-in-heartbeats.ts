// A check that blocks the event loop also stops the heartbeats. The server would take the worker for
// dead, and its calls would be paid for again. So a second thread sends them while the first cannot.
import { createRequire } from "node:module";
import { Worker as Thread } from "node:worker_threads";
import type { ActivityInterceptorsFactory, NativeConnectionOptions } from "@temporalio/worker";

const TICK_MS = 200;

interface Setup {
  connection: Pick<NativeConnectionOptions, "address" | "tls" | "apiKey" | "metadata">;
  namespace: string;
  identity: string;
}

/** The thread starts with the first activity. `stop` ends it. */
export function standInHeartbeats({
  connection: { address, tls, apiKey, metadata },
  ...setup
}: Setup) {
  let thread: Thread | undefined;
  const ticks = new Int32Array(new SharedArrayBuffer(4));
  const ticking = setInterval(() => Atomics.add(ticks, 0, 1), TICK_MS).unref();

  const start = () => {
    const sdk = createRequire(import.meta.url).resolve("@temporalio/client");
    const workerData = {
      ...setup,
      connection: { address, tls, apiKey, metadata },
      ticks,
      sdk,
      tickMs: TICK_MS,
    };
    const started = new Thread(`(${String(watch)})(require)`, {
      eval: true,
      execArgv: [],
      workerData,
    });
    started.unref();
    return started;
  };
  const interceptor: ActivityInterceptorsFactory = ({ info }) => ({
    inbound: {
      async execute(input, next) {
        const { workflowId } = info.workflowExecution!;
        const timeoutMs = info.heartbeatTimeoutMs || undefined;
        (thread ??= start()).postMessage([workflowId, 1, timeoutMs]);
        return next(input).finally(() => thread!.postMessage([workflowId, -1, timeoutMs]));
      },
    },
  });
  return {
    interceptor,
    stop() {
      clearInterval(ticking);
      void thread?.terminate();
    },
  };
}

/** The thread's whole program. It is run from its text, so it may use nothing outside itself. */
function watch(load: NodeJS.Require): void {
  const { parentPort, workerData } = load(
    "node:worker_threads",
  ) as typeof import("node:worker_threads");
  const { connection, namespace, identity, ticks, sdk, tickMs } = workerData as Setup & {
    ticks: Int32Array;
    sdk: string;
    tickMs: number;
  };
  const workflows = new Map<string, { open: number; tick: number; everyTicks: number }>();
  parentPort!.on("message", ([id, change, timeoutMs = 3000]: [string, number, number?]) =>
    workflows.set(id, {
      open: (workflows.get(id)?.open ?? 0) + change,
      tick: Atomics.load(ticks, 0),
      // A busy worker often stalls for a moment, and its many calls then have time to spare.
      everyTicks: Math.ceil(timeoutMs / 8 / tickMs),
    }),
  );

  let service: import("@temporalio/client").WorkflowService | undefined;
  // It asks the server, which may have handed over activities that the blocked thread has yet to see.
  const beatFor = async (workflowId: string) => {
    service ??= (load(sdk) as typeof import("@temporalio/client")).Connection.lazy(
      connection,
    ).workflowService;
    const { pendingActivities } = await service.describeWorkflowExecution({
      namespace,
      execution: { workflowId },
    });
    const ours = pendingActivities.filter(
      ({ lastWorkerIdentity }) => lastWorkerIdentity === identity,
    );
    await Promise.allSettled(
      ours.map(({ activityId }) =>
        service!.recordActivityTaskHeartbeatById({ namespace, workflowId, activityId, identity }),
      ),
    );
  };

  const beating = new Set<string>();
  let [seen, missed] = [0, 0];
  setInterval(() => {
    const tick = Atomics.load(ticks, 0);
    [seen, missed] = [tick, tick === seen ? missed + 1 : 0];
    for (const [id, { open, tick: last }] of workflows)
      if (open === 0 && tick - last > 5) workflows.delete(id);
    for (const [id, { everyTicks }] of workflows) {
      if (missed === 0 || missed % everyTicks !== 0 || beating.has(id)) continue;
      beating.add(id);
      void Promise.allSettled([beatFor(id)]).then(() => beating.delete(id));
    }
  }, tickMs);
}
