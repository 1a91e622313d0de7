import { defineSignal, setHandler } from "@temporalio/workflow";
import type { Grant, SegmentRequest } from "../../contract/batch.ts";
import type { KeyedResult } from "../../contract/calls.ts";
import { GRANT_SIGNAL, PROPOSALS_SIGNAL } from "../../contract/names.ts";
import { awaitDriver } from "./format-1.ts";
import { Segment } from "./segment.ts";

/** One segment of a batch: many loops in one workflow. Its results are in its history. */
export async function repairBatch(request: SegmentRequest): Promise<void> {
  const segment = new Segment(request);
  setHandler(defineSignal<[Grant]>(GRANT_SIGNAL), (grant) => {
    segment.grant = grant;
  });
  setHandler(defineSignal<[KeyedResult[]]>(PROPOSALS_SIGNAL), (results) => {
    segment.outbox.deliver(results);
  });

  // This ends in a rejection if the workflow is cancelled, which the results then say.
  segment.outbox.pump(() => segment.traits).catch(() => {});
  await segment.run();
  if (!request.format) await awaitDriver(() => segment.grant);
}
