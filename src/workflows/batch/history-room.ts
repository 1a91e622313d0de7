// Sharing out one history. The server ends it at 50 MB or 51,200 events, and refuses a workflow task
// whose commands pass 4 MB. Items are admitted into the first part, and the rest is for those in flight.
import { workflowInfo } from "@temporalio/workflow";
import type { Limits } from "../../contract/limits.ts";
import { EXCERPT_CHARS, MAX_BYTES } from "../../contract/sizes.ts";
import { INLINE_BYTES } from "../../contract/stored.ts";

const ADMITTING = { bytes: 8 * MAX_BYTES, events: 8000 };
/** A call takes up to ten events. */
const IN_FLIGHT = { bytes: 32 * MAX_BYTES, calls: 2500 };
const BYTES_PER_WORKFLOW_TASK = 1.5 * MAX_BYTES;
/** A call holds a prompt and a rejected reply, and its result a reply and a value. */
const FIELDS_PER_CALL = 4;

export function historyIsFull(): boolean {
  const { historySize, historyLength } = workflowInfo();
  return historySize > ADMITTING.bytes || historyLength > ADMITTING.events;
}

/** The most items that may be in flight, if each makes every call that its limits allow. */
export function capacityUnder(limits: Limits): number {
  return Math.floor(IN_FLIGHT.calls / mostCalls(limits));
}

/** The size past which a field is stored elsewhere, with this many items in flight. */
export function inlineBytesUnder(limits: Limits, items: number): number {
  const share = Math.min(
    BYTES_PER_WORKFLOW_TASK,
    IN_FLIGHT.bytes / FIELDS_PER_CALL / mostCalls(limits),
  );
  return Math.max(Math.floor(Math.min(share / items, INLINE_BYTES)), EXCERPT_CHARS);
}

/** An action or a job earns another turn, and a job may be submitted and then released. */
function mostCalls({
  maxAttempts,
  maxTransportRetries,
  maxEvidenceActions,
  maxDispatches,
}: Limits): number {
  return 1 + maxAttempts + maxTransportRetries + 2 * maxEvidenceActions + 3 * maxDispatches;
}
