import { defineTask } from "mendloop";
import { z } from "zod";

export const Job = z.object({ split: z.string(), num_samples: z.int() });

export const evalJob = defineTask({
  name: "eval-job",
  model: {
    provider: "openai-compatible",
    name: "qwen3:8b",
    baseUrl: process.env.MODEL_URL ?? "http://127.0.0.1:11434/v1",
  },
  prompt: (goal: string) => `Propose an eval job for: ${goal}`,
  schema: Job,
  policy: [
    { code: "heldout_split", path: "/split", allow: { const: "dev" }, hint: "Use the dev split" },
  ],
  limits: { deadline: "30s" },
});
