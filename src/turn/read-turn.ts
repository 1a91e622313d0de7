// From a reply to one turn: an answer, a job or an evidence action.
import type { Rejection, Turn, Verdict } from "../contract/calls.ts";
import { issue } from "../contract/issue.ts";
import type { ModelReply } from "../contract/messages.ts";
import { JOB_TOOL } from "../contract/names.ts";
import type { Issue } from "../contract/outcome.ts";
import { MAX_EVIDENCE_CHARS } from "../contract/sizes.ts";
import { type Json, jsonBytes } from "../support/json.ts";
import { quotableInput } from "../task/prompt-templates.ts";
import { type Reading, readReply } from "../validation/reader/read-reply.ts";
import { wrapperIn } from "../validation/reader/wrapper.ts";
import { ANY_OBJECT, type Shape } from "../validation/shape.ts";
import { edited, shapeWithEdits } from "./edits.ts";
import { type Envelope, openEnvelope } from "./envelope.ts";
import { type Case, judge, policyBeforeSchema } from "./judge.ts";
import { readToolCalls } from "./read-tool-calls.ts";
import { invalid } from "./rejection.ts";
import type { TurnPlan } from "./request.ts";

export interface TurnCase extends Case, TurnPlan {
  rejection?: Rejection;
}

export interface ReadTurn {
  turn: Turn;
  /** The part of the reply that was judged. */
  text: string;
  recovered?: string[];
}

const asksForEdits = ({ repair }: TurnCase) => repair === "patch" || repair === "fields";
const fieldsAsked = ({ repair, rejection }: TurnCase) =>
  repair === "fields" ? rejection!.fields! : [];

/** What the reply's value may look like in this turn. */
export function shapeFor(subject: TurnCase): Shape {
  const { shape } = subject.schema;
  return asksForEdits(subject) ? shapeWithEdits(shape, fieldsAsked(subject)) : shape;
}

export async function readTurn(reply: ModelReply, subject: TurnCase): Promise<ReadTurn> {
  const { task, input } = subject;
  if (task.toolbox) return readToolCalls(reply, task.toolbox, subject);
  const envelope = openEnvelope(reply, shapeFor(subject), quotableInput(task.definition, input));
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

  const verdict = await (asksForEdits(subject)
    ? judgeEdits(envelope, subject)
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
  if (!error) return judge(reading, text, subject, others);
  if (!("errors" in (await schema.validate(reading.value))))
    return judge({ ok: false, candidates: reading.candidates, error }, text, subject, others);
  // Mending those fields would leave the wrapper beside them.
  const verdict = await judge(reading, text, subject, others);
  return verdict.kind === "invalid" ? { ...verdict, fields: undefined, slip: false } : verdict;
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
  const { rejection } = subject;
  const forbidden = await policyBeforeSchema(values, subject);
  if (forbidden || !rejection) return forbidden ?? invalid(subject, [error], text);
  const { reply, errors, offer, narrowed, digest } = rejection;
  const earlier = errors.filter(({ code }) => code !== error.code);
  return { ...invalid(subject, [error, ...earlier], reply), offer, narrowed, digest };
}

/** Judges the value that some fields or a patch make of the last one, or a whole value in its place. */
function judgeEdits(envelope: Envelope, subject: TurnCase): Promise<Verdict> {
  const { reading, text } = envelope;
  const edit = (value: Json) =>
    edited(value, subject.rejection!, fieldsAsked(subject), subject.schema.shape);
  const valuesOf = (results: ReturnType<typeof edit>[]) =>
    results.flatMap((result) => ("value" in result ? [result.value] : []));
  const results = reading.candidates.map(edit);
  const candidates = valuesOf(results);
  const others = valuesOf(envelope.others.map(edit));
  const result = reading.ok ? results[0]! : reading;
  if ("error" in result) return noAnswer(subject, result.error, [...others, ...candidates], text);
  const whole = { ok: true as const, value: result.value, candidates, recovered: [] };
  return judgeWhole(whole, { ...envelope, others }, subject);
}
