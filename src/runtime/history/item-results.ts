import type { Client } from "@temporalio/client";
import type { ItemResult, RecordedResult } from "../../contract/batch.ts";
import { succeeded } from "../../contract/status.ts";
import { loadPayload } from "../../temporal/payload-store.ts";
import { localResults, type Recorded } from "../../temporal/records.ts";

export async function resultsIn(segment: Recorded): Promise<RecordedResult[]> {
  return (await localResults(segment, "mendloopRecord")).flatMap(({ results }) => results);
}

/** A result with the large value or reply that its segment only referred to. */
export async function wholeResult(
  client: Client,
  { stored, ...result }: RecordedResult,
): Promise<ItemResult> {
  if (!stored) return result;
  const { value, rejected } = await loadPayload(client, stored);
  return succeeded(result) ? { ...result, value } : { ...result, reply: rejected };
}
