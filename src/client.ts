import "./support/refuse-bundling.ts";
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Client as TemporalClient } from "@temporalio/client";
import type { BatchRun } from "./batch/driver.ts";
import type { BatchItem } from "./batch/feed.ts";
import type { BatchOptions } from "./batch/options.ts";
import { DEFAULT_TASK_QUEUE } from "./contract/names.ts";
import type { Outcome } from "./contract/outcome.ts";
import { parseRequest, type RunRequest } from "./contract/request.ts";
import type { RunHandle } from "./runtime/run-handle.ts";
import { openSession, type SessionOptions } from "./runtime/session.ts";
import { requireSignal } from "./support/aborts.ts";
import { UsageError } from "./support/errors.ts";
import { type AnyTask, requireRunnable, type Task } from "./task/task.ts";
import { callerTrace } from "./tracing/context.ts";

export interface ClientOptions extends SessionOptions {
  /** Serve these tasks in this process. Without them, runs go to workers that are already running. */
  tasks?: readonly AnyTask[];
  /** The queue of those workers. Default `mendloop`. */
  taskQueue?: string;
}

export interface RunOptions<Input = unknown> extends Omit<RunRequest, "task" | "input"> {
  input?: Input;
  /** Starting an id again joins its run, or gives its recorded outcome. Default: a new id. */
  id?: string;
  /** Aborting it cancels the run. If it is aborted already, nothing is started. */
  signal?: AbortSignal;
}

/** What code that starts runs should depend on. `mendloop/testing` has an offline one. */
export interface Runner {
  /** Gives all four statuses as values. It throws only if the run could not be started or followed. */
  run<Input, Value>(
    task: Task<Input, Value> | string,
    options?: RunOptions<Input>,
  ): Promise<Outcome<Value>>;
  start<Input, Value>(
    task: Task<Input, Value> | string,
    options?: RunOptions<Input>,
  ): Promise<RunHandle<Value>>;
}

export interface Client extends Runner {
  /** One loop per item, streaming the results in the order they finish. */
  batch<Input, Value>(
    task: Task<Input, Value> | string,
    items: Iterable<BatchItem<Input>> | AsyncIterable<BatchItem<Input>>,
    options?: BatchOptions,
  ): BatchRun<Value>;
  /** A run that was started earlier. If a client with the same tasks left it unfinished, it goes on here. */
  handle<Value = unknown>(id: string): RunHandle<Value>;
  readonly temporal: TemporalClient;
  /** Its server, as a message names it. */
  readonly serverName: string;
  /** Where its runs go. */
  readonly taskQueue: string;
  /** Temporal UI, on the embedded server. */
  readonly uiUrl?: string;
  /** Finishes the calls in flight. A run that has not ended by then goes on under a later client. */
  close(): Promise<void>;
}

export async function createClient({
  tasks,
  taskQueue,
  ...options
}: ClientOptions = {}): Promise<Client> {
  if (tasks && taskQueue)
    throw new UsageError("give tasks to serve here, or the taskQueue of running workers, not both");
  for (const task of tasks ?? []) await requireRunnable(task);
  const session = await openSession(options);
  const [{ OwnWorkers }, { Runs }, { BatchRun }] = await Promise.all([
    import("./runtime/own-workers.ts"),
    import("./runtime/runs.ts"),
    import("./batch/driver.ts"),
  ]);
  const own = tasks && new OwnWorkers(session, tasks);
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);
  const close = async (how: "stop" | "drain") => {
    await own?.stop(how);
    closed.abort();
    await session.close();
  };
  try {
    await Promise.all([own?.serve(), session.settled]);
  } catch (error) {
    await close("stop");
    throw error;
  }

  const destination = {
    client: session.client,
    serverName: session.name,
    taskQueue: own?.taskQueue ?? taskQueue ?? DEFAULT_TASK_QUEUE,
    own,
    // Only a worker may register attributes on a server that is not ours.
    searchable: Boolean(own ?? session.uiUrl) && (await session.searchable()),
    closed: closed.signal,
  };
  const runs = new Runs(destination);
  let closing: Promise<void> | undefined;

  const start: Runner["start"] = async (task, { id, signal, ...rest } = {}) => {
    requireSignal(signal);
    const trace = rest.trace ?? (await callerTrace());
    const request = parseRequest({ task: nameOf(task, tasks), ...rest, trace });
    const workflowId = id === undefined ? `${request.task}-${randomUUID()}` : checkedId(id);
    const known = typeof task === "string" ? tasks?.find(({ name }) => name === task) : task;
    const deadline = Math.min(
      known?.limits.deadline ?? Infinity,
      request.limits?.deadline ?? Infinity,
    );
    const deadlineMs = Number.isFinite(deadline) ? deadline : undefined;
    return runs.start(workflowId, request, { deadlineMs, signal });
  };

  return {
    start,
    run: async (task, runOptions) => (await start(task, runOptions)).result(),
    batch: (task, items, batchOptions = {}) =>
      new BatchRun(destination, nameOf(task, tasks), items, batchOptions),
    handle: (id) => runs.handle(id),
    temporal: session.client,
    serverName: session.name,
    taskQueue: destination.taskQueue,
    uiUrl: session.uiUrl,
    close: () =>
      (closing ??= runs
        .cancellationsSent()
        .then(() => close(runs.unfinished > 0 ? "drain" : "stop"))),
  };
}

/** Only the name travels, so a task that is not the one served here would silently run as that one. */
function nameOf(task: AnyTask | string, served?: readonly AnyTask[]): string {
  if (typeof task === "string") return task;
  if (!served || served.includes(task)) return task.name;
  throw new UsageError(
    `this client does not serve that task "${task.name}"; add it to createClient's tasks`,
  );
}

function checkedId(id: string): string {
  if (id.trim() !== "" && Buffer.byteLength(id) <= 900) return id;
  throw new UsageError("id: use from 1 to 900 bytes of text");
}
