// For `node --import`: registers an OpenTelemetry SDK that appends each span to the file in SPANS.
import { appendFileSync } from "node:fs";
import { NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";

export const plain = (span) => ({
  name: span.name,
  traceId: span.spanContext().traceId,
  id: span.spanContext().spanId,
  parent: span.parentSpanContext?.spanId,
  attributes: span.attributes,
  status: span.status,
  events: span.events,
  times: [span.startTime, span.endTime].map(([seconds, nanos]) => seconds * 1000 + nanos / 1e6),
});

export const register = (exporter) =>
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();

if (process.env.SPANS) {
  register({
    export(spans, done) {
      for (const span of spans)
        appendFileSync(process.env.SPANS, `${JSON.stringify(plain(span))}\n`);
      done({ code: 0 });
    },
    shutdown: async () => {},
  });
}
