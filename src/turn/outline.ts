// A task as a run records it at its start.
import { JOB_TOOL } from "../contract/names.ts";
import type { Outline, PinnedTask } from "../contract/pinned.ts";
import { digestOf } from "../support/digest.ts";
import { defined } from "../support/json.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { type AnyTask, isTemplated } from "../task/task.ts";

type Described = PinnedTask & { outline: Outline };

const descriptions = new WeakMap<AnyTask, Described>();

export function describeTask(task: AnyTask): Described {
  if (!descriptions.has(task)) descriptions.set(task, describe(task));
  return descriptions.get(task)!;
}

function describe(task: AnyTask): Described {
  const { definition, offersJobTool } = task;
  const { repair = "auto", answerTool, version, system, messages, prompt } = definition;
  const model = task.models[0]!.name;
  const outline = outlineOf(task);
  const schema = digestOf([outline.schema, outline.schemaFrom, version]);
  const source = [system, messages, prompt].map((part) =>
    typeof part === "function" ? String(part) : part,
  );
  return {
    model,
    repair,
    answerTool,
    offersJobTool,
    templated: isTemplated(task),
    digests: {
      outline: digestOf(outline),
      schema,
      model: digestOf([model, definition.providerOptions]),
    },
    definition: digestOf([source, schema]),
    outline,
  };
}

function outlineOf(task: AnyTask): Outline {
  const { system, messages, prompt, schemaFrom, answerTool, evidence = [] } = task.definition;
  const answerTools = [];
  if (answerTool) answerTools.push({ name: answerTool, description: "Submit your answer." });
  if (task.offersJobTool)
    answerTools.push({
      name: JOB_TOOL,
      description: "Send a job to the scheduler now, and get its receipt.",
    });
  return {
    templates: isTemplated(task)
      ? ({ system, messages, prompt } as Outline["templates"])
      : undefined,
    schema: schemaFrom === undefined ? task.schemaFor(undefined).json : undefined,
    schemaFrom,
    instruction: answerTool
      ? `Answer by calling ${answerTool}, with JSON arguments.`
      : "Answer with one JSON value and nothing else.",
    schemaIntroduction: "It must be valid under this JSON Schema:",
    answerTools,
    actions: evidence.map(({ name, description, parameters = { type: "object" } }) => ({
      name,
      description,
      parameters,
    })),
    structuredOutput: task.definition.structuredOutput !== false,
    settings: settingsOf(task.definition),
  };
}

function settingsOf(definition: TaskDefinition): Outline["settings"] {
  const { temperature, topP, topK, seed, presencePenalty, frequencyPenalty } = definition;
  const { stopSequences, maxOutputTokens } = definition;
  return defined({
    temperature,
    topP,
    topK,
    seed,
    presencePenalty,
    frequencyPenalty,
    stopSequences,
    maxOutputTokens,
  });
}
