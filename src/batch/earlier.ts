// What earlier drivers of the same batch left on the server.
import type { Client } from "@temporalio/client";
import type { ItemResult, SegmentItem, SegmentRequest } from "../contract/batch.ts";
import { BATCH_WORKFLOW, GRANT_SIGNAL } from "../contract/names.ts";
import type { Destination } from "../runtime/destination.ts";
import { digestOf } from "../support/digest.ts";
import { UsageError } from "../support/errors.ts";
import { canonical } from "../support/json.ts";
import { plural, quote } from "../support/text.ts";
import { comparePrompt } from "../task/prompt-digest.ts";
import { ignoreNotFound, throughOutages } from "../temporal/errors.ts";
import { requireStorableId, suffixLengthFor } from "../temporal/ids.ts";
import { startOf } from "../temporal/payloads.ts";
import { inputDigestOf, withWholeInput } from "../temporal/stored-input.ts";
import type { BatchOptions } from "./options.ts";
import { Readers } from "./readers.ts";
import { SegmentHandle, segmentId } from "./segment-handle.ts";

export class EarlierSegments {
  /** The number of the last segment that was begun. */
  last: number;
  /** How many of those that the caller has not read are no longer on this server. */
  lost = 0;
  /** The items that these segments were given and have no result for. `results` fills it. */
  readonly unanswered = new Map<string, SegmentItem>();
  /** Newest first. */
  readonly ids: string[] = [];
  private readonly held = new Map<string, string>();
  private readonly destination: Destination;
  private readonly batch: string;
  private readonly options: BatchOptions;

  private constructor(destination: Destination, batch: string, options: BatchOptions) {
    this.destination = destination;
    this.batch = batch;
    this.options = options;
    this.last = options.kept?.segments.begun ?? 0;
  }

  static async find(
    destination: Destination,
    batch: string,
    options: BatchOptions,
  ): Promise<EarlierSegments> {
    const { client } = destination;
    await requireStorableId(client, batch, suffixLengthFor(batch));
    const earlier = new EarlierSegments(destination, batch, options);
    if (options.id === undefined) return earlier;
    earlier.last ||= await lastListed(client, batch);
    for (let number = (options.kept?.segments.read ?? 0) + 1; ; number += 1) {
      const found = await earlier.take(segmentId(batch, number));
      if (found) earlier.last = Math.max(earlier.last, number);
      else if (number > earlier.last) return earlier;
      else earlier.lost += 1;
    }
  }

  /** Checks that a segment is this batch's, and notes its items. False if there is no such workflow. */
  private async take(id: string): Promise<boolean> {
    const { client, own } = this.destination;
    const start = await startOf<SegmentRequest>(client, id).catch(ignoreNotFound);
    if (!start) return false;
    if (start.type !== BATCH_WORKFLOW)
      throw new UsageError(`the id "${id}" belongs to another workflow; use a new batch id`);
    own?.checkSameTasks(start.taskQueue, this.batch);
    if (termsOf(start.input) !== termsOf(this.options))
      throw this.different("its limits or its dispatch differ");
    for (const item of start.input.items) this.held.set(String(item.item), identityOf(item));
    this.ids.unshift(id);
    return true;
  }

  /**
   * Reads the source as far as the last item that the server holds, and checks that each is unchanged.
   * `onNew` is given the items that it passes on the way.
   */
  async match(
    items: AsyncIterator<SegmentItem>,
    onNew?: (item: SegmentItem) => Promise<unknown>,
  ): Promise<void> {
    for (let unmatched = this.held.size; unmatched > 0;) {
      const next = await items.next();
      if (next.done) throw this.different("it has items that this one lacks");
      const digest = this.held.get(String(next.value.item));
      if (digest === undefined) await onNew?.(next.value);
      else if (digest === identityOf(next.value)) unmatched -= 1;
      else throw this.different(`its item ${quote(next.value.item)} is not the same`);
    }
  }

  requireAll(): void {
    if (this.lost === 0) return;
    throw new UsageError(
      `${this.destination.serverName} no longer has ${plural(this.lost, "segment")} of the batch "${this.batch}", so going on could send jobs twice`,
    );
  }

