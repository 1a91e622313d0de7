// A task as a run records it at its start.
import { JOB_TOOL } from "../contract/names.ts";
import type { Outline, PinnedTask } from "../contract/pinned.ts";
import { digestOf } from "../support/digest.ts";
import { defined } from "../support/json.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { toMessages } from "../task/messages.ts";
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
  const { repairModel, evidence } = definition;
  const model = task.models[0]!.name;
  const outline = outlineOf(task);
  const schema = digestOf([outline.schema, outline.schemaFrom, version, ...(outline.tools ?? [])]);
  const source = [system, messages, prompt].map((part) =>
    typeof part === "function" ? String(part) : part,
  );
  return {
    model,
    models: task.models.map(({ name, requestsPerMinute }, index) => ({
      name,
      role: index === 0 ? "model" : index === 1 && repairModel ? "repairModel" : "fallback",
      requestsPerMinute,
    })),
    repair,
    answerTool,
    offersJobTool,
    hasTools: task.toolbox && true,
    firstAction: evidence?.find(({ offeredFirst }) => offeredFirst)?.name,
    goesOnElsewhere: definition.goesOnElsewhere,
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
  const { toolbox } = task;
  const answerTools = [];
  if (answerTool) answerTools.push({ name: answerTool, description: "Submit your answer." });
  if (task.offersJobTool)
    answerTools.push({
      name: JOB_TOOL,
      description: "Send a job to the scheduler now, and get its receipt.",
    });
  return {
    templates: isTemplated(task)
      ? ({
          system,
          messages: Array.isArray(messages) ? toMessages(messages, "messages") : messages,
          prompt,
        } as Outline["templates"])
      : undefined,
    schema: schemaFrom === undefined ? task.schemaFor(undefined).json : undefined,
    schemaFrom,
    instruction: instructionFor(task),
    schemaIntroduction: "It must be valid under this JSON Schema:",
    answerTools,
    actions: evidence.map(({ name, description, parameters = { type: "object" } }) => ({
      name,
      description,
      parameters,
    })),
    tools: toolbox?.tools,
    toolChoice: toolbox?.tools.length ? task.definition.toolChoice : undefined,
    structuredOutput: task.definition.structuredOutput !== false,
    settings: settingsOf(task.definition),
  };
}

function instructionFor({ definition: { answerTool }, toolbox }: AnyTask): string {
  if (answerTool) return `Answer by calling ${answerTool}, with JSON arguments.`;
  if (!toolbox) return "Answer with one JSON value and nothing else.";
  return toolbox.textSchema
    ? "Unless you call a tool, answer with one JSON value and nothing else."
    : "";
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
