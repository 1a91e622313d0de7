export const job = (split, samples) => JSON.stringify({ split, num_samples: samples });
export const VALID = job("dev", 500);
export const MALFORMED = job("dev", "500");
export const FORBIDDEN = job("test", 500);

/** The task of the design, as a definition or a task file would give it. */
export const evalJob = ({ limits, ...changes } = {}) => ({
  name: "eval-job",
  prompt: "Propose an eval job for: {{input}}",
  schema: {
    type: "object",
    properties: { split: { type: "string" }, num_samples: { type: "integer" } },
    required: ["split", "num_samples"],
  },
  policy: [
    { code: "heldout_split", path: "/split", allow: { const: "dev" }, hint: "Use the dev split" },
  ],
  limits: { deadline: "10s", ...limits },
  ...changes,
});
