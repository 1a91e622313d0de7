import type { SendResult } from "../contract/calls.ts";
import { messageOf } from "../support/errors.ts";
import { idempotencyHeader, neverConnected, retryAfterMs } from "../support/http.ts";
import { parsedOrText } from "../support/json.ts";
import { fetchFor } from "../support/long-fetch.ts";
import { redactDiagnostic } from "../support/secrets.ts";
import { clip } from "../support/text.ts";
import type { SpecOf } from "./definition.ts";
import { type JobStatus, rejected, type Scheduler, unknown } from "./scheduler.ts";

const LOOKUP_MS = 30_000;

export function httpScheduler({
  url,
  deduplicates = false,
  tokenEnv,
  jobUrl,
}: SpecOf<"http">): Scheduler {
  const auth = (): Record<string, string> =>
    tokenEnv ? { Authorization: `Bearer ${process.env[tokenEnv]?.trim()}` } : {};
  const excerpt = (body: string) => clip(redactDiagnostic(body, [tokenEnv]), 300);

  const askAbout = async (key: string, method: string) => {
    const address = jobUrl!.replace("{key}", encodeURIComponent(key));
    const signal = AbortSignal.timeout(LOOKUP_MS);
    const response = await fetch(address, { method, headers: auth(), redirect: "manual", signal });
    const body = excerpt(await response.text());
    if (response.ok) return body;
    if (response.status === 404 || response.status === 410) return undefined;
    throw new Error(`HTTP ${response.status}: ${body}`);
  };

  return {
    deduplicates,
    async send(job, { key, signal, expiresAt }) {
      if (tokenEnv && !process.env[tokenEnv])
        return rejected(`The variable ${tokenEnv} is not set on the worker.`);
      try {
        const response = await fetchFor(expiresAt - Date.now())(url, {
          method: "POST",
          headers: { "Content-Type": "application/json", ...idempotencyHeader(key), ...auth() },
          body: JSON.stringify(job),
          // Following a redirect can turn the POST into a GET that then looks like success.
          redirect: "manual",
          signal,
        });
        const body = await response.text();
        if (response.ok) return { kind: "confirmed", receipt: receiptOf(body) };
        return failureOf(response, excerpt(body));
      } catch (error) {
        if (neverConnected(error)) return rejected(messageOf(error), true);
        throw error;
      }
    },
    ...(jobUrl && {
      async find(key): Promise<JobStatus> {
        const body = await askAbout(key, "GET");
        if (body !== undefined) return { state: "exists", detail: body };
        return {
          state: "no_record",
          detail: "The server has no such job now; it may have forgotten one.",
        };
      },
      async cancel(key) {
        await askAbout(key, "DELETE");
      },
    }),
  };
}

function failureOf({ status, headers }: Response, excerpt: string): SendResult {
  const message = `HTTP ${status}: ${excerpt}`;
  const wait = retryAfterMs((name) => headers.get(name));
  if (status === 429) return rejected(message, true, wait);
  // 409: the first try with this key is still running.
  if (status >= 500 || status === 408 || status === 409) return unknown(message, true, wait);
  // 422: an earlier request used this key. A redirect may follow a job that was created.
  return status === 422 || status < 400 ? unknown(message, false) : rejected(message);
}

function receiptOf(body: string): unknown {
  if (body === "") return undefined;
  // A job id beyond 2^53 survives only as text.
  return /[:[,\s]\d{16}|^\d{16}/.test(body) ? body : parsedOrText(body);
}