  /** One result for each id. It throws at one whose prompt the task no longer gives. */
  async *latestResults(): AsyncGenerator<ItemResult> {
    const { client, own } = this.destination;
    let steady = true;
    for await (const { result, item } of this.results()) {
      if (!this.isLatest(item)) continue;
      const task = own?.tasks.find(({ name }) => name === item.task);
      if (steady && task && result.promptDigest) {
        const { input } = await withWholeInput(client, item);
        const prompt = await comparePrompt(task, input, result.promptDigest);
        if (prompt === "changed")
          throw this.different(`the prompt of its item ${quote(item.item)} has changed`);
        steady = prompt === "same";
      }
      yield result;
    }
  }

  /** Whether an item is the last that the batch was given under its id. */
  private isLatest(item: SegmentItem): boolean {
    return this.held.get(String(item.item)) === identityOf(item);
  }

  /**
   * Ends the segments that are still open, and gives each item's newest result, newest first. An id
   * comes more than once if it has stood for several inputs.
   */
  async *results(
    skipped = this.options.kept?.items,
  ): AsyncGenerator<{ result: ItemResult; item: SegmentItem }> {
    const { client } = this.destination;
    const answered = new Set<string>();
    for (const id of this.ids) await this.close(id);
    for (const id of this.ids) {
      const { taskQueue, input } = await startOf<SegmentRequest>(client, id);
      const items = input.items.filter(
        (item) => !skipped?.has(String(item.item)) && !answered.has(identityOf(item)),
      );
      const segment = new SegmentHandle(client, id, taskQueue, { ...input, items });
      const byId = new Map(segment.unanswered);
      const readers = new Readers();
      try {
        while (!readers.doneWith(segment)) {
          this.destination.closed.throwIfAborted();
          for await (const result of readers.next([segment])) {
            const item = byId.get(String(result.item))!;
            answered.add(identityOf(item));
            this.unanswered.delete(identityOf(item));
            yield { result, item };
          }
        }
      } finally {
        readers.stop();
      }
      for (const item of segment.unanswered.values())
        if (this.isLatest(item)) this.unanswered.set(identityOf(item), item);
    }
  }

  /** Its old grant is unknown and may be too large, so it only finishes the items in flight. */
  private async close(id: string): Promise<void> {
    const handle = this.destination.client.workflow.getHandle(id);
    const { status, taskQueue } = await handle.describe();
    if (status.name !== "RUNNING") return;
    await throughOutages(() => handle.signal(GRANT_SIGNAL, { slots: 0, phase: "close" })).catch(
      ignoreNotFound,
    );
    await this.destination.own?.adopt(taskQueue);
  }

  private different(why: string): UsageError {
    return new UsageError(
      `the id "${this.batch}" already belongs to a different batch: ${why}; use a new id`,
    );
  }
}

/** The same whether or not its input is stored. */
function identityOf({ input, storedInput, inputDigest: _inputDigest, ...rest }: SegmentItem) {
  return digestOf(canonical({ ...rest, input: inputDigestOf({ input, storedInput }) }));
}

/** A batch's limits on tokens and cost may change from one go to the next. */
const termsOf = ({ limits, dispatch = false }: Pick<SegmentRequest, "limits" | "dispatch">) =>
  canonical({ ...limits, maxTokens: undefined, maxCost: undefined, dispatch });

/** The oldest segments are the first to pass retention, so counting up from 1 could miss the rest. */
async function lastListed(client: Client, batch: string): Promise<number> {
  const query = `WorkflowType="${BATCH_WORKFLOW}" AND WorkflowId STARTS_WITH ${JSON.stringify(`${batch}.`)}`;
  const { executions } = await client.workflowService
    .listWorkflowExecutions({ namespace: client.options.namespace, query, pageSize: 100 })
    .catch(() => ({ executions: [] }));
  const ids = executions
    .map(({ execution }) => execution!.workflowId!)
    .filter((id) => id.startsWith(`${batch}.`));
  return Math.max(
    0,
    ...ids.map((id) => Number(/^\d+$/.exec(id.slice(batch.length + 1))?.[0] ?? 0)),
  );
}
