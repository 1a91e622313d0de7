import { setTimeout as sleep } from "node:timers/promises";
import type { WorkflowHandle } from "@temporalio/client";
import { PROGRESS_QUERY } from "../contract/names.ts";
import type { Outcome } from "../contract/outcome.ts";
import type { LiveProgress } from "../loop/run.ts";
import { NoWorkerError } from "../support/errors.ts";
import { shellWord } from "../support/text.ts";
import { isEndedByForce, throughOutages } from "../temporal/errors.ts";
import { recordedOutcome } from "../temporal/join.ts";
import type { Destination } from "./destination.ts";
import { unserved } from "./queues.ts";

export interface RunHandle<Value = unknown> {
  readonly id: string;
  /** True if `start` found this id already begun, and so began nothing. */
  readonly joined?: boolean;
  /** Any of the four statuses. Rejects with `NoWorkerError` if no worker ends the run in time. */
  result(): Promise<Outcome<Value>>;
  /** Attempts, time left and ledger so far; `undefined` if no worker answers. */
  progress(): Promise<LiveProgress | undefined>;
  /** The run aborts its call, and ends as `failed`/`cancelled` with its ledger. */
  cancel(): Promise<void>;
}

const FIRST_LOOK_MS = 1000;
const QUERY_MS = 3000;
/** A look at the very deadline would only delay the stop that is being recorded. */
const GRACE_MS = 250;
/** How long to wait for a first sign of a worker, where only a worker could tell the deadline. */
const UNKNOWN_DEADLINE_MS = 10_000;

/** `deadlineMs` is the most that the run can take, where the caller knows it. */
export function runHandle<Value>(
  { client, own, closed }: Pick<Destination, "client"> & Partial<Destination>,
  id: string,
  deadlineMs = UNKNOWN_DEADLINE_MS,
): RunHandle<Value> {
  const workflow = client.workflow.getHandle(id);
  const expectedEnd = Date.now() + deadlineMs;
  const within = <T>(patienceMs: number, request: () => Promise<T>) =>
    client.withDeadline(Date.now() + patienceMs, request).catch(() => undefined);
  const ask = (patienceMs: number) =>
    within(patienceMs, () => workflow.query<LiveProgress | undefined>(PROGRESS_QUERY));

  /** A worker that answers will end the run, so this only rejects, and only once none does. */
  const watchForWorker = async (signal: AbortSignal): Promise<never> => {
    let endsAt = expectedEnd;
    for (;;) {
      const askedAt = Date.now();
      const live = await ask(
        askedAt < endsAt ? Math.min(endsAt - askedAt + 100, QUERY_MS) : QUERY_MS,
      );
      if (live) endsAt = Date.now() + live.timeLeftMs;
      else if (askedAt >= endsAt) {
        const describe = () => within(QUERY_MS, () => workflow.describe());
        // The first try may have run out while a task's code held this process up.
        const described = (await describe()) ?? (await describe());
        if (!described) throw serverGone(id);
        const waiting = described.status.name === "RUNNING" && !own?.serves(described.taskQueue);
        if (waiting) throw noWorker(id, described.taskQueue);
      }
      await sleep(Math.max(endsAt - Date.now(), 0) + GRACE_MS, undefined, { signal });
    }
  };

  return {
    id,
    progress: () => ask(QUERY_MS),
    async cancel() {
      await workflow.cancel();
    },
    async result() {
      const over = new AbortController();
      const { signal } = over;
      closed?.addEventListener("abort", () => over.abort(), { signal });
      let firstLook: NodeJS.Timeout | undefined;
      // A query costs about as much as a call, and a client's own worker needs no watching.
      const firstLookMs = own
        ? Math.max(expectedEnd - Date.now() + GRACE_MS, FIRST_LOOK_MS)
        : FIRST_LOOK_MS;
      const watching = new Promise((resolve) => (firstLook = setTimeout(resolve, firstLookMs)));
      try {
        // A server that restarts drops the long poll, but not the run.
        const outcome = client.withAbortSignal(signal, () =>
          throughOutages(() => (signal.throwIfAborted(), recordedOutcome(workflow)), Infinity),
        );
        return (await Promise.race([
          outcome,
          watching.then(() => watchForWorker(signal)),
        ])) as Outcome<Value>;
      } catch (error) {
        throw isEndedByForce(error) ? withoutOutcome(workflow, error) : error;
      } finally {
        clearTimeout(firstLook);
        over.abort("over");
      }
    },
  };
}

function withoutOutcome({ workflowId }: WorkflowHandle, cause: unknown): Error {
  const show = `mendloop show ${shellWord(workflowId)}`;
  return new Error(
    `"${workflowId}" was terminated before it had an outcome; "${show}" lists any jobs that it sent`,
    { cause },
  );
}

function serverGone(id: string): Error {
  return new Error(`The Temporal server stopped answering. Ask for "${id}" again when it is back.`);
}

function noWorker(id: string, taskQueue: string): Error {
  return new NoWorkerError(
    `${unserved(id, taskQueue)} The run makes no call after its deadline, and its id will then give its outcome.`,
  );
}
