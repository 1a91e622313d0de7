// The tasks of the stored batches. Their text is part of what was stored, so it must not change.
import { appendFileSync } from "node:fs";

const { defineTask } = await import(process.env.MENDLOOP_ENTRY);
const seen = new Map();

/** An item's `script` lists its answers. `STALL` makes those that say "stall" hang. */
async function model({ input, key }) {
  appendFileSync("calls.log", `${key}\n`);
  const count = seen.get(input.id) ?? 0;
  seen.set(input.id, count + 1);
  const answer = input.script?.[count];
  await new Promise((resolve) => setTimeout(resolve, input.ms ?? 0));
  if (answer === "hang" || (answer === "stall" && process.env.STALL)) await new Promise(() => {});
  if (typeof answer === "number") throw Object.assign(new Error("scripted"), { status: answer, headers: { "retry-after": "1" } });
  const value = { split: answer === "forbidden" ? "test" : "dev", num_samples: answer === "malformed" ? "5" : 5, of: input.id };
  return { text: JSON.stringify(value), usage: { inputTokens: 100, outputTokens: 20 } };
}

export default defineTask({
  name: "stored",
  model,
  prompt: (input) => `Propose an eval job for ${input.id}.`,
  schema: { type: "object", properties: { split: { type: "string" }, num_samples: { type: "integer" } }, required: ["split", "num_samples"] },
  policy: [{ code: "heldout_split", path: "/split", allow: { const: "dev" } }],
  maxOutputTokens: 30,
  limits: { deadline: "4s", maxDispatches: 1 },
  scheduler: async (job, { key }) => {
    appendFileSync("jobs.log", `${job.of}\n`);
    if (job.of === "cut" && process.env.STALL) await new Promise(() => {});
    return { key };
  },
});
