/** Node's fetch gives up on a silent server after 300 s, whatever its caller wants. */
export const FETCH_PATIENCE_MS = 290_000;

/**
 * A `fetch` that waits for as long as its signal allows. It goes through the process's dispatcher,
 * and so through any proxy, but changes nothing for other requests.
 */
export const fetchWithoutTimeout: typeof fetch = async (url, init) => {
  // On loading, undici installs a dispatcher where there is none. This has Node install its own first.
  new Headers().has("any");
  const { default: undici } = await import("undici");
  const dispatcher = undici
    .getGlobalDispatcher()
    .compose(
      (dispatch) => (options, handler) =>
        dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
    );
  // Node's own fetch takes only a dispatcher of the undici version that it was built with.
  return (await undici.fetch(url as string, { ...(init as object), dispatcher })) as Response;
};

/** The `fetch` for requests that may have this many milliseconds to answer. */
export function fetchFor(patienceMs: number): typeof fetch {
  return patienceMs < FETCH_PATIENCE_MS ? (url, init) => fetch(url, init) : fetchWithoutTimeout;
}
