// From a reply to one turn: an answer, a job or an evidence action.
import type { Rejection, Turn, Verdict } from "../contract/calls.ts";
import { issue } from "../contract/issue.ts";
import { JOB_TOOL } from "../contract/names.ts";
import type { Issue } from "../contract/outcome.ts";
import { MAX_EVIDENCE_CHARS } from "../contract/sizes.ts";
import type { ModelReply } from "../models/model.ts";
import { isObject, type Json, jsonBytes } from "../support/json.ts";
import { quotableInput } from "../task/prompt.ts";
import { applyPatch, asPatch } from "../validation/patch.ts";
import { type Reading, readReply } from "../validation/reader/read-reply.ts";
import { wrapperIn } from "../validation/reader/wrapper.ts";
import { shapeOf } from "../validation/shape.ts";
import { type Envelope, openEnvelope } from "./envelope.ts";
import { type Case, invalid, judge, policyBeforeSchema } from "./judge.ts";
import type { TurnPlan } from "./request.ts";

interface TurnCase extends Case, TurnPlan {
  rejection?: Rejection;
}

interface ReadTurn {
  turn: Turn;
  /** The part of the reply that was judged. */
  text: string;
  recovered?: string[];
}

const ANY_OBJECT = shapeOf({ type: "object" });

export async function readTurn(reply: ModelReply, subject: TurnCase): Promise<ReadTurn> {
  const { shape } = subject.schema;
  const patching = subject.repair === "patch";
  const envelope = openEnvelope(
    reply,
    patching ? { ...shape, keys: new Set([...shape.keys, "op"]) } : shape,
    quotableInput(subject.task.definition, subject.input),
  );
  const { tool, text, reading, others, shown } = envelope;
  const role = roleOf(tool, subject);
  const refuse = async (error: Issue): Promise<ReadTurn> => {
    const verdict = await noAnswer(subject, error, [...reading.candidates, ...others], shown);
    return { turn: { kind: "answer", verdict }, text: shown };
  };

  if (envelope.problem) return refuse(envelope.problem);
  if (role === "barred")
    return refuse(
      issue("tool_not_allowed", `The tool ${tool} may not be called now, and was not run.`),
    );
  if (role === "answer" && envelope.contradicted) {
    return refuse(
      issue("ambiguous", "The text and the tool call give different answers. Give exactly one."),
    );
  }
  if (role === "action") {
    const args = readReply(text.trim() || "{}", ANY_OBJECT, reply.finishReason);
    if (!args.ok)
      return refuse(issue(args.error.code, `The arguments of ${tool}: ${args.error.message}`));
    if (jsonBytes(args.value) > MAX_EVIDENCE_CHARS)
      return refuse(issue("too_large", `The arguments of ${tool} are too long.`));
    return { turn: { kind: "action", action: tool!, args: args.value }, text: shown };
  }

  const verdict = await (patching
    ? judgePatch(envelope, subject)
    : judgeWhole(reading, envelope, subject));
  const recovered = reading.ok && reading.recovered.length > 0 ? reading.recovered : undefined;
  return { turn: { kind: role, verdict }, text, recovered };
}

/** A wrapper that the schema rejects keeps the schema's errors, which name the missing fields. */
async function judgeWhole(
  reading: Reading,
  { text, others }: Envelope,
  subject: TurnCase,
): Promise<Verdict> {
  const { schema } = subject;
  const error = reading.ok && wrapperIn(reading.value, schema.json);
  if (!error || "errors" in (await schema.validate(reading.value)))
    return judge(reading, text, subject, others);
  return judge({ ok: false, candidates: reading.candidates, error }, text, subject, others);
}

/** Where a task names no tool for its answer, the arguments of any tool it does not know are one. */
function roleOf(tool: string | undefined, { task, action }: TurnCase): Turn["kind"] | "barred" {
  const { answerTool, evidence } = task.definition;
  if (tool === undefined || tool === answerTool) return "answer";
  if (tool === JOB_TOOL) return task.offersJobTool ? "job" : "barred";
  if (tool === action?.name) return "action";
  return answerTool || evidence ? "barred" : "answer";
}

/** A turn that held no answer leaves the one before it, and its errors, in the model's view. */
async function noAnswer(
  subject: TurnCase,
  error: Issue,
  values: Json[],
  text: string,
): Promise<Verdict> {
  const { task, rejection } = subject;
  const forbidden = await policyBeforeSchema(values, subject);
  if (forbidden || !rejection) return forbidden ?? invalid(task, [error], text);
  const earlier = rejection.errors.filter(({ code }) => code !== error.code);
  return { ...invalid(task, [error, ...earlier], rejection.reply), offer: rejection.offer };
}

/** Judges the value that a patch makes of the last one, or a whole value sent in its place. */
function judgePatch(envelope: Envelope, subject: TurnCase): Promise<Verdict> {
  const { reading, text, others } = envelope;
  const results = reading.candidates.map((value) => patched(value, subject));
  const candidates = results.flatMap((result) => ("value" in result ? [result.value] : []));
  if (!reading.ok) return noAnswer(subject, reading.error, [...others, ...candidates], text);
  const result = results[0]!;
  if ("error" in result) return noAnswer(subject, result.error, [...others, ...candidates], text);
  return judgeWhole({ ...reading, value: result.value, candidates }, envelope, subject);
}

function patched(value: Json, { rejection, schema }: TurnCase): { value: Json } | { error: Issue } {
  const operations = asPatch(value);
  if (operations) return applyPatch(rejection!.reply, operations);
  // A wrapper round a patch would pass a schema that requires nothing.
  const strays = isObject(value)
    ? Object.keys(value).filter((key) => !schema.shape.keys.has(key))
    : [];
  if (!strays.some((key) => asPatch((value as Record<string, Json>)[key]!)?.length))
    return { value };
  return {
    error: issue("patch_invalid", "Give the list of operations itself, with nothing round it."),
  };
}
