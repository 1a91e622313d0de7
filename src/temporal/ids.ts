// Temporal takes an id of 1,000 bytes, but its schemas for Postgres and MySQL have room for less.
// Such a server retries the write for ten seconds, and then gives the database's own error.
import type { Client, WorkflowClientInterceptor } from "@temporalio/client";
import { UsageError } from "../support/errors.ts";

const SQL_ID_CHARACTERS = 255;
const NARROW_STORE = /postgres|mysql/;

/** The most that a batch adds to its id to name a workflow. A retry's id has part of that already. */
export function suffixLengthFor(batch: string): number {
  return (/\.retry\d+$/.test(batch) ? ".999999" : ".retry999.999999").length;
}

/** `suffixLength` is the most that will be added to the id. */
export async function requireStorableId(client: Client, id: string, suffixLength = 0) {
  const room = SQL_ID_CHARACTERS - suffixLength;
  const characters = Array.from(id).length;
  if (characters <= room) return;
  // A server that will not say, such as Temporal Cloud, is left to judge the id itself.
  const cluster = await client.workflowService.getClusterInfo({}).catch(() => undefined);
  const store = NARROW_STORE.exec(`${cluster?.persistenceStore} ${cluster?.visibilityStore}`)?.[0];
  if (!store) return;
  throw new UsageError(
    `id: use at most ${room} characters, not ${characters}, as this Temporal server is on ${store}`,
  );
}

export function checkingIds(clientOf: () => Client): WorkflowClientInterceptor {
  return {
    async startWithDetails(input, next) {
      await requireStorableId(clientOf(), input.options.workflowId);
      return next(input);
    },
  };
}
