import { AsyncLocalStorage } from "node:async_hooks";

/** Node's fetch gives up on a silent server after 300 s, whatever its caller wants. */
const FETCH_PATIENCE_MS = 290_000;

const patient = new AsyncLocalStorage<true>();
let installed: Promise<void> | undefined;

/**
 * Lets each fetch inside `work` wait as long as its signal allows. That reaches the user's own
 * model objects and functions too, and leaves the process's other requests as they were.
 */
export async function allowingLongCalls<T>(timeLeftMs: number, work: () => Promise<T>): Promise<T> {
  if (timeLeftMs < FETCH_PATIENCE_MS) return work();
  await (installed ??= install());
  return patient.run(true, work);
}

async function install(): Promise<void> {
  const { getGlobalDispatcher, setGlobalDispatcher } = await import("undici");
  setGlobalDispatcher(
    getGlobalDispatcher().compose(
      (dispatch) => (options, handler) =>
        dispatch(
          patient.getStore() ? { ...options, headersTimeout: 0, bodyTimeout: 0 } : options,
          handler,
        ),
    ),
  );
}
