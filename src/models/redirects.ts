// `fetch` strips only `Authorization` on a redirect, and providers keep keys in other headers too.
import { fetchFor } from "../support/long-fetch.ts";

interface Target {
  url: URL;
  headers: Record<string, string>;
}

export const MAX_REDIRECTS = 5;
const NEVER_SECRET =
  /^(content-type|accept(-encoding)?|user-agent|idempotency-key|anthropic-(version|beta))$/i;

/** Where a response sends a POST on to, if anywhere. Another origin gets none of the user's headers. */
export function redirected(
  from: Target,
  status: number,
  location: string | null | undefined,
): Target | undefined {
  if ((status !== 307 && status !== 308) || !location) return undefined;
  const url = new URL(location, from.url);
  if (url.origin === from.url.origin) return { url, headers: from.headers };
  const harmless = Object.entries(from.headers).filter(([name]) => NEVER_SECRET.test(name));
  return { url, headers: Object.fromEntries(harmless) };
}

/** The `fetch` for a provider's package. It adds the query of the base URL to each address. */
export function providerFetch(query: string, patienceMs: number): typeof fetch {
  const send = fetchFor(patienceMs);
  return async (address, init) => {
    const url = new URL(address instanceof Request ? address.url : address);
    for (const name of new URLSearchParams(query).keys()) url.searchParams.delete(name);
    url.search = [url.search.slice(1), query.slice(1)].filter(Boolean).join("&");
    // A package that was given an empty key writes its header all the same.
    const given = [...new Headers(init?.headers)].filter(([, value]) => !/^(Bearer)?$/.test(value));
    let target: Target = { url, headers: Object.fromEntries(given) };
    for (let hops = 0; ; hops += 1) {
      const { headers } = target;
      const response = await send(target.url.href, { ...init, headers, redirect: "manual" });
      const next = redirected(target, response.status, response.headers.get("location"));
      if (!next || hops === MAX_REDIRECTS) return response;
      await response.body?.cancel();
      target = next;
    }
  };
}
