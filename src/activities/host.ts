import { setMaxListeners } from "node:events";
import type { Call } from "../contract/calls.ts";
import { fault } from "../contract/faults.ts";
import { Context } from "../temporal/sdk.ts";
import { EXPIRED, type Host } from "../turn/serve.ts";

const HEARTBEAT_MS = 1000;
const UNWANTED = fault("worker_lost", "The worker was told to drop the call.");

/**
 * Runs an activity's body with heartbeats, which tell the server that the worker lives and bring
 * back any cancellation. `over` aborts on cancellation, and when the body ends.
 */
export async function heartbeating<T>(body: (over: AbortSignal) => Promise<T>): Promise<T> {
  const context = Context.current();
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const end = () => over.abort(UNWANTED);
  context.cancelled.catch(end);
  const beat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  try {
    return await body(over.signal);
  } finally {
    clearInterval(beat);
    end();
  }
}

/** Gives a call its own expiry, as cancellation arrives only with the next heartbeat. */
export async function withHost<T>(
  { expiresAt }: Call,
  over: AbortSignal,
  body: (host: Host) => Promise<T>,
): Promise<T> {
  const call = new AbortController();
  const drop = () => call.abort(UNWANTED);
  over.addEventListener("abort", drop);
  const expiry = setTimeout(() => call.abort(EXPIRED), Math.max(expiresAt - Date.now(), 0));
  try {
    return await body({ now: Date.now, signal: call.signal });
  } finally {
    clearTimeout(expiry);
    over.removeEventListener("abort", drop);
  }
}
