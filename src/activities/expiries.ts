import { setMaxListeners } from "node:events";
import { EXPIRED } from "../contract/faults.ts";
import { heartbeating } from "./heartbeat.ts";

/** Gives a signal that aborts at a time, or sooner if the activity is no longer wanted. */
export type SignalUntil = (expiresAt: number) => AbortSignal;

/**
 * Runs an activity whose calls expire by themselves, as cancellation arrives only with the next
 * heartbeat. Calls that expire together share a signal, which is costly to make.
 */
export function withExpiries<T>(body: (signalUntil: SignalUntil) => Promise<T>): Promise<T> {
  const made = new Map<number, { signal: AbortSignal; timer: NodeJS.Timeout }>();
  const make = (expiresAt: number, unwanted: AbortSignal) => {
    // Node keeps a signal from `AbortSignal.any` alive for as long as anything listens to it, and
    // with it every finished call.
    const over = new AbortController();
    setMaxListeners(Infinity, over.signal, unwanted);
    unwanted.addEventListener("abort", () => over.abort(unwanted.reason));
    if (unwanted.aborted) over.abort(unwanted.reason);
    return {
      signal: over.signal,
      timer: setTimeout(() => over.abort(EXPIRED), Math.max(expiresAt - Date.now(), 0)),
    };
  };
  return heartbeating((unwanted) =>
    body((expiresAt) => {
      if (!made.has(expiresAt)) made.set(expiresAt, make(expiresAt, unwanted));
      return made.get(expiresAt)!.signal;
    }),
  ).finally(() => made.forEach(({ timer }) => clearTimeout(timer)));
}
