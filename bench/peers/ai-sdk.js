// The SDK has no repair of its own, so this is the loop that its users write round it.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import {
  extractJsonMiddleware,
  generateText,
  NoObjectGeneratedError,
  Output,
  wrapLanguageModel,
} from "ai";
import { settled, zodOf } from "./shared.js";

function setUp({ baseUrl, ...task }) {
  const provider = createOpenAICompatible({
    name: "mock",
    baseURL: baseUrl,
    supportsStructuredOutputs: true,
  });
  const model = wrapLanguageModel({ model: provider("mock"), middleware: extractJsonMiddleware() });
  return { model, output: Output.object({ schema: zodOf(task) }) };
}

/** With `newSchemas`, each call gets a schema object of its own, as where it is written inline. */
export function prepare({ deadlineMs, newSchemas, ...task }) {
  const shared = setUp(task);
  const zod = zodOf(task);
  return settled(async (prompt) => {
    const output = newSchemas ? Output.object({ schema: zod.extend({}) }) : shared.output;
    const settings = { ...shared, output };
    const abortSignal = AbortSignal.timeout(deadlineMs);
    const messages = [{ role: "user", content: prompt }];
    try {
      return (await generateText({ ...settings, messages, abortSignal })).output;
    } catch (error) {
      if (!NoObjectGeneratedError.isInstance(error)) throw error;
      messages.push(
        { role: "assistant", content: error.text },
        { role: "user", content: `Fix this: ${error.cause.message}` },
      );
      return (await generateText({ ...settings, messages, abortSignal })).output;
    }
  });
}

export function reader(task) {
  const settings = setUp(task);
  return settled(async (prompt) => (await generateText({ ...settings, prompt })).output);
}
