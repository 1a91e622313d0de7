// A task whose answer is calls to tools of its own, or text. mendloop checks the calls and runs none.
import { issue } from "../contract/issue.ts";
import type { JsonSchema, Tool, ToolChoice } from "../contract/messages.ts";
import type { Issue } from "../contract/outcome.ts";
import { blaming, UsageError } from "../support/errors.ts";
import type { Json } from "../support/json.ts";
import { objectOf } from "../support/object-schema.ts";
import { clip, quote } from "../support/text.ts";
import { type AnySchema, type Schema, toSchema } from "../validation/schema.ts";
import { shapeOf } from "../validation/shape.ts";
import { standalone } from "../validation/subschemas.ts";

export interface ToolDefinition {
  name: string;
  description?: string;
  /** A JSON Schema, or a zod or other Standard Schema, of its arguments. Default: any object. */
  parameters?: AnySchema;
}

export interface ToolSettings {
  /** With none in the list, the answer is the model's text. */
  tools?: ToolDefinition[];
  /** Default `auto`: calls or text. `required` allows only calls, and `{name}` only that tool's. */
  toolChoice?: ToolChoice;
  /** Whether one answer may make several calls. Default true. */
  parallelToolCalls?: boolean;
}

/** The value of a task that has `tools`. */
export type ToolAnswer<Value = Json> = {
  toolCalls: { id?: string; name: string; arguments: Json }[];
  text: string | null;
  /** What the text holds, if the task has a `schema` too and the model called no tool. */
  value?: Value;
};

export class Toolbox {
  /** As the model is shown them. */
  readonly tools: Tool[];
  readonly choice: ToolChoice;
  /** What text must hold, if anything. */
  readonly textSchema?: Schema;
  /** It checks a whole `ToolAnswer`. */
  readonly schema: Schema;
  private readonly schemas = new Map<string, Schema>();
  private readonly parallel: boolean;

  constructor(settings: ToolSettings, textSchema?: Schema) {
    const { tools = [], toolChoice = "auto", parallelToolCalls = true } = settings;
    this.tools = tools.map((tool) => this.add(tool));
    this.choice = toolChoice;
    this.parallel = parallelToolCalls;
    this.textSchema = textSchema;
    if (typeof toolChoice === "object" && !this.schemas.has(toolChoice.name))
      throw new UsageError(`toolChoice names ${quote(toolChoice.name)}, which is not among them`);
    if (toolChoice === "required" && tools.length === 0)
      throw new UsageError("toolChoice requires a call, but there is no tool");
    this.schema = {
      json: textSchema?.json ?? true,
      shape: shapeOf({ required: ["toolCalls", "text", "value"] }),
      validate: (answer) => this.validate(answer as ToolAnswer),
    };
  }

  schemaOf(name: string): Schema | undefined {
    return this.schemas.get(name);
  }

  /** The JSON Schema of a whole `ToolAnswer`, for telling which paths it has. */
  describeAnswer(): JsonSchema {
    const anyOf = (schemas: JsonSchema[]) => ({
      anyOf: schemas.map((schema) => standalone(schema, [schema])),
    });
    const args = anyOf(this.tools.map(({ parameters }) => parameters));
    const items = objectOf({ id: true, name: true, arguments: args });
    return objectOf({ toolCalls: { items }, text: true, value: anyOf([this.schema.json]) });
  }

  private add({ name, description = "", parameters = { type: "object" } }: ToolDefinition): Tool {
    if (this.schemas.has(name)) throw new UsageError(`two are named ${quote(name)}; rename one`);
    const schema = blaming(name, () => toSchema(parameters));
    this.schemas.set(name, schema);
    return { name, description, parameters: schema.json };
  }

  private async validate(given: ToolAnswer): ReturnType<Schema["validate"]> {
    const answer = structuredClone(given);
    const errors = this.choiceErrors(answer);
    const check = async (schema: Schema | undefined, value: Json, at: string) => {
      const result = (await schema?.validate(value)) ?? { value };
      if ("value" in result) return result.value;
      errors.push(...result.errors.map((error) => ({ ...error, path: at + error.path })));
      return value;
    };
    for (const [index, call] of answer.toolCalls.entries()) {
      const at = `/toolCalls/${index}/arguments`;
      call.arguments = await check(this.schemas.get(call.name), call.arguments, at);
    }
    if (answer.value !== undefined)
      answer.value = await check(this.textSchema, answer.value, "/value");
    return errors.length > 0 ? { errors } : { value: answer };
  }

  private choiceErrors({ toolCalls }: ToolAnswer): Issue[] {
    const { choice } = this;
    const known = choice === "none" ? [] : [...this.schemas.keys()];
    const allowed = typeof choice === "object" ? [choice.name] : known;
    const advice =
      allowed.length === 0 ? "Answer with text." : `Call ${clip(allowed.join(" or "), 600)}.`;
    if (toolCalls.length === 0 && choice !== "auto" && choice !== "none")
      return [issue("tool_required", `The reply calls no tool. ${advice}`)];
    const errors = toolCalls.flatMap(({ name }, index) => {
      if (allowed.includes(name)) return [];
      const at = `/toolCalls/${index}/name`;
      return this.schemas.has(name)
        ? issue("tool_not_allowed", `The tool ${name} may not be called now. ${advice}`, at)
        : issue("tool_unknown", `There is no tool named ${quote(name)}. ${advice}`, at);
    });
    if (!this.parallel && toolCalls.length > 1)
      errors.push(issue("ambiguous", `The reply makes ${toolCalls.length} calls. Make only one.`));
    return errors;
  }
}
