import { z } from "zod";

/** These libraries have no policy apart from the schema, so the rule becomes a refinement. */
export function zodOf({ schema, policy }) {
  const parsed = z.fromJSONSchema(schema);
  return policy ? parsed.refine(({ split }) => split === "dev", "Use the dev split") : parsed;
}

export const settled = (work) => (prompt) =>
  work(prompt).then(
    (value) => ({ value }),
    (error) => ({ error: error.name }),
  );
