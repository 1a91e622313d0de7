// Finds what an earlier driver of the same batch left on the server.
import type { Client } from "@temporalio/client";
import type { SegmentItem, SegmentRequest } from "../contract/batch.ts";
import { BATCH_WORKFLOW } from "../contract/names.ts";
import type { Venue } from "../runtime/start-run.ts";
import { UsageError } from "../support/errors.ts";
import { canonical } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { isNotFound } from "../temporal/errors.ts";
import { startOf } from "../temporal/payloads.ts";
import { SegmentHandle, segmentId } from "./segment-handle.ts";

export interface Resumed {
  count: number;
  /** The segments that still hold an item the caller lacks, or are still open. */
  segments: SegmentHandle[];
  /** Those items by key, each with the last segment that was given it. */
  held: Map<string, { item: SegmentItem; segment: SegmentHandle }>;
}

export async function findSegments(
  { client, own }: Venue,
  batch: string,
  options: Pick<SegmentRequest, "limits" | "dispatch"> & { kept?: { items: ReadonlySet<string> } },
): Promise<Resumed> {
  const open: boolean[] = [];
  for (let status; (status = await statusOf(client, segmentId(batch, open.length + 1)));)
    open.push(status === "RUNNING");

  const resumed: Resumed = { count: open.length, segments: [], held: new Map() };
  for (let number = open.length; number > 0; number -= 1) {
    const id = segmentId(batch, number);
    const { type, taskQueue, input } = await startOf<SegmentRequest>(client, id);
    if (type !== BATCH_WORKFLOW)
      throw new UsageError(`the id "${id}" belongs to another workflow; use a new batch id`);
    own?.checkSameTasks(taskQueue, batch);
    if (termsOf(input) !== termsOf(options))
      throw different(batch, "its limits or its dispatch differ");
    const lacking = input.items.filter(
      ({ item }) => !options.kept?.items.has(String(item)) && !resumed.held.has(String(item)),
    );
    if (lacking.length === 0 && !open[number - 1]) continue;

    const segment = new SegmentHandle(client, id, taskQueue, input);
    await segment.checkStatus();
    // Its old grant is unknown and may be too large, so it hands back what it has not begun.
    await segment.allow({ phase: "drain" });
    await own?.adopt(taskQueue);
    resumed.segments.unshift(segment);
    for (const item of lacking) resumed.held.set(String(item.item), { item, segment });
  }
  return resumed;
}

/** A batch's token limit may change from one go to the next. */
const termsOf = ({ limits, dispatch = false }: Pick<SegmentRequest, "limits" | "dispatch">) =>
  canonical({ ...limits, maxTokens: undefined, dispatch });

const different = (batch: string, why: string) =>
  new UsageError(`the id "${batch}" already belongs to a different batch: ${why}; use a new id`);

async function statusOf(client: Client, id: string): Promise<string | undefined> {
  try {
    return (await client.workflow.getHandle(id).describe()).status.name;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/**
 * Reads the source as far as the last item that the server holds, and checks that each is unchanged.
 * Returns the items it passed that still have to run.
 */
export async function matchSource(
  items: AsyncIterator<SegmentItem>,
  { held }: Resumed,
  batch: string,
): Promise<SegmentItem[]> {
  const passed: SegmentItem[] = [];
  for (let unmatched = held.size; unmatched > 0;) {
    const next = await items.next();
    if (next.done) throw different(batch, "it has items that this one lacks");
    const earlier = held.get(String(next.value.item));
    if (!earlier) passed.push(next.value);
    else if (canonical(earlier.item) === canonical(next.value)) unmatched -= 1;
    else throw different(batch, `its item ${quote(next.value.item)} is not the same`);
  }
  return passed;
}
