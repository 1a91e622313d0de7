// Calls an AI SDK model directly, below the AI SDK's retries: one call is one request.
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  SharedV3Warning,
} from "@ai-sdk/provider";
import { fault } from "../contract/faults.ts";
import { messageOf } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { callOptions } from "./ai-sdk-options.ts";
import { partReader, wholeReply } from "./ai-sdk-reply.ts";
import { type Completion, readUsage } from "./chat-reply.ts";
import { classifyError, classifyResponse } from "./classify.ts";
import { errorIn } from "./error-body.ts";
import { isCutOff } from "./finish-reasons.ts";
import { type GrowingReply, growReply } from "./growing-reply.ts";
import type { Answered, CallContext, Client, ProviderOptions } from "./model.ts";
import { type Dialect, dialectOf } from "./quirks.ts";
import { type Sent, unlessTrimmed } from "./trimmed-chat.ts";

/** Any language model of an AI SDK provider, of specification v2 or later. */
export interface AiSdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
}

/** The official providers, and most others, keep their settings in `config`. */
type SdkModel = LanguageModelV3 & { config?: { fetch?: typeof fetch } };

interface SdkCall {
  model: SdkModel;
  dialect: Dialect;
  options: LanguageModelV3CallOptions;
  context: CallContext;
  reply: GrowingReply;
  /** Filled in as the request is made and answered. */
  sent: Sent;
}

export function aiSdkClient(given: AiSdkModel, providerOptions: ProviderOptions): Client {
  const model = given as SdkModel;
  const dialect = dialectOf(`${model.provider} ${model.constructor?.name}`);
  return async (request, context) => {
    const options = callOptions({ model, dialect, providerOptions }, request, context);
    const sent: Sent = { url: "", headers: {}, body: "" };
    const answered = await growReply(request, context, (reply) => {
      options.abortSignal = reply.signal;
      const streams = request.watch && typeof model.doStream === "function";
      return (streams ? stream : generate)({ model, dialect, options, context, reply, sent });
    });
    return unlessTrimmed(answered, request, model.modelId, sent);
  };
}

async function generate(call: SdkCall, send = recordingFetch(call)): Promise<Answered> {
  const result = await withFetch(call.model, send).doGenerate(call.options);
  reportDropped(result.warnings, call.context);
  return readRaw(result.response?.body, call) ?? wholeReply(result, call.dialect);
}

async function stream(call: SdkCall): Promise<Answered> {
  const { model, options, reply } = call;
  const send = recordingFetch(call);
  let unstreamed: Response | undefined;
  const streaming = withFetch(model, async (url, init) => {
    const response = await send(url, init);
    if (!(await holdsPlainJson(response))) return response;
    unstreamed = response;
    throw new Error("The server did not stream.");
  });
  let parts;
  try {
    parts = (await streaming.doStream({ ...options, includeRawChunks: true })).stream.getReader();
  } catch (error) {
    // The provider reads the answer that has already come as if it had not asked for a stream.
    if (unstreamed) return generate(call, async () => unstreamed!);
    if (cannotStream(error)) return generate(call);
    throw error;
  }
  reply.signal.addEventListener("abort", () => void parts.cancel().catch(() => {}));
  const read = partReader(reply, call.dialect);
  let events = 0;
  // A wrapper hides its `fetch`, so plain JSON shows only as a stream with nothing in it.
  const cameUnstreamed = () => isOpaque(model) && events === 0 && reply.isEmpty;
  for (let next = await parts.read(); !next.done && !reply.settled; next = await parts.read()) {
    const part = next.value;
    if (part.type === "stream-start") reportDropped(part.warnings, call.context);
    if (part.type === "raw") {
      events += 1;
      const failure = readRaw(part.rawValue, call);
      if (failure) reply.stop(failure);
    } else if (part.type !== "error") read(part);
    else if (!(part.error instanceof Error && cameUnstreamed()))
      reply.stop(reply.failure(failureOf(part.error)));
  }
  if (cameUnstreamed() && isCutOff(reply.finishReason ?? "error"))
    return fault("bad_request", "The stream held nothing, so streaming is not supported.");
  return reply.whole();
}

/** Notes what the packages drop from a response or an event, and returns the error in it, if any. */
function readRaw(raw: unknown, { reply, sent }: SdkCall): Answered | undefined {
  if (!isObject(raw)) return undefined;
  sent.fingerprint ??= (raw as Completion).system_fingerprint;
  readUsage(raw, reply);
  if (!errorIn(raw)) return undefined;
  return reply.failure(classifyResponse({ status: 200, body: raw }));
}

function failureOf(error: unknown): Answered {
  if (!(error instanceof Error)) return classifyResponse({ status: 200, body: error });
  return "statusCode" in error ? classifyError(error) : fault("connection_lost", messageOf(error));
}

function reportDropped(warnings: SharedV3Warning[] | undefined, context: CallContext): void {
  for (const warning of warnings ?? []) {
    // Specification v2 calls the feature `setting`.
    const { type, feature, setting = feature, details } = warning as Record<string, string>;
    if (type?.startsWith("unsupported") && setting && setting !== "strict")
      context.dropped(setting, details);
  }
}

const isOpaque = (model: SdkModel) => !isObject(model.config);

/** The same model with another `fetch`. The user's object is not changed. */
function withFetch(model: SdkModel, send: typeof fetch): SdkModel {
  if (isOpaque(model)) return model;
  // The provider for compatible servers asks for a stream's usage only when told to.
  const config = { ...model.config, includeUsage: true, fetch: send };
  return Object.create(model, { config: { value: config } }) as SdkModel;
}

function recordingFetch({ model, sent, reply }: SdkCall): typeof fetch {
  return (address, init) => {
    const url = address instanceof Request ? address.url : address.toString();
    // Google's package asks for the rest of a very long reply by itself, past the run's count of calls.
    if (url === sent.url) reply.stop({ ...reply.soFar(), finishReason: "length" });
    Object.assign(sent, { url, headers: init?.headers, body: init?.body });
    return (model.config?.fetch ?? fetch)(address, init);
  };
}

async function holdsPlainJson(response: Response): Promise<boolean> {
  const type = response.headers.get("content-type") ?? "";
  if (!response.ok || !response.body || /event-?stream|ndjson|jsonl/.test(type)) return false;
  const reader = response.clone().body!.getReader();
  let start = "";
  for (let next; !start && !(next = await reader.read()).done;)
    start = new TextDecoder().decode(next.value as Uint8Array).trim();
  void reader.cancel().catch(() => {});
  return /^[[{]/.test(start);
}

/** A mock or a wrapper may have a `doStream` that only throws. */
function cannotStream(error: unknown): boolean {
  const words = /not implemented|unimplemented|stream.*(not |un)supported|not support.*stream/i;
  return error instanceof Error && !("statusCode" in error) && words.test(error.message);
}
