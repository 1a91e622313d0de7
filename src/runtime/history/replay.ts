import type { DataConverter } from "@temporalio/common";
import { historyFromJSON } from "@temporalio/common/proto-utils";
import type { InjectedSinks } from "@temporalio/worker";
import type { RecordedResult } from "../../contract/batch.ts";
import { BATCH_WORKFLOW, LOOP_WORKFLOW } from "../../contract/names.ts";
import type { Outcome, Progress } from "../../contract/outcome.ts";
import { reasonOf } from "../../contract/status.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { canonical } from "../../support/json.ts";
import {
  beginningOf,
  type History,
  type HistoryEvent,
  outcomeIn,
  type Recorded,
} from "../../temporal/records.ts";
import { Client, Worker } from "../../temporal/sdk.ts";
import type { Decision } from "../../workflows/operation/observe.ts";
import type { ReplaySinks } from "../../workflows/replay-entry.ts";
import { workflowBundle } from "../bundle.ts";
import { sdkRuntime } from "../sdk-runtime.ts";
import { resultsIn } from "./item-results.ts";

export interface Replayed {
  decisions: Decision[];
  /** The last known state of each operation, with any call that was in flight. */
  states: Map<string, Progress | Outcome>;
  /** The same for each item of a segment, by its id as text. One in flight counts as cancelled. */
  items: Map<string, RecordedResult>;
  /** Where today's code parts from the history, naming the event. Absent if they agree. */
  disagreement?: string;
}

/** The run as it stood at a decision. */
export const stateOf = (decision: Decision) =>
  "outcome" in decision ? decision.outcome : decision.progress;

/** From `temporal workflow show --output json`, or the UI's download. */
export function parseHistory(
  json: string,
  source: string,
  dataConverter?: DataConverter,
): Recorded {
  try {
    const parsed: unknown = JSON.parse(json);
    const { events } = historyFromJSON(Array.isArray(parsed) ? { events: parsed } : parsed);
    const started = events?.[0]?.workflowExecutionStartedEventAttributes;
    if (!started) throw new Error("it does not begin with a workflow's start");
    // This client only decodes, and never connects.
    return {
      client: new Client({ dataConverter }),
      workflowId: started.workflowId || "replay",
      events,
    };
  } catch (error) {
    throw new UsageError(`${source}: not a Temporal history in JSON (${messageOf(error)})`);
  }
}

/** Runs today's workflow code over a history. No activity runs, so no model or scheduler is called. */
export async function replayHistory(recorded: Recorded): Promise<Replayed> {
  const { client, workflowId, events } = recorded;
  const { dataConverter } = client.options;
  const { type } = beginningOf(recorded);
  if (type !== LOOP_WORKFLOW && type !== BATCH_WORKFLOW) {
    throw new UsageError(
      `this is a history of ${type}, not of mendloop; replay it with that workflow's own code`,
    );
  }
  const replayed: Replayed = { decisions: [], states: new Map(), items: new Map() };
  const { decisions, states, items } = replayed;
  const decided = decidedPart(events);
  if (!decided) return replayed;

  sdkRuntime();
  const keep = (state: Progress) => void states.set(state.operation, state);
  const sinks: InjectedSinks<ReplaySinks> = {
    replay: {
      began: { fn: (_info, progress) => keep(progress), callDuringReplay: true },
      item: {
        fn: (_info, result) => void items.set(String(result.item), result),
        callDuringReplay: true,
      },
      decided: {
        fn(_info, decision) {
          decisions.push(decision);
          keep(stateOf(decision));
        },
        callDuringReplay: true,
      },
    },
  };
  const options = {
    workflowBundle: await workflowBundle("replay-entry", dataConverter?.payloadConverterPath),
    dataConverter,
    sinks,
  };
  try {
    await Worker.runReplayHistory(options, decided, workflowId);
  } catch (error) {
    return { ...replayed, disagreement: nameEvent(messageOf(error), events) };
  }
  return { ...replayed, disagreement: await compareEnds(recorded, replayed) };
}

/** For a reader that has nothing but the replay to go by, and so must not go on from a wrong one. */
export async function replayFaithfully(recorded: Recorded): Promise<Replayed> {
  const replayed = await replayHistory(recorded);
  if (replayed.disagreement === undefined) return replayed;
  throw new Error(
    `What became of "${recorded.workflowId}" can be read only by replaying it, and this version of mendloop disagrees with its history. ` +
      `Use the version that ran it, or look at it in Temporal UI. ${replayed.disagreement}`,
  );
}

/**
 * A history up to the last thing that a worker decided, if any has. Given the events after that,
 * the SDK would go on and decide for itself, and a run would seem to have an end that it has not.
 */
function decidedPart(events: HistoryEvent[]): History | undefined {
  const lastTask = events.findLastIndex((event) => event.workflowTaskCompletedEventAttributes);
  const lastCommand = events.findLastIndex((event) =>
    Object.values(event).some((attributes) => Number(attributes?.workflowTaskCompletedEventId) > 0),
  );
  if (lastCommand === -1) return undefined;
  return { events: events.slice(0, Math.max(lastTask, lastCommand) + 1) };
}

/** The SDK names the event by its type and sometimes its id. */
function nameEvent(message: string, events: HistoryEvent[]): string {
  const id = /HistoryEvent\(id: (\d+)/.exec(message)?.[1];
  const said = message.replace(/^.*?Nondeterminism error: /s, "").replace(/"\s*,\s*source:.*/s, "");
  return id ? `Event ${id}: ${said}` : `By event ${String(events.at(-1)?.eventId)}: ${said}`;
}

/** Temporal compares only commands, so code that ends the run differently would otherwise pass. */
async function compareEnds(
  recorded: Recorded,
  { decisions }: Replayed,
): Promise<string | undefined> {
  const ends = decisions.flatMap((decision) => ("outcome" in decision ? [decision.outcome] : []));
  const byOperation = new Map(ends.map((end) => [end.operation, end]));
  const single = beginningOf(recorded).type === LOOP_WORKFLOW;
  const pairs = single
    ? [[await outcomeIn(recorded), ends[0]]]
    : (await resultsIn(recorded)).map((result) => [result, byOperation.get(result.operation)]);
  const [was, now] = pairs.map((pair) => pair.map(essenceOf)).find(([a, b]) => a !== b) ?? [];
  return (
    was &&
    `Event ${String(recorded.events.at(-1)?.eventId)} records ${was}, but the code now gives ${now}`
  );
}

function essenceOf(outcome?: Outcome): string {
  if (!outcome) return "no end";
  return canonical({
    status: outcome.status,
    reason: reasonOf(outcome),
    value: "value" in outcome ? outcome.value : undefined,
    attempts: outcome.attempts,
    lastError: outcome.lastError?.code,
    ledger: outcome.dispatches.map(({ state }) => state),
    // Outcomes of 0.1.0 have no cost.
    usage: { ...outcome.usage, cost: undefined },
  });
}
