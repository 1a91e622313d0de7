// Each case is what a compatible server answers, in order, and the outcome that it must lead to.
import { readFileSync } from "node:fs";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { describe, expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { createTestClient } from "../../src/testing/index.ts";
import { chatEvents } from "../helpers/dialects.ts";
import { model } from "../helpers/fixtures.ts";

const CASES = readFileSync(new URL("../cases/providers.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

function answerOf({ status = 200, body }, streamed) {
  if (status !== 200 || !streamed) return { http: status, body };
  if (!body.choices) return { events: [body] };
  const { opening, pieces, closing } = chatEvents(body, 7);
  return { events: [...opening, ...pieces, ...closing] };
}

const asObject = ({ baseUrl }) =>
  createOpenAICompatible({ name: "own", baseURL: baseUrl, supportsStructuredOutputs: true })("m");

describe.each([
  ["streamed", { stream: true, streams: true }],
  ["unstreamed", { stream: false }],
  ["from a server that ignores `stream`", { stream: true }],
  ["streamed to a model object", { stream: true, streams: true, modelOf: asObject }],
  ["unstreamed to a model object", { stream: false, modelOf: asObject }],
])("%s", (_how, { stream, streams, modelOf }) => {
  // The AI SDK's own provider throws at arguments that are not text.
  const cases = CASES.filter(({ id }) => !modelOf || id !== "arguments-as-object");
  test.each(cases)("$id", async ({ schema, task, responses, expect: expected }) => {
    const server = await model(({ body }, index) =>
      answerOf(responses[index] ?? responses.at(-1), streams && body.stream),
    );
    const fields = { name: "case", prompt: "Grade it.", schema, stream, ...task };
    const outcome = await createTestClient().run(
      defineTask({ ...fields, model: modelOf?.(server) ?? server.model }),
    );
    const { says = "", waitsMs = 0, ...facts } = expected;
    expect({ ...outcome.usage, ...outcome }).toMatchObject(facts);
    expect(JSON.stringify(outcome.steps)).toContain(says);
    expect(outcome.elapsedMs).toBeGreaterThanOrEqual(waitsMs);
    expect(server.requests).toHaveLength(outcome.usage.modelCalls);
  });
});
