import { UsageError } from "./errors.ts";

const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `react` once the signal has aborted, unless the function that it returns is called first.
 * A signal gets one listener however many runs share it, as Node warns of a leak past ten.
 */
export function onAbort(signal: AbortSignal, react: () => void): () => void {
  if (signal.aborted) react();
  if (!waiting.has(signal)) {
    const reactions = new Set<() => void>();
    waiting.set(signal, reactions);
    signal.addEventListener("abort", () => reactions.forEach((each) => each()), { once: true });
  }
  waiting.get(signal)!.add(react);
  return () => void waiting.get(signal)!.delete(react);
}

export function requireSignal(signal: unknown): void {
  if (signal && !(signal instanceof AbortSignal))
    throw new UsageError("signal: give an AbortSignal, such as an AbortController's signal");
}
