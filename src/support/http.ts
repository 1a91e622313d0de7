import { codeOf } from "./errors.ts";

/** The IETF draft makes the value a quoted string. Keys hold nothing that needs escaping. */
export function idempotencyHeader(key: string): Record<string, string> {
  return { "Idempotency-Key": `"${key}"` };
}

/** From `retry-after-ms`, else from `Retry-After` in seconds or as a date. */
export function retryAfterMs(
  header: (name: string) => string | null | undefined,
): number | undefined {
  const after = header("retry-after") ?? "";
  const readings = [
    Number(header("retry-after-ms") || Number.NaN),
    Number(after || Number.NaN) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(ms, 0);
}

const NO_CONNECTION =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_CERT_.*|CERT_.*|.*_SELF_SIGNED_CERT|SELF_SIGNED_.*|UNABLE_TO_VERIFY_.*)$/;

/** Whether a request failed before any of it could be sent. */
export function neverConnected(error: unknown): boolean {
  return NO_CONNECTION.test(codeOf(error) ?? "");
}
