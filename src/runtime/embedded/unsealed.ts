// A database from release 0.1.0 holds payloads with no seal. They are listed once, and after that
// only those very payloads are read, each in its own workflow.
import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import type { Payload } from "@temporalio/common";
import pLimit from "p-limit";
import writeFileAtomic from "write-file-atomic";
import { withLock } from "../../support/lock.ts";
import { ignoreNotFound } from "../../temporal/errors.ts";
import { type Listed, listWithoutMemos, millisecondsOf } from "../../temporal/listing.ts";
import { type Execution, recordStart } from "./claims.ts";
import type { HomeKey } from "./key.ts";
import { flatten, type UnsealedRule } from "./seal.ts";

const LOCK_WAIT_MS = 3_600_000;
/** How long a server that was killed takes to list the workflows that it had only just started. */
const CATCH_UP_MS = 1000;
/** Longer than any workflow task of mendloop's may take. */
const LOST_TASK_MS = 15_000;
const TASK_STARTED = 2;

const listFile = (home: string) => join(home, "unsealed");

const digestOf = (payload: Payload, workflowId: string) =>
  hash("sha256", JSON.stringify(workflowId) + hash("sha256", flatten(payload))).slice(0, 32);

export function listedAsUnsealed(home: string): UnsealedRule {
  let listed: Set<string> | undefined;
  return (payload, workflowId) => {
    if (workflowId === undefined || !existsSync(listFile(home))) return false;
    listed ??= new Set(readFileSync(listFile(home), "utf8").split("\n"));
    return listed.has(digestOf(payload, workflowId));
  };
}

/** Does nothing once the list exists, or where the database has always been sealed. */
export async function listUnsealed(
  client: Client,
  home: string,
  { sealedSince }: HomeKey,
): Promise<void> {
  if (sealedSince === undefined || existsSync(listFile(home))) return;
  await withLock(listFile(home), LOCK_WAIT_MS, async () => {
    if (existsSync(listFile(home))) return;
    await sleep(CATCH_UP_MS);
    const older = (await listWithoutMemos(client)).filter(
      ({ startedAt }) => startedAt < sealedSince,
    );
    const digestsOf = async ({ workflowId, runId, closedAt }: Listed) => {
      const execution = { workflowId, runId };
      recordStart(home, execution);
      if (!closedAt) await awaitBufferedEvents(client, execution);
      return digestsIn(client, execution, sealedSince);
    };
    const limit = pLimit(8);
    const digests = await Promise.all(
      older.map((workflow) => limit(digestsOf, workflow).catch(ignoreNotFound)),
    );
    await writeFileAtomic(listFile(home), digests.flat().join("\n"), { mode: 0o600 });
  });
}

/** What arrived during a workflow task that was lost joins the history when that task times out. */
async function awaitBufferedEvents({ workflowService, options }: Client, execution: Execution) {
  const giveUpAt = Date.now() + LOST_TASK_MS;
  while (Date.now() < giveUpAt) {
    const { pendingWorkflowTask } = await workflowService.describeWorkflowExecution({
      namespace: options.namespace,
      execution,
    });
    if (Number(pendingWorkflowTask?.state) !== TASK_STARTED) return;
    await sleep(200);
  }
}

async function digestsIn(client: Client, { workflowId, runId }: Execution, before: number) {
  const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
  const payloads = payloadsIn(
    events?.filter(({ eventTime }) => millisecondsOf(eventTime!) < before),
  );
  return [...new Set(payloads.map((payload) => digestOf(payload, workflowId)))];
}

function payloadsIn(value: unknown): Payload[] {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return [];
  if ((value as Payload).metadata?.encoding instanceof Uint8Array) return [value as Payload];
  return Object.values(value).flatMap(payloadsIn);
}
