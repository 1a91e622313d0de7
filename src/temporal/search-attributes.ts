import { setTimeout as sleep } from "node:timers/promises";
import type { Client, Connection } from "@temporalio/client";
import { SEARCH_ATTRIBUTES } from "../contract/names.ts";
import { UsageError } from "../support/errors.ts";
import { isInvalid } from "./errors.ts";

const NAMES = Object.values(SEARCH_ATTRIBUTES);
const KEYWORD = 2;
const RECHECK_MS = 60_000;
const ASK_MS = 3000;
/** Each part of a cluster reads the namespace's settings again this often, by default. */
const NAMESPACE_REFRESH_MS = 2000;
/** Older servers do so every ten seconds. */
const TAKING_HOLD_MS = 15_000;

/**
 * Tells whether runs may set mendloop's search attributes, registering them where that is allowed.
 * Setting one that the namespace lacks would hang the run. New ones take seconds to reach the whole
 * cluster, and only a `patient` caller waits for that; any other is told no in the meantime.
 */
export function searchability(
  clientOf: () => Client,
  { patient = false } = {},
): () => Promise<boolean> {
  let answer: Promise<boolean> | undefined;
  let recheckAt = Infinity;
  let warned = false;

  const registering = (client: Client) =>
    register(client).then(
      () => true,
      () => {
        recheckAt = Date.now() + RECHECK_MS;
        if (!warned) process.stderr.write(`mendloop: runs will work, but ${HOW_TO_ADD}\n`);
        warned = true;
        return false;
      },
    );

  const check = async () => {
    recheckAt = Infinity;
    const client = clientOf();
    if (await succeeds(promptly(client, requireAttributes))) return true;
    if (patient) return registering(client);
    void registering(client).then((found) => (answer = Promise.resolve(found)));
    return false;
  };

  return () => {
    // A later look happens in the background, so that no run waits for it.
    if (Date.now() > recheckAt) void check().then((found) => (answer = Promise.resolve(found)));
    return (answer ??= check().catch(() => false));
  };
}

const HOW_TO_ADD =
  "cannot be filtered until the namespace has these Keyword search " +
  `attributes: ${NAMES.join(", ")}. Add each with "temporal operator search-attribute create ` +
  "--name NAME --type Keyword\", or on Temporal Cloud in the namespace's settings.";

const succeeds = (work: Promise<unknown>) =>
  work.then(
    () => true,
    () => false,
  );

const promptly = <T>(client: Client, ask: (client: Client) => Promise<T>) =>
  client.withDeadline(Date.now() + ASK_MS, () => ask(client));

async function register(client: Client): Promise<void> {
  // Another worker may be adding them at the same moment.
  await promptly(client, addAttributes).catch(() => {});
  await awaitAttributes(client);
  // That was the frontend's answer. The part that takes a run's attributes keeps its own copy.
  await sleep(NAMESPACE_REFRESH_MS);
}

/** Resolves once a query can use them, which is seconds after they were added. */
export async function awaitAttributes(client: Client): Promise<void> {
  const giveUpAt = Date.now() + TAKING_HOLD_MS;
  for (;;) {
    try {
      return await promptly(client, requireAttributes);
    } catch (error) {
      if (!isInvalid(error)) throw error;
      if (Date.now() > giveUpAt || !(await promptly(client, areListed).catch(() => false)))
        throw new UsageError(`runs ${HOW_TO_ADD} A mendloop worker adds them where it may.`);
      await sleep(200);
    }
  }
}

/** The operator service reads past the cluster's caches. */
async function areListed({ connection, options: { namespace } }: Client): Promise<boolean> {
  const { operatorService } = connection as Connection;
  const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
  return NAMES.every((name) => name in customAttributes);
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
