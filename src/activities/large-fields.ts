// Swaps large fields for references on their way into a history, and back on their way out.
import type { Client } from "@temporalio/client";
import type { Call, PrepareCall, Prepared, Proposal, ProposeCall } from "../contract/calls.ts";
import type { Fault } from "../contract/faults.ts";
import type { Pinned } from "../contract/pinned.ts";
import { EXCERPT_CHARS, MAX_QUOTED_BYTES } from "../contract/sizes.ts";
import { INLINE_BYTES } from "../contract/stored.ts";
import { defined, jsonBytes } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { loadPayload, storePayload } from "../temporal/payload-store.ts";

export async function withStoredFields<C extends Call & Pick<ProposeCall, "rejection">>(
  client: Client,
  call: C,
): Promise<C> {
  const whole = { ...call };
  if (call.stored) {
    const { input, messages, value } = await loadPayload(client, call.stored);
    Object.assign(whole, defined({ input, messages, job: value }));
  }
  if (call.rejection?.stored) {
    const { rejected } = await loadPayload(client, call.rejection.stored);
    whole.rejection = { ...call.rejection, reply: rejected! };
  }
  return whole;
}

/** An outline is recorded once and never repeated, so it may be larger than other fields. */
export async function storeLargeOutline(client: Client, pinned: Pinned): Promise<Pinned> {
  const { outline, ...task } = pinned.task!;
  if (jsonBytes(outline) <= MAX_QUOTED_BYTES) return pinned;
  const neededUntil = Date.now() + pinned.limits.deadline;
  const stored = await storePayload(client, { outline }, { neededUntil });
  return { ...pinned, task: { ...task, stored } };
}

export async function storeLargePrompt(
  client: Client,
  call: PrepareCall,
  prepared: Prepared | Fault,
): Promise<Prepared | Fault> {
  if (prepared.kind === "fault") return prepared;
  const { inlineBytes = INLINE_BYTES, expiresAt, stored: storedInput } = call;
  const { messages, ...rest } = prepared;
  // A stored input that the server would forget before the deadline is stored again.
  const base = storedInput && storedInput.keptUntil! >= expiresAt ? storedInput : undefined;
  if (base === storedInput && jsonBytes([call.input, messages]) <= inlineBytes) return prepared;
  const { input } = await withStoredFields(client, call);
  const stored = await storePayload(client, { input, messages }, { neededUntil: expiresAt, base });
  return { ...rest, stored };
}

export async function storeLargeReply(
  client: Client,
  call: ProposeCall,
  proposal: Proposal,
): Promise<Proposal> {
  const large = <T>(field: T) =>
    jsonBytes(field) > (call.inlineBytes ?? INLINE_BYTES) ? field : undefined;
  const verdict = "verdict" in proposal ? proposal.verdict : undefined;
  if (proposal.stored ?? (verdict && "stored" in verdict)) return proposal;
  // Outside a batch, the answer becomes the workflow's result, which any client must be able to read.
  const mayStoreValue = call.inlineBytes !== undefined || proposal.kind === "job";
  const fields = defined({
    reply: large(proposal.reply),
    rejected: verdict?.kind === "invalid" ? large(verdict.reply) : undefined,
    value: verdict?.kind === "valid" && mayStoreValue ? large(verdict.value) : undefined,
  });
  if (Object.keys(fields).length === 0) return proposal;

  const stored = await storePayload(client, fields, { neededUntil: call.expiresAt });
  const { reply, rejected, value } = fields;
  const standIn = (field: unknown) => ({
    ...verdict,
    stored: { ...stored, bytes: jsonBytes(field) },
  });
  return {
    ...proposal,
    ...(reply && { reply: undefined, stored }),
    ...(rejected && { verdict: { ...standIn(rejected), reply: "" } }),
    ...(value && { verdict: { ...standIn(value), value: quote(value, EXCERPT_CHARS) } }),
  } as Proposal;
}
