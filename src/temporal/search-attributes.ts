import type { Client, Connection } from "@temporalio/client";
import { SEARCH_ATTRIBUTES } from "../contract/names.ts";

const NAMES = Object.values(SEARCH_ATTRIBUTES);
const KEYWORD = 2;
const RECHECK_MS = 60_000;
const ASK_MS = 3000;

/**
 * Tells whether runs may set mendloop's search attributes, registering them where that is allowed.
 * Setting one that the namespace lacks would hang the run.
 */
export function searchability(clientOf: () => Client): () => Promise<boolean> {
  let answer: Promise<boolean> | undefined;
  let recheckAt = Infinity;
  let warned = false;

  const check = async () => {
    recheckAt = Infinity;
    try {
      const client = clientOf();
      await client.withDeadline(Date.now() + ASK_MS, () => register(client));
      return true;
    } catch {
      // Treated as a refusal.
    }
    recheckAt = Date.now() + RECHECK_MS;
    if (!warned) process.stderr.write(HOW_TO_ADD);
    warned = true;
    return false;
  };

  return () => {
    // A later look happens in the background, so that no run waits for it.
    if (Date.now() > recheckAt) void check().then((found) => (answer = Promise.resolve(found)));
    return (answer ??= check());
  };
}

const HOW_TO_ADD =
  "mendloop: runs will work, but cannot be filtered until the namespace has these Keyword search " +
  `attributes: ${NAMES.join(", ")}. Add each with "temporal operator search-attribute create ` +
  "--name NAME --type Keyword\", or on Temporal Cloud in the namespace's settings.\n";

async function register(client: Client): Promise<void> {
  await requireAttributes(client).catch(async () => {
    // Another worker may be adding them at the same moment.
    await addAttributes(client).catch(() => {});
    await requireAttributes(client);
  });
}

/** Rejects unless they can be used. It asks by a query, as Temporal Cloud forbids the operator service. */
export async function requireAttributes(client: Client): Promise<void> {
  await client.workflow.count(NAMES.map((name) => `${name}="probe"`).join(" AND "));
}

/** Those that exist already are left as they are. */
export async function addAttributes({ connection, options: { namespace } }: Client): Promise<void> {
  const searchAttributes = Object.fromEntries(NAMES.map((name) => [name, KEYWORD]));
  await (connection as Connection).operatorService.addSearchAttributes({
    namespace,
    searchAttributes,
  });
}
