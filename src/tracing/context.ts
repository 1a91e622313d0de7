// Carries a span from one process to another. With no OpenTelemetry SDK registered, it loads nothing.
import type { Context } from "@opentelemetry/api";
import type { TraceContext } from "../contract/request.ts";
import type { Tracing } from "../contract/traced.ts";

export type Api = typeof import("@opentelemetry/api");

/** Where every 1.x copy of the API keeps what was registered. */
const REGISTERED = Symbol.for("opentelemetry.js.api.1");
const TRACEPARENT = /^(?!ff)[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(-|$)/;

function isTracing(): boolean {
  return Boolean((globalThis as { [REGISTERED]?: { trace?: unknown } })[REGISTERED]?.trace);
}

export const loadApi = (): Promise<Api> => import("@opentelemetry/api");

/** The active span, if there is one. */
export async function callerTrace(): Promise<TraceContext | undefined> {
  if (!isTracing()) return undefined;
  const { context, trace } = await loadApi();
  const span = trace.getSpanContext(context.active());
  if (!span || !trace.isSpanContextValid(span)) return undefined;
  const flags = span.traceFlags.toString(16).padStart(2, "0");
  const traceparent = `00-${span.traceId}-${span.spanId}-${flags}`;
  return { traceparent, tracestate: span.traceState?.serialize() || undefined };
}

/** A malformed `traceparent` counts as none, as the W3C asks. */
export function contextOf(api: Api, parent: TraceContext | undefined): Context {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(parent?.traceparent ?? "") ?? [];
  if (!traceId || !spanId || !flags) return api.ROOT_CONTEXT;
  return api.trace.setSpanContext(api.ROOT_CONTEXT, {
    traceId,
    spanId,
    traceFlags: Number.parseInt(flags, 16),
    traceState: parent?.tracestate ? api.createTraceState(parent.tracestate) : undefined,
    isRemote: true,
  });
}

/** Runs `body` with `parent` as the active span, or with no span at all. */
export async function underTrace<T>(
  parent: TraceContext | undefined,
  body: () => Promise<T>,
): Promise<T> {
  if (!isTracing()) return body();
  const api = await loadApi();
  return api.context.with(contextOf(api, parent), body);
}

/** How runs are to be traced from this process, if at all. */
export async function tracingHere(): Promise<Tracing | undefined> {
  if (!isTracing()) return undefined;
  const setting = process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? "";
  const content = /^(true|span_only|span_and_event)$/i.test(setting.trim());
  return { content, parent: await callerTrace() };
}
