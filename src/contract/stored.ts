/**
 * Where fields are kept that are too large to repeat in a history. The object that names it lacks
 * them. Workflows only pass it on; `temporal/payload-store.ts` writes and reads it.
 */
export interface Stored {
  id: string;
  parts: number;
  /** The size of the field that it stands for, in bytes of JSON. */
  bytes: number;
}

/** The most of an input, a prompt or a reply that travels in a call or a result, in bytes. */
export const INLINE_BYTES = 48 * 1024;
