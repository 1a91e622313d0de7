// A large input is stored once, before its run starts, and the request names it.
import { hash } from "node:crypto";
import type { Client } from "@temporalio/client";
import type { RunRequest, SentRequest } from "../contract/request.ts";
import { INLINE_BYTES } from "../contract/stored.ts";
import { canonical, jsonBytes } from "../support/json.ts";
import { loadPayload, SHORTEST_RETENTION_MS, storePayload } from "./payload-store.ts";

type InputFields = Pick<SentRequest, "input" | "storedInput">;

export const isLargeInput = (input: unknown) => jsonBytes(input) > INLINE_BYTES;

/**
 * Gives a request or a batch's item with `storedInput` in place of an input that is large.
 * `owner` is the id of the run or batch, with which the input is pruned.
 */
export async function storeLargeInput<Holder extends InputFields>(
  client: Client,
  holder: Holder,
  owner: string,
): Promise<Holder & InputFields> {
  const { input } = holder;
  if (!isLargeInput(input)) return holder;
  const keptUntil = Date.now() + (await retentionOf(client));
  const stored = await storePayload(client, { input }, { owner });
  const storedInput = { ...stored, keptUntil, digest: inputDigestOf({ input }) };
  return { ...holder, input: undefined, storedInput };
}

/** The request as its caller wrote it. */
export async function withWholeInput(
  client: Client,
  { storedInput, ...request }: SentRequest,
): Promise<RunRequest> {
  if (!storedInput) return request;
  return { ...request, input: (await loadPayload(client, storedInput)).input };
}

/** Equal for equal inputs, stored or not. */
export function inputDigestOf({ input = null, storedInput }: InputFields): string {
  return storedInput?.digest ?? hash("sha256", canonical(input), "base64url");
}

const retentions = new WeakMap<Client, number>();

/** How long the namespace keeps a closed workflow, in milliseconds. */
async function retentionOf(client: Client): Promise<number> {
  if (!retentions.has(client)) {
    const { namespace } = client.options;
    const found = await client.workflowService.describeNamespace({ namespace }).catch(() => {});
    const seconds = Number(found?.config?.workflowExecutionRetentionTtl?.seconds);
    if (seconds > 0) retentions.set(client, seconds * 1000);
  }
  return retentions.get(client) ?? SHORTEST_RETENTION_MS;
}
