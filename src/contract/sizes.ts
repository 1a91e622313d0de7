/** The largest draft, reply and value, in bytes. Temporal refuses a payload over 2 MB. */
export const MAX_BYTES = 1024 * 1024;

/** The largest request, in bytes. Its input is stored apart from it, in parts of `MAX_BYTES`. */
export const MAX_REQUEST_BYTES = 20 * MAX_BYTES;

/** How deeply the arrays and objects of a reply may nest. */
export const MAX_DEPTH = 100;

/** How many separate bracketed values, whole or broken, a reply may hold. */
export const MAX_VALUES = 10_000;

/** The most of a rejected reply that a repair request quotes, in bytes. */
export const MAX_QUOTED_BYTES = 256 * 1024;

/** The most that one evidence action returns, in characters. */
export const MAX_EVIDENCE_CHARS = 16_000;

/** How much of a reply `lastReply` keeps, and of a receipt the ledger, in characters. */
export const EXCERPT_CHARS = 2000;

/** How many errors, and how many characters of each, the feedback to a model holds. */
export const MAX_ERRORS = 30;
export const MAX_MESSAGE_CHARS = 1000;
