import type { DataConverter } from "@temporalio/common";
import { historyFromJSON } from "@temporalio/common/proto-utils";
import type { InjectedSinks } from "@temporalio/worker";
import { failedOutcomeIn } from "../../contract/failure.ts";
import { BATCH_WORKFLOW, LOOP_WORKFLOW } from "../../contract/names.ts";
import type { Outcome, Progress } from "../../contract/outcome.ts";
import { reasonOf } from "../../contract/status.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { canonical } from "../../support/json.ts";
import { decodeFirst } from "../../temporal/payloads.ts";
import {
  decodeOptionalFailureToOptionalError,
  loadDataConverter,
  Worker,
} from "../../temporal/sdk.ts";
import type { Decision } from "../../workflows/operation/observe.ts";
import type { ReplaySinks } from "../../workflows/replay-entry.ts";
import { workflowBundle } from "../bundle.ts";
import { sdkRuntime } from "../sdk-runtime.ts";

export type History = ReturnType<typeof historyFromJSON>;

export interface Replayed {
  decisions: Decision[];
  /** The last known state of each operation, with any call that was in flight. */
  states: Map<string, Progress | Outcome>;
  /** Where today's code parts from the history, naming the event. Absent if they agree. */
  disagreement?: string;
}

/** The run as it stood at a decision. */
export const stateOf = (decision: Decision) =>
  "outcome" in decision ? decision.outcome : decision.progress;

/** From `temporal workflow show --output json`, or the UI's download. */
export function parseHistory(json: string, source: string): History {
  try {
    const parsed: unknown = JSON.parse(json);
    const history = historyFromJSON(Array.isArray(parsed) ? { events: parsed } : parsed);
    if (!history.events?.[0]?.workflowExecutionStartedEventAttributes)
      throw new Error("it does not begin with a workflow's start");
    return history;
  } catch (error) {
    throw new UsageError(`${source}: not a Temporal history in JSON (${messageOf(error)})`);
  }
}

/** Runs today's workflow code over a history. No activity runs, so no model or scheduler is called. */
export async function replayHistory(
  history: History,
  { dataConverter, id }: { dataConverter?: DataConverter; id?: string } = {},
): Promise<Replayed> {
  const started = history.events?.[0]?.workflowExecutionStartedEventAttributes;
  const type = started?.workflowType?.name;
  if (type !== LOOP_WORKFLOW && type !== BATCH_WORKFLOW) {
    throw new UsageError(
      `this is a history of ${type}, not of mendloop; replay it with that workflow's own code`,
    );
  }
  const decisions: Decision[] = [];
  const states: Replayed["states"] = new Map();
  const recorded = decidedPart(history);
  if (!recorded) return { decisions, states };

  sdkRuntime();
  const keep = (state: Progress) => void states.set(state.operation, state);
  const sinks: InjectedSinks<ReplaySinks> = {
    replay: {
      began: { fn: (_info, progress) => keep(progress), callDuringReplay: true },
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
    await Worker.runReplayHistory(options, recorded, id ?? (started?.workflowId || "replay"));
  } catch (error) {
    return { decisions, states, disagreement: nameEvent(messageOf(error), history) };
  }
  const disagreement =
    type === LOOP_WORKFLOW ? await compareEnds(history, decisions, dataConverter) : undefined;
  return { decisions, states, disagreement };
}

/**
 * A history up to the last thing that a worker decided, if any has. Given the events after that,
 * the SDK would go on and decide for itself, and a run would seem to have an end that it has not.
 */
function decidedPart({ events }: History): History | undefined {
  const lastTask = events!.findLastIndex((event) => event.workflowTaskCompletedEventAttributes);
  const lastCommand = events!.findLastIndex((event) =>
    Object.values(event).some((attributes) => Number(attributes?.workflowTaskCompletedEventId) > 0),
  );
  if (lastCommand === -1) return undefined;
  return { events: events!.slice(0, Math.max(lastTask, lastCommand) + 1) };
}

/** The SDK names the event by its type and sometimes its id. */
function nameEvent(message: string, { events }: History): string {
  const id = /HistoryEvent\(id: (\d+)/.exec(message)?.[1];
  const said = message.replace(/^.*?Nondeterminism error: /s, "").replace(/"\s*,\s*source:.*/s, "");
  return id ? `Event ${id}: ${said}` : `By event ${String(events?.at(-1)?.eventId)}: ${said}`;
}

/** Temporal compares only commands, so code that ends the run differently would otherwise pass. */
async function compareEnds(
  history: History,
  decisions: Decision[],
  dataConverter?: DataConverter,
): Promise<string | undefined> {
  const recorded = await outcomeIn(history, dataConverter);
  const replayed = decisions.findLast((decision) => "outcome" in decision)?.outcome;
  if (!recorded) return undefined;
  const essence = (outcome?: Outcome) =>
    outcome &&
    canonical({
      status: outcome.status,
      reason: reasonOf(outcome),
      value: "value" in outcome ? outcome.value : undefined,
      attempts: outcome.attempts,
      lastError: outcome.lastError?.code,
      ledger: outcome.dispatches.map(({ state }) => state),
      usage: outcome.usage,
    });
  if (essence(recorded) === essence(replayed)) return undefined;
  return `Event ${String(history.events?.at(-1)?.eventId)} records ${essence(recorded)}, but the code now gives ${essence(replayed)}`;
}

/** The outcome that a `repairLoop` history ends with, if it ends with one. */
export async function outcomeIn(
  { events }: History,
  dataConverter?: DataConverter,
): Promise<Outcome | undefined> {
  const converter = loadDataConverter(dataConverter);
  const last = events?.at(-1);
  const completed = last?.workflowExecutionCompletedEventAttributes;
  if (completed) return decodeFirst<Outcome>(converter, completed.result);
  return failedOutcomeIn(
    await decodeOptionalFailureToOptionalError(
      converter,
      last?.workflowExecutionFailedEventAttributes?.failure,
    ),
  );
}
