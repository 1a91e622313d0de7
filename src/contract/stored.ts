import { jsonBytes } from "../support/json.ts";
import { MAX_BYTES } from "./sizes.ts";

/**
 * Where fields are kept that are too large to repeat in a history. The object that names it lacks
 * them. Workflows only pass it on; `temporal/payload-store.ts` writes and reads it.
 */
export interface Stored {
  id: string;
  parts: number;
  /** The size of the field that it stands for, in bytes of JSON. */
  bytes: number;
  /** An earlier payload. Whatever the two have in common is kept only there. */
  base?: Stored;
  /** Of an input: when the server may forget it, in milliseconds since the epoch. */
  keptUntil?: number;
}

/** What a request or a batch's item has in place of a large `input`. */
export interface StoredInput extends Stored {
  /** A hash that is the same for equal inputs, whatever the order of their keys. */
  digest: string;
  keptUntil: number;
}

/** The most of an input, a prompt or a reply that travels in a call or a result, in bytes. */
export const INLINE_BYTES = 48 * 1024;

/** Why a request is too large to be a workflow's argument, if it is. */
export function tooLargeToSend(request?: { input?: unknown; draft?: unknown }): string | undefined {
  const inputBytes = jsonBytes(request?.input);
  // mendloop's client may send the largest draft beside an input that is too small to store.
  const bytes = jsonBytes(request?.draft) + (inputBytes > INLINE_BYTES ? inputBytes : 0);
  if (bytes <= MAX_BYTES) return undefined;
  return (
    `The request takes ${bytes} bytes, over the limit of 1 MB for one that comes from a workflow ` +
    "or a plain Temporal client. Start it with mendloop's client, which takes 20 MB, or pass a " +
    "reference and load the data in the task's prompt."
  );
}
