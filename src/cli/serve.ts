import { once } from "node:events";
import { z } from "zod";
import { someLimitsSchema } from "../contract/limits.ts";
import { KEY_VARIABLE, serveKey } from "../gateway/key.ts";
import { startGateway } from "../gateway/server.ts";
import { type GatewaySettings, gatewayTask } from "../gateway/task.ts";
import { UsageError } from "../support/errors.ts";
import { defined } from "../support/json.ts";
import { parseOrExplain } from "../support/parse.ts";
import { homeDirectory } from "../support/paths.ts";
import { ratesOf, requireRunnable } from "../task/task.ts";
import { withClient } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { onInterrupt, type OutputFlags, printResult } from "./output.ts";
import type { TaskFlags } from "./task-flags.ts";

interface Flags extends TaskFlags, OutputFlags {
  host: string;
  port: number;
  maxInFlight: number;
}

export default async function serve(flags: Flags): Promise<number> {
  const listening = {
    host: parseOrExplain(z.string().trim().min(1), flags.host, "--host"),
    port: parseOrExplain(z.int().min(0).max(65_535), flags.port, "--port"),
    maxInFlight: parseOrExplain(z.int().min(1).max(1000), flags.maxInFlight, "--max-in-flight"),
  };
  const settings = settingsOf(flags);
  const task = gatewayTask(settings);
  await requireRunnable(task);
  if (flags.model && task.limits.maxCost !== undefined) await ratesOf(task);
  const { key, file } = serveKey(homeDirectory());

  return withClient({ tasks: [task] }, async (runner) => {
    const { upstream } = settings;
    const gateway = await startGateway({ ...listening, runner, task, upstream, key });
    const interrupted = onInterrupt("Answering the requests in flight.");
    const { uiUrl } = runner;
    await printResult(flags, { url: gateway.url, key: file && key, uiUrl }, () =>
      [
        `Base URL: ${gateway.url}`,
        file ? `Key: ${key} (kept in ${file})` : `The key is that of ${KEY_VARIABLE}.`,
        ...(uiUrl ? [`Temporal UI: ${uiUrl}`] : []),
      ].join("\n"),
    );
    if (!interrupted.aborted) await once(interrupted, "abort");
    await gateway.stop();
    return EXIT.ok;
  });
}

function settingsOf(flags: Flags): GatewaySettings {
  const { name = "gateway", model, provider = "openai-compatible", baseUrl, apiKeyEnv } = flags;
  if (provider === "openai-compatible" && !baseUrl)
    throw new UsageError(
      "--base-url: is missing; give the model server, such as http://127.0.0.1:11434/v1, or a --provider",
    );
  return {
    name,
    upstream: { provider, ...defined({ name: model, baseUrl, apiKeyEnv }) },
    limits: parseOrExplain(z.object(someLimitsSchema.shape), flags, "serve"),
    repair: flags.repair,
    maxOutputTokens: flags.maxOutputTokens,
  };
}
