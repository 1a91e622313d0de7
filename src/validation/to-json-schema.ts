import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { toJSONSchema, type ZodType } from "zod";
import type { JsonSchema } from "../contract/messages.ts";
import lazy from "../support/lazy-packages.cts";

/**
 * The JSON Schema of what a Standard Schema takes, where its library or a converter can give one.
 * What JSON Schema cannot say is left out, as the Standard Schema itself does the validating.
 */
export function inputSchemaOf(schema: StandardSchemaV1): JsonSchema | undefined {
  const { jsonSchema, vendor } = schema["~standard"] as Partial<StandardJSONSchemaV1.Props>;
  const target = "draft-2020-12";
  if (jsonSchema) return jsonSchema.input({ target, libraryOptions: { unrepresentable: "any" } });
  if (vendor === "valibot") {
    const { toJsonSchema } = lazy.valibotConverter() as typeof import("@valibot/to-json-schema");
    return { ...toJsonSchema(schema as never, { target, typeMode: "input", errorMode: "ignore" }) };
  }
  if (vendor !== "zod") return undefined;
  const isMini = "_zod" in schema;
  if (isMini) return toJSONSchema(schema as ZodType, { io: "input", unrepresentable: "any" });
  const { zodToJsonSchema } = lazy.zod3Converter() as typeof import("zod-to-json-schema");
  return zodToJsonSchema(schema as never, {
    pipeStrategy: "input",
    // zod 3 drops unknown keys, so they are no error unless the object is strict.
    removeAdditionalStrategy: "strict",
    allowedAdditionalProperties: undefined,
  });
}
