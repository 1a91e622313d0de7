// From a provider's envelope to one turn: an answer, a job or an evidence action.
import type { Invalid, Rejection, Turn, Verdict } from "../contract/calls.ts";
import { canonical, isObject, jsonBytes } from "../contract/json.ts";
import type { Issue } from "../contract/outcome.ts";
import { MAX_EVIDENCE_CHARS } from "../contract/sizes.ts";
import { clip } from "../contract/text.ts";
import type { ModelReply, ToolCall } from "../models/model.ts";
import { applyPatch, asPatch } from "../validation/patch.ts";
import { type Reading, readReply } from "../validation/read-reply.ts";
import { shapeOf } from "../validation/shape.ts";
import { type Case, invalid, judge, policyBeforeSchema } from "./judge.ts";
import { JOB_TOOL, type TurnPlan } from "./request.ts";

const NOT_A_PATCH = {
  code: "patch_invalid",
  message: "Give the list of operations itself, with nothing round it.",
  path: "",
};

export interface TurnCase extends Case, TurnPlan {
  rejection?: Rejection;
}

export interface ReadTurn {
  turn: Turn;
  /** The part of the reply that was judged. */
  text: string;
  recovered?: string[];
}

/** Other names for the same two finish reasons. */
export function normalFinishReason(reason: string | undefined): string | undefined {
  if (/^(max_tokens|max_output_tokens|model_context_window_exceeded)$/.test(reason ?? ""))
    return "length";
  return /^content[-_]filter$/.test(reason ?? "") ? "refusal" : reason;
}

export async function readTurn(reply: ModelReply, subject: TurnCase): Promise<ReadTurn> {
  const calls = distinctCalls(reply.toolCalls);
  const [call] = calls;
  const text = call ? calls.map((each) => each.text).join("\n") : (reply.text ?? "");
  const read = (part: string) => readReply(part, shapeFor(subject), reply.finishReason);

  // The policy sees every value in the envelope, whichever of them turns out to be the answer.
  const readings = (call ? [...calls.map((each) => each.text), reply.text ?? ""] : [text]).map(
    read,
  );
  const reading = readings[0]!;
  const answer = (verdict: Verdict, shown = text): ReadTurn => ({
    turn: { kind: "answer", verdict },
    text: shown,
  });
  const refuse = async (code: string, message: string, shown = text) =>
    answer(
      (await policyBeforeSchema(
        readings.flatMap((each) => each.candidates),
        subject,
      )) ?? keepingEarlier(subject, { code, message, path: "" }, shown),
      shown,
    );

  if (reply.finishReason === "refusal")
    return refuse("refusal", `The model refused: ${clip(text, 200) || "no reason given"}`);
  if (!call && text.trim() === "" && reply.reasoning) {
    const code = reply.finishReason === "length" ? "truncated" : "empty";
    return refuse(code, "The reply holds reasoning but no answer after it.");
  }
  const shown = calls.map(({ name, text: args }) => `${name}(${args})`).join("\n");
  const role = call ? roleOf(call.name, subject) : "answer";
  if (calls.length > 1 && !sameAnswer(calls, readings)) {
    return refuse(
      "ambiguous",
      `The reply makes ${calls.length} different tool calls. Make exactly one.`,
      shown,
    );
  }
  if (role === "barred")
    return refuse(
      "tool_not_allowed",
      `The tool ${call!.name} may not be called now, and was not run.`,
      shown,
    );
  const flaw = reply.toolCalls?.map((each) => hiddenFlaw(each, reply.finishReason)).find(Boolean);
  if (flaw) return refuse(...flaw);
  const beside = readings.at(-1)!;
  if (
    role === "answer" &&
    reading.ok &&
    beside.ok &&
    canonical(beside.value) !== canonical(reading.value)
  ) {
    return refuse(
      "ambiguous",
      "The text and the tool call give different answers. Give exactly one.",
    );
  }
  if (role === "action") {
    const args = readReply(text.trim() || "{}", shapeOf({ type: "object" }), reply.finishReason);
    if (!args.ok)
      return refuse(
        args.error.code,
        `The arguments of ${call!.name}: ${args.error.message}`,
        shown,
      );
    if (jsonBytes(args.value) > MAX_EVIDENCE_CHARS)
      return refuse("too_large", `The arguments of ${call!.name} are too long.`, shown);
    return { turn: { kind: "action", action: call!.name, args: args.value }, text: shown };
  }

  const elsewhere = await policyBeforeSchema(
    readings.slice(1).flatMap((each) => each.candidates),
    subject,
  );
  const verdict = elsewhere ?? (await judgePatchOrValue(reading, text, subject));
  return {
    turn: { kind: role, verdict },
    text,
    recovered: reading.ok && reading.recovered.length > 0 ? reading.recovered : undefined,
  };
}

