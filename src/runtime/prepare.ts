// Making the embedded server's namespace fit for runs.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import { SEARCH_ATTRIBUTES } from "../contract/names.ts";
import { ignoreNotFound } from "../temporal/errors.ts";
import { startOf } from "../temporal/payloads.ts";
import { addAttributes, requireAttributes } from "../temporal/search-attributes.ts";
import { NAMESPACE_REFRESH_MS } from "./embedded/process.ts";

const DAY_SECONDS = 86_400;

/** Safe to repeat. It rejects while another command's changes are still taking hold. */
export async function prepareEmbedded(client: Client): Promise<void> {
  await Promise.all([loadStore(client), configureNamespace(client)]);
  await requireAttributes(client);
}

/** The first look at any history loads the server's store, which a run should not have to wait for. */
async function loadStore(client: Client): Promise<void> {
  await startOf(client, "mendloop-warm-up").catch(ignoreNotFound);
}

async function configureNamespace(client: Client): Promise<void> {
  const { namespace } = client.options;
  const { config } = await client.workflowService.describeNamespace({ namespace });
  const known = Object.values(config?.customSearchAttributeAliases ?? {});
  const unsearchable = Object.values(SEARCH_ATTRIBUTES).some((name) => !known.includes(name));
  // A dev server deletes histories after a day, and their ids could then run again.
  const forgetful = Number(config?.workflowExecutionRetentionTtl?.seconds) === DAY_SECONDS;
  if (unsearchable) await addAttributes(client);
  if (forgetful) {
    const aYear = { workflowExecutionRetentionTtl: { seconds: (365 * DAY_SECONDS) as never } };
    await client.workflowService.updateNamespace({ namespace, config: aYear });
  }
  // The server's parts work from cached copies of these settings.
  if (unsearchable || forgetful) await sleep(NAMESPACE_REFRESH_MS * 1.25);
}
