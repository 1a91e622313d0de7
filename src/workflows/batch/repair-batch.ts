import { condition, defineQuery, defineSignal, setHandler } from "@temporalio/workflow";
import type { Grant, Page, PageRequest, SegmentRequest } from "../../contract/batch.ts";
import type { KeyedProposal } from "../../contract/calls.ts";
import { GRANT_SIGNAL, PAGE_QUERY, PROPOSALS_SIGNAL } from "../../contract/names.ts";
import { Segment } from "./segment.ts";

/** Results can be read from a closed workflow too, but only by replaying it. */
const AWAIT_DRIVER = "1h";

/**
 * One segment of a batch: many loops in one workflow. Its driver reads the results with the `page`
 * query, as they may outgrow a payload.
 */
export async function repairBatch(request: SegmentRequest): Promise<void> {
  const segment = new Segment(request);
  setHandler(defineQuery<Page, [PageRequest]>(PAGE_QUERY), (asked) => segment.page(asked));
  setHandler(defineSignal<[Grant]>(GRANT_SIGNAL), (grant) => {
    segment.grant = grant;
  });
  setHandler(defineSignal<[KeyedProposal[]]>(PROPOSALS_SIGNAL), (results) => {
    segment.outbox.deliver(results);
  });

  // Both waits end in a rejection if the workflow is cancelled, which the results then say.
  segment.outbox.pump(() => segment.traits).catch(() => {});
  await segment.run();
  await condition(() => segment.grant.phase === "close", AWAIT_DRIVER).catch(() => {});
}
