import { afterEach, expect, test, vi } from "vitest";
import { defineTask } from "../../src/index.ts";
import { createTestClient } from "../../src/testing/index.ts";
import { model } from "../helpers/fixtures.ts";
import { promptOf } from "../helpers/servers.ts";

const KEY = "q7Zr/4mWx9Lk2Vb8Nc3Hd6Tf";
const noting = (note) => JSON.stringify({ note });

afterEach(() => vi.unstubAllEnvs());

async function runWith(script, { key = KEY, note = { type: "string" } } = {}) {
  vi.stubEnv("MODEL_LOGIN", key);
  const server = await model(script);
  const task = defineTask({
    name: "note",
    model: { ...server.model, apiKeyEnv: "MODEL_LOGIN" },
    prompt: "Write a note.",
    schema: { type: "object", properties: { note }, required: ["note"] },
  });
  const outcome = await createTestClient().run(task);
  return { outcome, stored: JSON.stringify(outcome) + server.requests.map(promptOf).join() };
}

test.each([
  ["as it is", noting(`use ${KEY}`)],
  ["with an escaped slash", noting(KEY).replace("/", String.raw`\/`)],
  ["with a Unicode escape", noting(KEY).replace("Z", String.raw`\u005A`)],
  ["in a tool call", { toolCalls: [{ name: "answer", arguments: noting(KEY) }] }],
])("a value that holds the key %s is repaired, not edited", async (_how, reply) => {
  const { outcome, stored } = await runWith([reply, noting("fine")]);
  expect(outcome).toMatchObject({
    attempts: 2,
    value: { note: "fine" },
    lastError: { code: "key_in_value" },
  });
  expect(stored).not.toContain("4mWx");
});

test("a key beside the value costs no attempt", async () => {
  const { outcome } = await runWith([`You sent ${KEY}.\n\`\`\`json\n${noting("fine")}\n\`\`\``]);
  expect(outcome).toMatchObject({ attempts: 1, value: { note: "fine" } });
});

test("an error that quotes part of a value shows no part of the key", async () => {
  const replies = [30, 50, 65].map((length) => noting("-".repeat(length) + KEY));
  for (const reply of replies) {
    const { outcome, stored } = await runWith([reply, reply], { note: { enum: ["fine"] } });
    expect(outcome.lastError.code).toBe("enum");
    expect(stored).not.toContain("q7Zr");
  }
});

test.each(["ollama", "EMPTY", "not-needed"])(
  "talk of keys, and the placeholder key %s, stay as they are",
  async (key) => {
    vi.stubEnv("TOKENIZER_MODEL", "meta-llama/Llama-3.1-8B");
    const note = `Serve meta-llama/Llama-3.1-8B with ${key}, and send Bearer sk-your-key-goes-here.`;
    const { outcome } = await runWith([noting(note)], { key });
    expect(outcome).toMatchObject({ attempts: 1, value: { note } });
  },
);
