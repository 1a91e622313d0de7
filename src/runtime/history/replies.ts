import type { Client } from "@temporalio/client";
import type { KeyedProposal, Proposal } from "../../contract/calls.ts";
import { PROPOSALS_SIGNAL } from "../../contract/names.ts";
import { idempotencyKey } from "../../loop/keys.ts";
import { decodeFirst } from "../../temporal/payloads.ts";
import type { History } from "./replay.ts";

/** The start of each reply in a run's history, or of each of one `item`'s in a segment's. */
export async function repliesIn(
  { options }: Client,
  { events }: History,
  item?: string,
): Promise<string[]> {
  const carriers = events!.flatMap((event) => {
    const signal = event.workflowExecutionSignaledEventAttributes;
    if (signal?.signalName === PROPOSALS_SIGNAL) return [signal.input];
    return event.activityTaskCompletedEventAttributes?.result ?? [];
  });
  const results = await Promise.all(
    carriers.map((carrier) =>
      decodeFirst<Proposal | KeyedProposal[]>(options.loadedDataConverter, carrier),
    ),
  );
  const prefix = idempotencyKey(item ?? "", "turn-");
  return results
    .flatMap((result) =>
      Array.isArray(result)
        ? result.filter(({ key }) => key.startsWith(prefix)).map(({ proposal }) => proposal)
        : [result],
    )
    .flatMap(({ excerpt }) => excerpt ?? []);
}
