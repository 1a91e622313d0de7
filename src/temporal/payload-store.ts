// Keeps large fields out of the history that uses them, which may have only 50 MB. Each is the input
// of a workflow of its own that never runs. So it needs no disk that workers share, lasts as long as
// histories do, and passes through the user's codecs and external storage like any other payload.
import { hash, randomUUID } from "node:crypto";
import type { Client } from "@temporalio/client";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Proposal } from "../contract/calls.ts";
import type { Message } from "../contract/messages.ts";
import { PAYLOAD_WORKFLOW } from "../contract/names.ts";
import type { Outline } from "../contract/pinned.ts";
import { MAX_BYTES } from "../contract/sizes.ts";
import type { Stored } from "../contract/stored.ts";
import type { Json } from "../support/json.ts";
import { isAlreadyStarted, isNotFound, throughOutages } from "./errors.ts";
import { fromPieces, type Piece, toPieces } from "./overlap.ts";
import { startOf } from "./payloads.ts";

export interface StoredFields {
  outline?: Outline;
  input?: unknown;
  messages?: Message[];
  reply?: Proposal["reply"];
  /** The reply as a repair quotes it. */
  rejected?: string;
  value?: Json;
}

/** Its workflow has passed retention, or been deleted. */
export class PayloadGone extends Error {}

interface StoreOptions {
  /** The deadline of the run that will read it, in milliseconds since the epoch. */
  neededUntil?: number;
  /** A payload that lasts as long, and whose text this one may repeat. */
  base?: Stored;
  /** The id of the run or batch that it is for, if that has yet to start. */
  owner?: string;
}

/** No namespace forgets a closed workflow sooner than this. */
export const SHORTEST_RETENTION_MS = 3_600_000;
const PARTS_AT_ONCE = 4;

const recent = new LRUCache<string, Buffer>({
  maxSize: 64 * MAX_BYTES,
  sizeCalculation: (bytes) => bytes.length,
});

function forEachPart<T>(
  { id, parts }: Stored,
  work: (workflowId: string, index: number) => Promise<T>,
): Promise<T[]> {
  const limit = pLimit(PARTS_AT_ONCE);
  return Promise.all(
    Array.from({ length: parts }, (_, index) =>
      limit(work, `mendloop-payload-${id}.${index + 1}`, index),
    ),
  );
}

/** How the id of a payload names its owner. */
export const ownerTag = (owner: string) => hash("sha256", owner).slice(0, 16);

export const ownerTagIn = (workflowId: string) =>
  /^mendloop-payload-([\da-f]{16})-/.exec(workflowId)?.[1];

export async function storePayload(
  client: Client,
  fields: StoredFields,
  { neededUntil, base, owner }: StoreOptions,
): Promise<Stored> {
  const text = JSON.stringify(fields);
  const bytes = Buffer.from(
    base ? JSON.stringify(toPieces(text, await loadText(client, base))) : text,
  );
  const stored = {
    id: owner === undefined ? randomUUID() : `${ownerTag(owner)}-${randomUUID()}`,
    parts: Math.ceil(bytes.length / MAX_BYTES),
    bytes: Buffer.byteLength(text),
    ...(base && { base }),
  };
  await forEachPart(stored, (workflowId, index) => {
    const part = bytes.subarray(index * MAX_BYTES, (index + 1) * MAX_BYTES);
    return storePart(client, workflowId, part, neededUntil);
  });
  recent.set(stored.id, bytes);
  return stored;
}

async function storePart(client: Client, workflowId: string, part: Buffer, neededUntil?: number) {
  const neededMs = Math.max((neededUntil ?? 0) - Date.now(), 1000);
  const start = () =>
    client.workflow.start(PAYLOAD_WORKFLOW, {
      workflowId,
      args: [part],
      taskQueue: PAYLOAD_WORKFLOW,
      workflowIdReusePolicy: "REJECT_DUPLICATE",
      // Retention counts from a workflow's close, so for a long run it stays open and then times out.
      startDelay: neededMs,
      workflowExecutionTimeout: "1s",
    });
  await throughOutages(start, neededUntil).catch((error: unknown) => {
    if (!isAlreadyStarted(error)) throw error;
  });
  if (neededMs < SHORTEST_RETENTION_MS) {
    const handle = client.workflow.getHandle(workflowId);
    await handle.terminate("It only holds a large payload for a mendloop run.").catch(() => {});
  }
}

export async function loadPayload(client: Client, stored: Stored): Promise<StoredFields> {
  return JSON.parse(await loadText(client, stored)) as StoredFields;
}

async function loadText(client: Client, stored: Stored): Promise<string> {
  const bytes = recent.get(stored.id) ?? (await readParts(client, stored));
  recent.set(stored.id, bytes);
  if (!stored.base) return bytes.toString();
  return fromPieces(JSON.parse(bytes.toString()) as Piece[], await loadText(client, stored.base));
}

async function readParts(client: Client, stored: Stored): Promise<Buffer> {
  const parts = await forEachPart(stored, (id) =>
    throughOutages(() => startOf<Uint8Array>(client, id)).catch((error: unknown) => {
      throw isNotFound(error)
        ? new PayloadGone(`The server no longer has ${id}, which held a large input or reply.`)
        : error;
    }),
  );
  return Buffer.concat(parts.map(({ input }) => input));
}
