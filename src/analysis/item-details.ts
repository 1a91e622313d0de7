// Each item with its input and what became of it, for the views that list items.
import type { ItemId, ItemResult } from "../contract/batch.ts";
import type { Step } from "../contract/outcome.ts";
import { succeeded } from "../contract/status.ts";
import { lastModelOf } from "./endings.ts";
import type { Mark, Rows } from "./marks.ts";

export interface ResultDetails extends Pick<ItemResult, "operation" | "attempts"> {
  value?: unknown;
  reason?: string;
  model?: string;
  /** What broke, and what to do now. */
  message?: string;
  nextAction?: string;
  lastReply?: string;
  steps: Pick<Step, "attempt" | "kind" | "result" | "model" | "errors">[];
}

export interface ItemDetails extends Mark {
  item: ItemId;
  input?: unknown;
  /** Absent if it has not run. */
  result?: ResultDetails;
}

export function detailsOf(result: ItemResult): ResultDetails {
  const { operation, attempts } = result;
  const steps = result.steps.map(({ attempt, kind, result: ending, model, errors }) => ({
    attempt,
    kind,
    result: ending,
    model,
    errors,
  }));
  const common = { operation, attempts, model: lastModelOf(result), steps };
  if (succeeded(result)) return { ...common, value: result.value };
  const { reason, nextAction, lastReply } = result;
  const message = result.status === "failed" ? result.message : undefined;
  return { ...common, reason, message, nextAction, lastReply };
}

/** In the order of the rows, which are streamed, or else of the results. */
export async function* itemDetails(
  marks: Mark[],
  results: Map<string, ResultDetails>,
  rows: Rows = [],
): AsyncGenerator<ItemDetails> {
  const left = new Map(
    marks.flatMap((mark) => (mark.item === undefined ? [] : [[String(mark.item), mark]])),
  );
  const take = (id: string, input?: unknown) => {
    const mark = left.get(id)!;
    left.delete(id);
    return { input, result: results.get(id), ...mark } as ItemDetails;
  };
  for await (const { id, input } of rows) if (left.has(String(id))) yield take(String(id), input);
  for (const id of left.keys()) yield take(id);
}

/** A batch as the views that list its items need it. */
export interface Listing {
  name: string;
  items(): AsyncIterable<ItemDetails>;
}
