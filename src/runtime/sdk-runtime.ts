import type { LogLevel } from "@temporalio/worker";
import { DefaultLogger, makeTelemetryFilterString, Runtime } from "../temporal/sdk.ts";

/**
 * The SDK's runtime. Unless the program has installed its own, it is quiet and leaves signals alone.
 * `metrics` is an address on which to serve Prometheus.
 */
export function sdkRuntime(metrics?: string) {
  const asked = process.env.MENDLOOP_LOG?.toUpperCase() as LogLevel | undefined;
  const level = asked ?? "ERROR";
  try {
    return Runtime.install({
      logger: new DefaultLogger(level),
      shutdownSignals: [],
      telemetryOptions: {
        // The core logs an error for every retry against a server that is restarting.
        logging: {
          filter: asked ? makeTelemetryFilterString({ core: level }) : "off",
          forward: {},
        },
        ...(metrics && { metrics: { prometheus: { bindAddress: metrics } } }),
      },
    });
  } catch (error) {
    if (metrics) throw error;
    return Runtime.instance();
  }
}

export function exportsMetrics(): boolean {
  return Boolean(Runtime.instance().options.runtimeOptions.metricsExporter);
}
