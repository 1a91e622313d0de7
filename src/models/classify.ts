import { type Fault, fault, type FaultCode } from "../contract/faults.ts";
import { causesOf, codeOf, messageOf } from "../support/errors.ts";
import { neverConnected, retryAfterMs } from "../support/http.ts";
import { UnsendableError } from "./attachments.ts";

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

const QUOTA_SPENT =
  /insufficient_quota|credit_balance|credit balance|spend_limit|usage_limit_exceeded|(specified|workspace) API usage limits/i;
const OVERFLOW =
  /context_length_exceeded|maximum context length|prompt is too long|exceed_context_size|request too large/i;
/** llama.cpp answers 500 to a request that it will never be able to read. */
const UNPARSABLE_TOOL_CALL = /failed to parse tool call arguments/i;
const NETWORK = /^(ECONN|ETIMEDOUT|EPIPE|EHOST|ENET|UND_ERR_|HPE_)/;

export interface ErrorResponse {
  status: number;
  body: string;
  headers?: Record<string, string>;
  url?: string;
}

/** Classifies an error response, or an error inside a 200. */
export function classifyResponse({ status, body, headers, url }: ErrorResponse): Fault {
  const said = /"message":\s*"((?:[^"\\]|\\.)*)"/.exec(body)?.[1] ?? body;
  const statusCode = status >= 300 ? status : Number(/"code":\s*(\d{3})\b/.exec(body)?.[1] ?? 500);
  const fields = { statusCode, responseBody: body, responseHeaders: headers, url };
  return classifyError(Object.assign(new Error(said), fields));
}

export function classifyStreamError(error: unknown): Fault {
  return error instanceof Error
    ? fault("connection_lost", messageOf(error))
    : classifyResponse({ status: 200, body: JSON.stringify(error) });
}

/** Says whether a retry could cure what a model call threw, and what the call may have cost. */
export function classifyError(error: unknown): Fault {
  const http = (error ?? {}) as HttpError;
  const status = http.statusCode ?? http.status;
  const message = messageOf(error);
  if (typeof status === "number" && status >= 300) {
    const code = codeForStatus(
      status,
      `${message} ${http.responseBody ?? JSON.stringify(http.error ?? "")}`,
    );
    // Providers quote the key that they refused.
    const said = status === 401 ? "the key was refused" : message;
    const headers = new Headers(http.responseHeaders ?? http.headers);
    return fault(
      code,
      `HTTP ${status}: ${said}${status === 404 ? whereFrom(http) : ""}`,
      retryAfterMs((name) => headers.get(name)),
    );
  }
  // Some proxies wrap an error in a 200.
  if (OVERFLOW.test(http.responseBody ?? ""))
    return fault("context_overflow", "The prompt does not fit the model's context.");
  if (error instanceof UnsendableError) return fault("bad_request", message);
  if (neverConnected(error)) return fault("unreachable", message);
  const names = causesOf(error)
    .map((each) => (each instanceof Error ? `${each.name} ${each.constructor.name}` : ""))
    .join();
  if (/LoadAPIKeyError/.test(names)) return fault("unauthorized", message);
  const unreadable =
    /APICallError|InvalidResponseData|EmptyResponseBody|APIConnection|TimeoutError/.test(names);
  if (unreadable || NETWORK.test(codeOf(error) ?? "")) return fault("connection_lost", message);
  return fault("task_threw", `The model threw: ${message}`);
}

/** A 404 is as often a wrong address as a wrong model. A query may hold a key, so it is left out. */
function whereFrom({ url }: HttpError): string {
  return url ? ` (from ${url.split("?")[0]}; a base URL usually ends in /v1)` : "";
}

function codeForStatus(status: number, text: string): FaultCode {
  if (status === 402 || (status < 500 && QUOTA_SPENT.test(text))) return "quota_spent";
  if (status === 413 || OVERFLOW.test(text)) return "context_overflow";
  if (status === 401 || status === 403) return "unauthorized";
  if (status === 404) return "model_missing";
  if (status === 429) return "rate_limited";
  if (status === 501 || UNPARSABLE_TOOL_CALL.test(text)) return "bad_request";
  return status >= 500 || status === 408 || status === 409 ? "server_error" : "bad_request";
}
