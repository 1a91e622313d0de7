// From a run's outcome to a chat completion, its events, or an error.
import type { Failed, Outcome, Stopped, Success } from "../contract/outcome.ts";
import { isCutOff } from "../models/finish-reasons.ts";
import { digestOf } from "../support/digest.ts";
import type { Json } from "../support/json.ts";
import type { ToolAnswer } from "../task/toolbox.ts";
import { errorBody } from "./errors.ts";
import type { GatewayInput } from "./task.ts";

export function completionOf(outcome: Success, input: GatewayInput) {
  const answer = answerIn(outcome, input);
  const { toolCalls, text, value } = answer;
  const message = {
    role: "assistant",
    content: value === undefined ? text : JSON.stringify(value),
    refusal: null,
    ...(toolCalls.length > 0 && { tool_calls: callsOf(answer, outcome.operation) }),
  };
  const reason = finishReasonOf(answer, outcome);
  return {
    id: outcome.operation,
    object: "chat.completion",
    created: Math.floor(Date.now() / 1000),
    model: input.model,
    choices: [{ index: 0, message, logprobs: null, finish_reason: reason }] as const,
    usage: usageOf(outcome),
    mendloop: outcome,
  };
}

/** The whole stream at once. The outcome is on its last event. */
export function eventsOf(completion: ReturnType<typeof completionOf>, withUsage: boolean): string {
  const { choices, usage, mendloop, ...envelope } = completion;
  const { tool_calls: calls = [], ...said } = choices[0].message;
  const event = (delta: object, reason: string | null = null): object => ({
    choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }],
    ...(withUsage && { usage: null }),
  });
  const events = [
    event(said),
    ...calls.map((call, index) => event({ tool_calls: [{ index, ...call }] })),
    event({}, choices[0].finish_reason),
    ...(withUsage ? [{ choices: [], usage }] : []),
  ];
  Object.assign(events.at(-1)!, { mendloop });
  return events
    .map((each) => JSON.stringify({ ...envelope, object: "chat.completion.chunk", ...each }))
    .concat("[DONE]")
    .map((data) => `data: ${data}\n\n`)
    .join("");
}

export function errorOf(outcome: Stopped | Failed) {
  const { status: type, reason: code, nextAction: message } = outcome;
  return { ...errorBody({ type, code, message }), usage: usageOf(outcome), mendloop: outcome };
}

function answerIn({ value }: Success, { tools }: GatewayInput): ToolAnswer {
  return tools ? (value as ToolAnswer) : { toolCalls: [], text: null, value: value as Json };
}

/** Where the model's ids will not do, they are made from the run's, so that they never change. */
function callsOf({ toolCalls }: ToolAnswer, operation: string) {
  const distinct = new Set(toolCalls.flatMap(({ id }) => id || [])).size === toolCalls.length;
  return toolCalls.map(({ id, name, arguments: args }, index) => ({
    id: distinct ? id : `call_${digestOf([operation, index])}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
}

/** Only free text is accepted when it was cut off. */
function finishReasonOf({ toolCalls, value }: ToolAnswer, { steps }: Outcome): string {
  if (toolCalls.length > 0) return "tool_calls";
  return value === undefined && isCutOff(steps.at(-1)?.finishReason) ? "length" : "stop";
}

function usageOf({ usage: { inputTokens, outputTokens } }: Outcome) {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
}
