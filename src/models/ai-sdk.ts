// Calls an AI SDK model directly, below the AI SDK's retries: one call is one request.
import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { isObject } from "../support/json.ts";
import { callOptions } from "./ai-sdk-options.ts";
import { partReader, wholeReply } from "./ai-sdk-reply.ts";
import { classifyStreamError } from "./classify.ts";
import { type GrowingReply, growReply } from "./growing-reply.ts";
import type { Answered, Client, ProviderOptions } from "./model.ts";

export type { ProviderOptions } from "./model.ts";

/** Any language model of an AI SDK provider, of specification v2 or later. */
export interface AiSdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
}

/** The official providers, and most others, keep their settings in `config`. */
type SdkModel = LanguageModelV3 & { config?: { fetch?: typeof fetch } };

export function aiSdkClient(given: AiSdkModel, providerOptions: ProviderOptions): Client {
  const model = given as SdkModel;
  return async (request, timing) => {
    const options = callOptions(model.provider, request, providerOptions);
    if (!request.watch || typeof model.doStream !== "function")
      return generate(model, { ...options, abortSignal: request.signal });
    return growReply(request, timing, (reply) =>
      stream(model, { ...options, abortSignal: reply.signal }, reply),
    );
  };
}

async function generate(model: SdkModel, options: LanguageModelV3CallOptions): Promise<Answered> {
  return wholeReply(await model.doGenerate(options));
}

async function stream(
  model: SdkModel,
  options: LanguageModelV3CallOptions,
  reply: GrowingReply,
): Promise<Answered> {
  let unstreamed: Response | undefined;
  const streaming = withFetch(model, async (url, init) => {
    const response = await (model.config?.fetch ?? fetch)(url, init);
    if (!(await holdsPlainJson(response))) return response;
    unstreamed = response;
    throw new Error("The server did not stream.");
  });
  let parts;
  try {
    parts = (await streaming.doStream(options)).stream.getReader();
  } catch (error) {
    // The provider reads the answer that has already come as if it had not asked for a stream.
    if (unstreamed) {
      const replaying = withFetch(model, async () => unstreamed!);
      return generate(replaying, options);
    }
    if (cannotStream(error)) return generate(model, options);
    throw error;
  }
  reply.signal.addEventListener("abort", () => void parts.cancel().catch(() => {}));
  const read = partReader(reply);
  for (let next = await parts.read(); !next.done && !reply.settled; next = await parts.read()) {
    if (next.value.type === "error") reply.stop(classifyStreamError(next.value.error));
    else read(next.value);
  }
  return reply.whole();
}

/** The same model with another `fetch`. The user's object is not changed. */
function withFetch(model: SdkModel, send: typeof fetch): SdkModel {
  if (!isObject(model.config)) return model;
  // The provider for compatible servers asks for a stream's usage only when told to.
  const config = { ...model.config, includeUsage: true, fetch: send };
  return Object.create(model, { config: { value: config } }) as SdkModel;
}

async function holdsPlainJson(response: Response): Promise<boolean> {
  const type = response.headers.get("content-type") ?? "";
  if (!response.ok || !response.body || /event-?stream|ndjson|jsonl/.test(type)) return false;
  const reader = response.clone().body!.getReader();
  let start = "";
  for (let next; !start && !(next = await reader.read()).done;)
    start = Buffer.from(next.value as Uint8Array)
      .toString()
      .trim();
  void reader.cancel().catch(() => {});
  return start.startsWith("{");
}

/** A mock or a wrapper may have a `doStream` that only throws. */
function cannotStream(error: unknown): boolean {
  return (
    error instanceof Error &&
    !("statusCode" in error) &&
    /not implemented|unimplemented|stream.*(not |un)supported|not support.*stream/i.test(
      error.message,
    )
  );
}
