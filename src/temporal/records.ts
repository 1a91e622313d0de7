// What a history states outright, which takes no replay to read.
import type { Client, WorkflowHandle } from "@temporalio/client";
import type { Activities } from "../contract/activities.ts";
import type { KeyedResult, PrepareCall, ProposeCall } from "../contract/calls.ts";
import { FAILURE_TYPE, PROPOSALS_SIGNAL } from "../contract/names.ts";
import type { Outcome } from "../contract/outcome.ts";
import type { Outline } from "../contract/pinned.ts";
import { loadPayload } from "./payload-store.ts";
import { decode } from "./payloads.ts";

export type History = Awaited<ReturnType<WorkflowHandle["fetchHistory"]>>;
export type HistoryEvent = NonNullable<History["events"]>[number];

/** Some or all of the events of one workflow. */
export interface Recorded {
  client: Client;
  workflowId: string;
  events: HistoryEvent[];
}

/** A call for a prompt or a turn, with its result if one was recorded. */
export interface Exchange {
  call: PrepareCall | ProposeCall;
  result?: KeyedResult["proposal"];
}

const TURN_ACTIVITIES = /^mendloop(Prepare|Propose|ProposeMany)$/;

export async function fetchRecorded(client: Client, workflowId: string): Promise<Recorded> {
  const { events } = await client.workflow.getHandle(workflowId).fetchHistory();
  return { client, workflowId, events: events ?? [] };
}

/** How a whole history's workflow was started. */
export function beginningOf({ events }: Recorded): { type?: string; taskQueue: string } {
  const { workflowType, taskQueue } = events[0]?.workflowExecutionStartedEventAttributes ?? {};
  return { type: workflowType?.name ?? undefined, taskQueue: taskQueue?.name ?? "" };
}

export function isClosing(event: HistoryEvent): boolean {
  return Boolean(
    event.workflowExecutionCompletedEventAttributes ??
    event.workflowExecutionFailedEventAttributes ??
    event.workflowExecutionTerminatedEventAttributes ??
    event.workflowExecutionTimedOutEventAttributes ??
    event.workflowExecutionCanceledEventAttributes,
  );
}

/** The results of one of the local activities, in order. */
export async function localResults<Name extends "mendloopPin" | "mendloopRecord">(
  { client, workflowId, events }: Recorded,
  name: Name,
) {
  const results: Awaited<ReturnType<Activities[Name]>>[] = [];
  for (const { markerRecordedEventAttributes: marker } of events) {
    if (marker?.markerName !== "core_local_activity" || !marker.details?.result) continue;
    const about = JSON.parse(Buffer.from(marker.details.data!.payloads![0]!.data!).toString());
    if (about.activity_type !== name) continue;
    const activity = { activityId: about.activity_id, isLocal: true };
    results.push(await decode(client, { workflowId, activity }, marker.details.result));
  }
  return results;
}

export async function outlineIn(recorded: Recorded, digest: string): Promise<Outline> {
  for (const pinned of await localResults(recorded, "mendloopPin")) {
    const task = pinned.kind === "pinned" ? pinned.task : undefined;
    if (task?.digests.outline !== digest) continue;
    return task.outline ?? (await loadPayload(recorded.client, task.stored!)).outline!;
  }
  throw new Error(`${recorded.workflowId} has no record of the task that it began with`);
}

/** The calls of one operation, in the order that they were made. */
export async function exchangesOf({ client, workflowId, events }: Recorded, operation: string) {
  const exchanges: (Exchange & { activityId: string })[] = [];
  const activityIds = new Map<string, string>();
  const ownerOf = (activityId: string) => ({
    workflowId,
    activity: { activityId, isLocal: false },
  });
  const settle = (results: (Omit<KeyedResult, "key"> & { key?: string })[]) => {
    for (const { activityId, key, proposal } of results) {
      const exchange = exchanges.find(
        (each) => each.activityId === activityId && each.call.key === (key ?? each.call.key),
      );
      if (exchange) exchange.result ??= proposal;
    }
  };

  for (const event of events) {
    const scheduled = event.activityTaskScheduledEventAttributes;
    const completed = event.activityTaskCompletedEventAttributes;
    const signal = event.workflowExecutionSignaledEventAttributes;
    const completedId = activityIds.get(String(completed?.scheduledEventId));
    if (scheduled && TURN_ACTIVITIES.test(scheduled.activityType!.name!)) {
      const activityId = scheduled.activityId!;
      const calls = await decode<Exchange["call"] | Exchange["call"][]>(
        client,
        ownerOf(activityId),
        scheduled.input,
      );
      for (const call of [calls].flat().filter((each) => each.operation === operation)) {
        exchanges.push({ call, activityId });
        activityIds.set(String(event.eventId), activityId);
      }
    } else if (completedId !== undefined) {
      const result = await decode<KeyedResult["proposal"] | KeyedResult[]>(
        client,
        ownerOf(completedId),
        completed!.result,
      );
      settle(Array.isArray(result) ? result : [{ activityId: completedId, proposal: result }]);
    } else if (signal?.signalName === PROPOSALS_SIGNAL && exchanges.some(({ result }) => !result)) {
      settle(await decode(client, { workflowId }, signal.input));
    }
  }
  return exchanges as Exchange[];
}

/** The outcome that a `repairLoop` history ends with, if it ends with one. */
export async function outcomeIn({
  client,
  workflowId,
  events,
}: Recorded): Promise<Outcome | undefined> {
  const last = events.at(-1);
  const failure = last?.workflowExecutionFailedEventAttributes?.failure?.applicationFailureInfo;
  const holder =
    failure?.type === FAILURE_TYPE
      ? failure.details
      : last?.workflowExecutionCompletedEventAttributes?.result;
  return decode(client, { workflowId }, holder);
}
