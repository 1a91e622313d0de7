// From a reply to the answer of a task that has tools: any number of calls, or text.
import type { Rejection } from "../contract/calls.ts";
import { issue } from "../contract/issue.ts";
import type { ModelReply, ToolCall } from "../contract/messages.ts";
import type { Issue } from "../contract/outcome.ts";
import { isCutOff } from "../models/finish-reasons.ts";
import { liftTextCalls } from "../models/text-calls.ts";
import { canonical, defined, isObject, type Json } from "../support/json.ts";
import { quotableInput } from "../task/prompt-templates.ts";
import type { ToolAnswer, Toolbox } from "../task/toolbox.ts";
import { type Reading, readReply } from "../validation/reader/read-reply.ts";
import { wrapperIn } from "../validation/reader/wrapper.ts";
import type { Schema } from "../validation/schema.ts";
import { ANY_OBJECT } from "../validation/shape.ts";
import { argumentsText, problemOf } from "./envelope.ts";
import { judge, policyBeforeSchema } from "./judge.ts";
import type { ReadTurn, TurnCase } from "./read-turn.ts";
import { invalid } from "./rejection.ts";

const EMPTY = issue("empty", "The reply is empty.");
const CALLS_CUT_OFF = issue(
  "truncated",
  "The tool calls were cut off at the output limit. Make them shorter.",
);

export async function readToolCalls(
  reply: ModelReply,
  toolbox: Toolbox,
  subject: TurnCase,
): Promise<ReadTurn> {
  const { task, input, rejection, repair } = subject;
  const made = reply.toolCalls ?? [];
  const calls = repair === "regenerate" ? withKeptCalls(made, rejection!) : made;
  const text = reply.text ?? "";
  const cutOff = isCutOff(reply.finishReason);
  const errors: Issue[] = [];
  const read = (reading: Reading, schema: Schema | undefined, at: string): Json => {
    const error = reading.ok ? wrapperIn(reading.value, schema?.json) : reading.error;
    if (error) errors.push({ ...error, path: at + error.path });
    return reading.ok ? reading.value : (reading.candidates[0] ?? null);
  };

  const answer: ToolAnswer = {
    toolCalls: calls.map((call, index) => {
      const schema = toolbox.schemaOf(call.name);
      const reading = readReply(argumentsText(call).trim() || "{}", schema?.shape ?? ANY_OBJECT);
      const args = read(reading, schema, `/toolCalls/${index}/arguments`);
      return { ...defined({ id: call.id }), name: call.name, arguments: args };
    }),
    text: text || null,
  };
  const { textSchema, choice } = toolbox;
  if (calls.length === 0 && textSchema && (choice === "auto" || choice === "none")) {
    const quotable = quotableInput(task.definition, input);
    const reading = readReply(text, textSchema.shape, cutOff ? "length" : undefined, quotable);
    answer.value = read(reading, textSchema, "/value");
  }

  // Free text that was cut off is still text, but a list of calls may lack its last ones.
  const problem =
    problemOf(reply, {
      readable: errors.length === 0 && (calls.length > 0 || "value" in answer),
    }) ??
    (cutOff && calls.length > 0 ? CALLS_CUT_OFF : undefined) ??
    (calls.length === 0 && !text.trim() ? EMPTY : undefined);
  const shown = calls.map(asText).join("\n") || text;
  const problems = problem ? [problem] : errors;
  const verdict =
    problems.length > 0
      ? ((await policyBeforeSchema([answer], subject)) ??
        invalid(
          subject,
          [...problems, ...(problem ? [] : await otherErrors(answer, errors, toolbox))],
          shown,
        ))
      : await judge(
          { ok: true, value: answer, candidates: [answer], recovered: [] },
          shown,
          subject,
        );
  return { turn: { kind: "answer", verdict }, text: shown };
}

/** One repair should mend every call, so those that could be read are checked beside the rest. */
async function otherErrors(answer: ToolAnswer, unread: Issue[], { schema }: Toolbox) {
  const result = await schema.validate(answer);
  const partOf = ({ path }: Issue) => /^\/toolCalls\/\d+\/\w+|^\/value/.exec(path)?.[0];
  const isNews = (error: Issue) => !unread.some((each) => partOf(each) === partOf(error));
  return "errors" in result ? result.errors.filter(isNews) : [];
}

/** A model that copies this form has made a call, as `liftTextCalls` reads it. */
function asText(call: ToolCall): string {
  return `<tool_call>${JSON.stringify({ name: call.name, arguments: valueOf(call) })}</tool_call>`;
}

/** The arguments, or their text where that is not JSON. */
function valueOf(call: ToolCall): Json {
  const reading = readReply(argumentsText(call), ANY_OBJECT);
  return reading.ok && isObject(reading.value) ? reading.value : argumentsText(call);
}

/** Asked for all its calls again, a model may make only the wrong ones. The others must not be lost. */
function withKeptCalls(calls: ToolCall[], { reply, errors }: Rejection): ToolCall[] {
  const earlier = liftTextCalls({ text: reply }).toolCalls ?? [];
  const isWrong = earlier.map((_, index) =>
    errors.some(({ path }) => !path || `${path}/`.startsWith(`/toolCalls/${index}/`)),
  );
  const meaningOf = (call: ToolCall) => canonical([call.name, valueOf(call)]);
  const kept = new Set(earlier.filter((_, index) => !isWrong[index]).map(meaningOf));
  const onlyTheWrong =
    calls.length === isWrong.filter(Boolean).length &&
    !calls.some((call) => kept.has(meaningOf(call)));
  if (!onlyTheWrong) return calls;
  const unused = [...calls];
  return earlier.map((call, index) => (isWrong[index] ? unused.shift()! : call));
}