function distinctCalls(calls: ToolCall[] = []): { name: string; text: string }[] {
  const written = calls.map(({ name, arguments: args }) => ({
    name,
    text: typeof args === "string" ? args : JSON.stringify(args ?? {}),
  }));
  return [...new Map(written.map((call) => [`${call.name} ${call.text}`, call])).values()];
}

/** Arguments that arrive already parsed look whole and exact even when they are not. */
function hiddenFlaw(
  call: ToolCall,
  finishReason?: string,
): [code: string, message: string] | undefined {
  if (typeof call.arguments === "string") return undefined;
  if (finishReason === "length")
    return ["truncated", "The tool call was cut off at the output limit. Make it shorter."];
  let rounded = false;
  JSON.stringify(
    call.arguments,
    (_key, part: unknown) => (
      (rounded ||= Number.isInteger(part) && !Number.isSafeInteger(part)),
      part
    ),
  );
  return rounded
    ? ["number_inexact", `Whole numbers must lie within ±${Number.MAX_SAFE_INTEGER}.`]
    : undefined;
}

function sameAnswer(calls: { name: string }[], readings: Reading[]): boolean {
  const keys = calls.map(({ name }, index) => {
    const reading = readings[index]!;
    return reading.ok ? `${name} ${canonical(reading.value)}` : index;
  });
  return new Set(keys).size === 1;
}

/** Where a task names no tool for its answer, the arguments of any tool it does not know are one. */
function roleOf(name: string, { task, action }: TurnCase): "answer" | "job" | "action" | "barred" {
  const { answerTool, evidence } = task.definition;
  if (name === JOB_TOOL) return task.offersJobTool ? "job" : "barred";
  if (name === action?.name) return "action";
  if (answerTool !== undefined) return name === answerTool ? "answer" : "barred";
  return evidence ? "barred" : "answer";
}

function shapeFor({ schema: { shape }, repair }: TurnCase) {
  return repair === "patch" ? { ...shape, keys: new Set([...shape.keys, "op"]) } : shape;
}

/** A turn that held no answer leaves the one before it, and its errors, in the model's view. */
function keepingEarlier({ task, rejection }: TurnCase, error: Issue, text = ""): Invalid {
  if (!rejection) return invalid(task, [error], text);
  const earlier = rejection.errors.filter(({ code }) => code !== error.code);
  return { ...invalid(task, [error, ...earlier], rejection.reply), offer: rejection.offer };
}

async function judgePatchOrValue(
  reading: Reading,
  text: string,
  subject: TurnCase,
): Promise<Verdict> {
  if (subject.repair !== "patch") return judge(reading, text, subject);
  const { keys } = subject.schema.shape;
  const applied = reading.candidates.map((value) => {
    const operations = asPatch(value);
    if (operations) return applyPatch(subject.rejection!.reply, operations);
    // A wrapper round a patch would pass a schema that requires nothing.
    const wrapped =
      isObject(value) &&
      Object.entries(value).some(
        ([key, part]) => !keys.has(key) && Array.isArray(part) && asPatch(part)?.length,
      );
    return wrapped ? { error: NOT_A_PATCH } : { value };
  });
  const candidates = applied.flatMap((each) => ("value" in each ? [each.value] : []));
  const [first] = applied;
  if (reading.ok && first && "value" in first)
    return judge({ ...reading, value: first.value, candidates }, text, subject);
  const error = reading.ok ? (first as { error: Issue }).error : reading.error;
  const forbidden = await policyBeforeSchema(candidates, subject);
  return forbidden ?? keepingEarlier(subject, error);
}
