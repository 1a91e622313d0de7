// Keeps large fields out of the history that uses them, which may have only 50 MB. Each is the input
// of a workflow of its own that never runs. So it needs no disk that workers share, lasts as long as
// histories do, and passes through the user's codecs and external storage like any other payload.
import { randomUUID } from "node:crypto";
import type { Client } from "@temporalio/client";
import { LRUCache } from "lru-cache";
import type { Proposal } from "../contract/calls.ts";
import type { Message } from "../contract/messages.ts";
import { PAYLOAD_WORKFLOW } from "../contract/names.ts";
import type { Outline } from "../contract/pinned.ts";
import { MAX_BYTES } from "../contract/sizes.ts";
import type { Stored } from "../contract/stored.ts";
import type { Json } from "../support/json.ts";
import { isAlreadyStarted, isNotFound, throughOutages } from "./errors.ts";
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

/** No namespace forgets a closed workflow sooner than this. */
const SHORTEST_RETENTION_MS = 3_600_000;

const recent = new LRUCache<string, Buffer>({
  maxSize: 32 * MAX_BYTES,
  sizeCalculation: (bytes) => bytes.length,
});

const partIds = ({ id, parts }: Omit<Stored, "bytes">) =>
  Array.from({ length: parts }, (_, index) => `mendloop-payload-${id}.${index + 1}`);

/** `neededUntil` is the deadline of the run that will read it, in milliseconds since the epoch. */
export async function storePayload(
  client: Client,
  fields: StoredFields,
  neededUntil: number,
): Promise<Stored> {
  const bytes = Buffer.from(JSON.stringify(fields));
  const stored = {
    id: randomUUID(),
    parts: Math.ceil(bytes.length / MAX_BYTES),
    bytes: bytes.length,
  };
  const neededMs = Math.max(neededUntil - Date.now(), 1000);
  for (const [index, workflowId] of partIds(stored).entries()) {
    const start = () =>
      client.workflow.start(PAYLOAD_WORKFLOW, {
        workflowId,
        args: [bytes.subarray(index * MAX_BYTES, (index + 1) * MAX_BYTES)],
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
  recent.set(stored.id, bytes);
  return stored;
}

export async function loadPayload(client: Client, stored: Stored): Promise<StoredFields> {
  const bytes = recent.get(stored.id) ?? (await readParts(client, stored));
  recent.set(stored.id, bytes);
  return JSON.parse(bytes.toString()) as StoredFields;
}

async function readParts(client: Client, stored: Stored): Promise<Buffer> {
  const parts = partIds(stored).map((id) =>
    throughOutages(() => startOf<Uint8Array>(client, id)).catch((error: unknown) => {
      throw isNotFound(error)
        ? new PayloadGone(`The server no longer has ${id}, which held a large input or reply.`)
        : error;
    }),
  );
  return Buffer.concat((await Promise.all(parts)).map(({ input }) => input));
}
