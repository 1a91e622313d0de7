// Makes the client for a model that a task file names.
import type { Feature } from "../contract/messages.ts";
import { type AiSdkModel, aiSdkClient } from "./ai-sdk.ts";
import { attachmentOf } from "./attachments.ts";
import { withBoundCalls } from "./bound-calls.ts";
import { chatClient } from "./chat-client.ts";
import type { Client, ModelRequest, ModelSettings } from "./model.ts";
import { type Provider, providerFactory } from "./provider-package.ts";
import { credentialsOf, type ModelSpec, providerOf } from "./providers.ts";
import { RESPONSES_FOR_TOOLS, RESPONSES_ONLY } from "./quirks.ts";
import { providerFetch } from "./redirects.ts";

type Connect = (baseUrl: string | undefined, settings?: object) => Provider;

export async function providerClient(spec: ModelSpec, settings: ModelSettings): Promise<Client> {
  const { name, baseUrl } = spec;
  const { providerOptions = {}, deadlineMs, resolveFrom } = settings;
  const provider = providerOf(spec);
  const { apiKey, headers } = credentialsOf(spec);
  if (provider === "openai-compatible") {
    const withKey = { ...(apiKey && { authorization: `Bearer ${apiKey}` }), ...headers };
    return withBoundCalls(
      chatClient({ name, baseUrl: baseUrl!, headers: withKey, providerOptions }),
    );
  }

  const create = await providerFactory(provider, resolveFrom);
  // The packages append their paths to the base URL as text, so its query is added afterwards.
  const connect: Connect = (address, more) => {
    const url = address === undefined ? undefined : new URL(address);
    const baseURL = url && url.origin + url.pathname;
    const fetch = providerFetch(url?.search ?? "", deadlineMs);
    return create({ baseURL, apiKey, headers, fetch, ...more });
  };
  const clientOf = (model: AiSdkModel) => aiSdkClient(model, providerOptions);
  if (provider === "openai" || provider === "azure") {
    const { chat, responses } = (provider === "azure" ? azureModels : openAiModels)(spec, connect);
    return eitherApi(name, clientOf(chat), clientOf(responses));
  }
  const models = connect(baseUrl);
  return clientOf(models.languageModel?.(name) ?? models(name));
}

function openAiModels({ name, baseUrl }: ModelSpec, connect: Connect) {
  const models = connect(baseUrl);
  return { chat: models.chat(name), responses: models.responses(name) };
}

/** A dated `api-version` goes with a deployment's own path, where there is no Responses API. */
function azureModels(spec: ModelSpec, connect: Connect) {
  if (!spec.baseUrl) return openAiModels(spec, connect);
  const { origin, pathname, search } = new URL(spec.baseUrl);
  const [path = "", deployment] = pathname.replace(/\/+$/, "").split("/deployments/");
  const resource = origin + (path || "/openai");
  const dated = /api-version=\d[^&]*/;
  if (!deployment && (!dated.test(search) || path.endsWith("/v1")))
    return openAiModels({ ...spec, baseUrl: resource + search }, connect);
  const name = deployment?.split("/")[0] ?? spec.name;
  return {
    chat: connect(resource + search, { useDeploymentBasedUrls: true }).chat(name),
    responses: connect(`${resource}/v1${search.replace(dated, "api-version=v1")}`).responses(name),
  };
}

/**
 * Chat completions take more settings, such as `seed`, and more servers have them. So the Responses
 * API is for the requests that need it, or that the server has refused on the other.
 */
function eitherApi(name: string, chat: Client, responses: Client): Client {
  return (request, context) => {
    const { without } = context;
    const usual: Feature = needsResponses(name, request) ? "responsesApi" : "chatApi";
    const switched = without.includes(usual);
    if (!switched) context.sent.push(usual);
    return ((usual === "responsesApi") === switched ? chat : responses)(request, context);
  };
}

function needsResponses(name: string, { tools, messages }: ModelRequest): boolean {
  const linksFile = messages
    .flatMap(({ content }) => (typeof content === "string" ? [] : content))
    .filter((part) => part.type === "file" && /^https?:/i.test(part.data))
    .some((part) => part.type === "file" && !attachmentOf(part).mediaType.startsWith("image/"));
  return (
    linksFile || RESPONSES_ONLY.test(name) || (tools.length > 0 && RESPONSES_FOR_TOOLS.test(name))
  );
}
