import { existsSync } from "node:fs";
import { defineTask, succeeded } from "mendloop";
import { createTestClient } from "mendloop/testing";
import { PEERS } from "../peers/index.js";
import { simulatedModel } from "../support/contestants.js";
import { show } from "../support/measure.js";
import { realReplies, scoreReader, TRICKY } from "../support/replies.js";

const mendloop = {
  reader({ baseUrl, schema }) {
    const model = { provider: "openai-compatible", name: "mock", baseUrl };
    const task = defineTask({
      name: "read",
      model,
      schema,
      prompt: "{{input}}",
      limits: { maxAttempts: 1 },
    });
    return async (input) => {
      const outcome = await createTestClient().run(task, { input });
      return succeeded(outcome) ? outcome : { error: outcome.reason };
    };
  },
};

export default async function reading() {
  const path = process.env.REAL_REPLIES;
  if (!path || !existsSync(path))
    return console.log("\nSet REAL_REPLIES to a file of real replies to measure reading.");
  const { settings, ticket } = await simulatedModel();
  const real = realReplies(path);
  // Every peer can express a flat object.
  const cases = TRICKY.filter(({ schema }) => schema.required);
  const rows = [
    ["", `repair calls on ${real.length} real replies`, `misreads of ${cases.length} tricky cases`],
  ];
  for (const [name, { reader }] of Object.entries({ mendloop, ...PEERS })) {
    const readers = new Map();
    const read = async ({ schema, reply, finishReason }) => {
      if (!readers.has(schema)) readers.set(schema, reader({ baseUrl: settings.baseUrl, schema }));
      const { value, error } = await readers.get(schema)(ticket(() => ({ reply, finishReason })));
      return { ok: !error, value };
    };
    const { accepted, misread } = await scoreReader(read, real, cases);
    rows.push([name, real.length - accepted, misread]);
  }
  show("Reading replies, every repair being valid", rows);
}
