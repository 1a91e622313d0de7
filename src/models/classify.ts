// Says whether a retry could cure what went wrong with a call, and what the call may have cost.
import { type Fault, fault, type FaultCode } from "../contract/faults.ts";
import type { ModelReply } from "../contract/messages.ts";
import { causesOf, codeOf, messageOf } from "../support/errors.ts";
import { neverConnected, retryAfterMs } from "../support/http.ts";
import { readErrorBody } from "./error-body.ts";
import { ERROR_WORDS } from "./quirks.ts";
import { failedGeneration } from "./text-calls.ts";

export interface ErrorResponse {
  status: number;
  /** Text, or the value that it holds. */
  body: unknown;
  /** In lower case. */
  headers?: Record<string, string>;
  url?: string;
  /** What a client library made of it. */
  message?: string;
}

/** The fields of the AI SDK's errors, and those of OpenAI's and Anthropic's own clients. */
interface HttpError {
  statusCode?: number;
  status?: number;
  url?: string;
  responseBody?: string;
  error?: unknown;
  responseHeaders?: Record<string, string>;
  headers?: Headers | Record<string, string>;
}

const NETWORK = /^(ECONN|ETIMEDOUT|EPIPE|EHOST|ENET|UND_ERR_|HPE_|ERR_SSL_)/;
const UNREADABLE = /APICallError|InvalidResponseData|EmptyResponseBody|APIConnection|TimeoutError/;
const UNSENDABLE = /Unsendable|UnsupportedFunctionality|InvalidPrompt|InvalidArgument/;
/** Providers quote the key that they refused, whole or in part. */
const KEY_LIKE = /(?<![\w*-])(?=[\w-]{0,200}[\d*])[\w*-]{16,}/g;

/** An error response, or an error inside a 200. It is a reply where it holds the model's invalid output. */
export function classifyResponse(response: ErrorResponse): Fault | ModelReply {
  const error = readErrorBody(response.body);
  if (error.failedGeneration !== undefined) return failedGeneration(error.failedGeneration);
  const status = response.status >= 300 ? response.status : (error.status ?? 500);
  const waitMs = retryAfterMs((name) => response.headers?.[name]);
  const code = codeFor(status, `${response.message ?? ""} ${error.facts}`, waitMs !== undefined);
  const words = error.words || response.message || "no reason was given";
  const said = code === "unauthorized" ? words.replace(KEY_LIKE, "[redacted]") : words;
  const lead = response.status >= 300 ? `HTTP ${status}` : "The provider reported an error";
  return fault(code, `${lead}: ${said}${hintFor(response)}`, waitMs ?? error.retryAfterMs);
}

/** What a model or its client threw. */
export function classifyError(error: unknown): Fault | ModelReply {
  const http = (error ?? {}) as HttpError;
  const status = http.statusCode ?? http.status;
  const body = http.responseBody ?? http.error;
  const message = messageOf(error);
  if (typeof status === "number" && (status >= 300 || readErrorBody(body).isError)) {
    const headers = Object.fromEntries(new Headers(http.responseHeaders ?? http.headers));
    return classifyResponse({ status, body, headers, message, url: http.url });
  }
  if (neverConnected(error)) return fault("unreachable", message);
  const names = causesOf(error)
    .map((each) => (each instanceof Error ? `${each.name} ${each.constructor.name}` : ""))
    .join();
  if (/LoadAPIKeyError|LoadSettingError/.test(names)) return fault("unauthorized", message);
  if (UNREADABLE.test(names) || NETWORK.test(codeOf(error) ?? ""))
    return fault("connection_lost", message);
  if (UNSENDABLE.test(names)) return fault("bad_request", message);
  return fault("task_threw", `The model threw: ${message}`);
}

/** A 404 is as often a wrong address as a wrong model. A query may hold a key, so it is left out. */
function hintFor({ status, url, headers }: ErrorResponse): string {
  if (status < 400 && headers?.location)
    return ` (it redirects to ${headers.location.split("?")[0]})`;
  if (status !== 404 || !url) return "";
  const advice = url.includes("/v1/") ? "" : "; a base URL usually ends in /v1";
  return ` (from ${url.split("?")[0]}${advice})`;
}

function codeFor(status: number, facts: string, saysWhenToRetry: boolean): FaultCode {
  // OpenRouter answers so while calls in flight hold the credit.
  if (status === 402) return saysWhenToRetry ? "rate_limited" : "quota_spent";
  const named = ERROR_WORDS.find(([words]) => words.test(facts))?.[1];
  // An outage may speak of the service that checks quotas, keys or content.
  if (named && (status <= 500 || named === "context_overflow")) return named;
  if (status === 413) return "context_overflow";
  if (status === 401 || status === 403) return "unauthorized";
  if (status === 404) return "model_missing";
  if (status === 429) return "rate_limited";
  if (status === 501) return "bad_request";
  return status >= 498 || status === 408 || status === 409 ? "server_error" : "bad_request";
}
