// An agent with the tool strategy, which feeds validation errors back by default.
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, toolStrategy } from "langchain";
import { settled, zodOf } from "./shared.js";

const chat = (baseURL) =>
  new ChatOpenAI({ model: "mock", apiKey: "none", configuration: { baseURL } });

export function prepare({ baseUrl, deadlineMs, ...task }) {
  const agent = createAgent({
    model: chat(baseUrl),
    tools: [],
    responseFormat: toolStrategy(zodOf(task)),
  });
  return settled(async (content) => {
    const state = await agent.invoke(
      { messages: [{ role: "user", content }] },
      { signal: AbortSignal.timeout(deadlineMs), recursionLimit: 3 },
    );
    return state.structuredResponse;
  });
}

export function reader({ baseUrl, ...task }) {
  const model = chat(baseUrl).withStructuredOutput(zodOf(task), { method: "jsonMode" });
  return settled((prompt) => model.invoke(prompt));
}
