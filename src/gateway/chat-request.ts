// From a chat completion request to the options of a run.
import type { RunOptions } from "../client.ts";
import { type SomeLimits, someLimitsSchema } from "../contract/limits.ts";
import { parseRequest, requestSchema, requireDraftForErrors } from "../contract/request.ts";
import { messageOf } from "../support/errors.ts";
import { defined } from "../support/json.ts";
import { parseOrExplain } from "../support/parse.ts";
import { toMessages } from "../task/messages.ts";
import { type ChatFields, readChatFields } from "./chat-fields.ts";
import { invalidRequest, reading, Refusal } from "./errors.ts";
import type { GatewayInput, GatewayTask } from "./task.ts";

export interface ChatRequest {
  run: RunOptions<GatewayInput> & { input: GatewayInput };
  /** Present if the answer is wanted as events. */
  stream?: { withUsage: boolean };
}

export interface Incoming {
  body: string;
  header: (name: string) => string | undefined;
}

export const KEY_HEADER = "Idempotency-Key";
const LIMITS_HEADER = "Mendloop-Limits";
const LONGEST_KEY = 255;

/** Throws a `Refusal` for whatever would keep the run from reaching the model. */
export function readChatRequest(
  { body, header }: Incoming,
  task: GatewayTask,
  defaultModel?: string,
): ChatRequest {
  const fields = readChatFields(parseBody(body));
  const { stream, stream_options: streamOptions, mendloop: draft = {} } = fields;
  const input = inputOf({ model: defaultModel, ...fields });
  const request = { input, ...draft, limits: limitsIn(header(LIMITS_HEADER)) };
  reading("messages", () => toMessages(input.messages, "messages"));
  reading("mendloop", () => requireDraftForErrors(draft, "mendloop"));
  requireUsable(task, input);
  reading(undefined, () => parseRequest({ task: task.name, ...request }));
  return {
    run: { ...request, id: idIn(header(KEY_HEADER)), trace: traceIn(header) },
    stream: stream ? { withUsage: streamOptions?.include_usage ?? false } : undefined,
  };
}

/** A task's errors name its own fields, and a client knows them by the request's. */
function requireUsable(task: GatewayTask, input: GatewayInput): void {
  try {
    task.forInput(input);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const message = messageOf(error)
      .replace(/^request: /, "")
      .replace(/^schema\b/, "response_format");
    const param = /^(response_format|tools|model)\b/.exec(message)?.[0];
    throw invalidRequest({ code: "invalid_value", message, param });
  }
}

function parseBody(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw invalidRequest({ code: "invalid_json", message: "The body is not valid JSON." });
  }
}

function inputOf(fields: ChatFields): GatewayInput {
  const schema = schemaOf(fields);
  const stops = [fields.stop ?? []].flat().filter(Boolean);
  return {
    model: required(fields.model, "model"),
    messages: required(fields.messages, "messages"),
    ...toolsOf(fields, schema !== undefined),
    ...defined({
      schema,
      maxOutputTokens: fields.max_completion_tokens ?? fields.max_tokens,
      temperature: fields.temperature,
      topP: fields.top_p,
      seed: fields.seed,
      presencePenalty: fields.presence_penalty,
      frequencyPenalty: fields.frequency_penalty,
      stopSequences: stops.length > 0 ? stops : undefined,
      passedOn: fields.passedOn,
    }),
  };
}

function required<T>(value: T | undefined, param: string): T {
  if (value !== undefined) return value;
  const message = `${param}: is missing; add it`;
  throw invalidRequest({ code: "missing_required_parameter", message, param });
}

function schemaOf({ response_format: format }: ChatFields): GatewayInput["schema"] {
  if (format?.type === "json_object") return { type: "object" };
  if (format?.type !== "json_schema") return undefined;
  const { description, schema } = format.json_schema;
  return description ? { description, ...schema } : schema;
}

/** A schema with no tools makes an ordinary task. With neither, an empty list asks for text. */
function toolsOf(fields: ChatFields, hasSchema: boolean): Partial<GatewayInput> {
  const { tools, toolChoice } = offered(fields);
  const demandsCall = toolChoice === "required" || typeof toolChoice === "object";
  if (tools.length === 0 && !demandsCall) return hasSchema ? {} : { tools: [] };
  return defined({
    tools: tools.map(({ function: { name, description, parameters } }) => ({
      name,
      ...(description && { description }),
      ...(parameters && Object.keys(parameters).length > 0 && { parameters }),
    })),
    toolChoice,
    parallelToolCalls: fields.parallel_tool_calls,
  });
}

function offered({ tools = [], tool_choice: choice }: ChatFields) {
  if (typeof choice !== "object") return { tools, toolChoice: choice };
  if (choice.type === "function") return { tools, toolChoice: choice.function };
  const { mode, tools: allowed } = choice.allowed_tools;
  const names = new Set(allowed.map((tool) => tool.function.name));
  return { tools: tools.filter((tool) => names.has(tool.function.name)), toolChoice: mode };
}

/** The header's form is `maxAttempts=1, deadline=10s`. */
function limitsIn(header: string | undefined): SomeLimits | undefined {
  if (!header) return undefined;
  const pairs = header.split(",").map((pair) => {
    const [, name = pair.trim(), value = ""] = /^\s*(\w+)\s*=(.*)$/.exec(pair) ?? [];
    return [name, /^\s*[\d.]+\s*$/.test(value) ? Number(value) : value.trim()];
  });
  return reading(LIMITS_HEADER, () =>
    parseOrExplain(someLimitsSchema, Object.fromEntries(pairs), LIMITS_HEADER),
  );
}

/** The header's standard puts the key in quotes, and most clients do not. */
function idIn(header: string | undefined): string | undefined {
  const id = header?.replace(/^"(.*)"$/, "$1");
  if (id === undefined || (id.trim() !== "" && id.length <= LONGEST_KEY)) return id;
  const message = `${KEY_HEADER}: use from 1 to ${LONGEST_KEY} characters`;
  throw invalidRequest({ code: "invalid_value", message, param: KEY_HEADER });
}

/** The W3C asks that headers which cannot be used are ignored. */
function traceIn(header: Incoming["header"]): RunOptions["trace"] {
  const [traceparent, tracestate] = [header("traceparent"), header("tracestate")];
  if (!traceparent) return undefined;
  return requestSchema.shape.trace.safeParse({ traceparent, tracestate }).data;
}
