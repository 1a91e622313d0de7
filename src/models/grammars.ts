// Which schemas go with a request, and which of them the provider is told to enforce.
import type { JsonSchema, Tool } from "../contract/messages.ts";
import { isObject } from "../support/json.ts";
import { isForced } from "./features.ts";
import type { CallContext, ModelRequest } from "./model.ts";
import { ANTHROPIC_LIMITS, type NativeSchema, nativeSchema, toolSchema } from "./native-schema.ts";
import type { Dialect } from "./quirks.ts";

export interface Grammars {
  answer?: NativeSchema;
  tools: (Tool & { strict: boolean })[];
}

export function grammarsFor(
  request: ModelRequest,
  { schemaRules, strictTools, noSchemaBesideTools, inlinesReferences }: Dialect,
  model: string,
  context: CallContext,
): Grammars {
  const { schema, tools } = request;
  const barred = tools.length > 0 && (isForced(request) || noSchemaBesideTools?.test(model));
  const answer = schema === undefined || barred ? undefined : nativeSchema(schema, schemaRules);
  const used = { tools: 0, unions: answer?.unions ?? 0, optional: answer?.optional ?? 0 };
  const fitsBesideOthers = ({ unions, optional }: NativeSchema) =>
    schemaRules !== "anthropic" ||
    ((used.tools += 1) <= ANTHROPIC_LIMITS.tools &&
      (used.unions += unions) <= ANTHROPIC_LIMITS.unions &&
      (used.optional += optional) <= ANTHROPIC_LIMITS.optional);
  const plain = context.without.includes("strictTools");
  if (!answer) context.sent = context.sent.filter((feature) => feature !== "schema");
  return {
    answer,
    tools: tools.map(({ name, description, parameters: given }) => {
      const reduced = toolSchema(given, schemaRules);
      const strict = strictTools && !plain && reduced?.strict === true && fitsBesideOthers(reduced);
      // The model learns of a tool's arguments only from here, so no part of them may be lost.
      const reducible = reduced && (!reduced.lossy || (inlinesReferences && hasReference(given)));
      const whole = plain || reducible ? undefined : asObjectSchema(given);
      if (strict || whole) context.sent.push("strictTools");
      const parameters = whole ?? reduced?.schema ?? { type: "object" };
      return { name, description, parameters, strict };
    }),
  };
}

const hasReference = (schema: JsonSchema) => JSON.stringify(schema).includes('"$ref":');

/** Providers take a tool's parameters only as an object at the root. */
function asObjectSchema(schema: JsonSchema): JsonSchema | undefined {
  if (!isObject(schema) || (schema.type ?? "object") !== "object") return undefined;
  const { $schema: _draft, ...rest } = schema;
  return { type: "object", ...rest };
}
