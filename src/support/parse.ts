import type { z } from "zod";
import { UsageError } from "./errors.ts";
import { quote } from "./text.ts";

/** Parses what a user wrote, or throws one line naming the source, the field and the fix. */
export function parseOrExplain<T>(schema: z.ZodType<T>, value: unknown, source: string): T {
  const result = schema.safeParse(value, { error: explain });
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt field is also a missing one, and the misspelling is the more useful news.
  const issue = closest(issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!);
  throw new UsageError([source, issue.path.join("."), issue.message].filter(Boolean).join(": "));
}

/** Of a union's branches, reports on the one that the value got furthest into. */
function closest(issue: z.core.$ZodIssue): z.core.$ZodIssue {
  if (issue.code !== "invalid_union") return issue;
  const inner = issue.errors
    .flat()
    .find(({ path, code }) => path.length > 0 || code === "unrecognized_keys");
  return inner ? closest({ ...inner, path: [...issue.path, ...inner.path] }) : issue;
}

const explain: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "unrecognized_keys") {
    const known = Object.keys((issue.inst as z.ZodObject).shape).join(", ");
    return `unknown field ${quote(issue.keys[0])}; the fields are ${known}`;
  }
  if (issue.input === undefined) return "is missing; add it";
  const seen = `got ${quote(issue.input)}`;
  switch (issue.code) {
    case "invalid_type":
      return `expected ${issue.expected === "int" ? "a whole number" : issue.expected}, ${seen}`;
    case "invalid_value":
      return `use one of ${issue.values.join(", ")}; ${seen}`;
    case "too_small":
      if (issue.origin !== "number") return "is empty; fill it in";
      return `use ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}; ${seen}`;
    case "too_big":
      return issue.origin === "number" ? `use at most ${issue.maximum}; ${seen}` : undefined;
    default:
      return undefined;
  }
};
