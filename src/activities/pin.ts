import type { Client } from "@temporalio/client";
import { type Fault, fault } from "../contract/faults.ts";
import type { Pinned } from "../contract/pinned.ts";
import { type SentRequest, storedInputSchema } from "../contract/request.ts";
import { tooLargeToSend } from "../contract/stored.ts";
import { PayloadGone } from "../temporal/payload-store.ts";
import { withWholeInput } from "../temporal/stored-input.ts";
import { pinTask } from "../turn/pin.ts";
import type { Registry } from "../turn/registry.ts";
import { storeLargeOutline } from "./large-fields.ts";

/** Any Temporal client can start a run, so `request` may be anything at all. */
export async function pinRequest(
  client: Client,
  registry: Registry,
  request: SentRequest,
): Promise<Pinned | Fault> {
  const problem = tooLargeToSend(request) ?? badStoredInput(request);
  if (problem) return fault("bad_task", problem);
  try {
    const whole = request?.storedInput ? await withWholeInput(client, request) : request;
    const pinned = await pinTask(registry, whole);
    return pinned.kind === "fault" ? pinned : await storeLargeOutline(client, pinned);
  } catch (error) {
    if (error instanceof PayloadGone) return fault("bad_task", error.message);
    throw error;
  }
}

function badStoredInput(request: SentRequest): string | undefined {
  if (storedInputSchema.optional().safeParse(request?.storedInput).success) return undefined;
  return "request: storedInput is set only by mendloop's client; give the data as input";
}
