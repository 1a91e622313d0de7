// A plan's scope and acceptance criteria for one input, which may tighten the task's own and never loosen them.
import { z } from "zod";
import { UsageError } from "../../support/errors.ts";
import { isObject } from "../../support/json.ts";
import { parseOrExplain } from "../../support/parse.ts";
import { quote } from "../../support/text.ts";
import { listIn, looseMember, wholeFieldIn } from "../fields.ts";
import type { PlanSettings } from "./plan.ts";

export interface Bounds {
  /** Lists of globs, of which a path must match each. */
  scopes: string[][];
  forbidden: string[];
  acceptance: string[];
  /** The input without the fields that these came from. */
  goal: unknown;
}

const listSchema = z.array(z.string().trim().min(1)).max(200);

/** Throws a `UsageError` if an entry has a placeholder that would be taken as text. */
export function checkPlaceholders({ scope, acceptance = [], forbidden = [] }: PlanSettings): void {
  const isPartial = (entry: string) => /\{\{\s*input\b/.test(entry) && !wholeFieldIn(entry);
  const partial = [scope, acceptance].flat().find(isPartial);
  if (partial)
    throw new UsageError(`${quote(partial)} must be nothing but a field, such as {{input.scope}}`);
  if (forbidden.some((glob) => glob.includes("{{")))
    throw new UsageError("forbidden cannot come from the input");
}

export function boundsFor(settings: PlanSettings, input: unknown): Bounds {
  const used = new Set<string>();
  const split = (setting: "scope" | "acceptance") => {
    const entries = [settings[setting] ?? []].flat();
    const named = entries.flatMap((entry) => wholeFieldIn(entry) ?? []);
    const isGiven = (looseMember(input, setting) ?? "") !== "";
    const fields = named.length === 0 && isGiven ? [setting] : named;
    for (const field of fields) used.add(field);
    const listOf = (field: string) =>
      parseOrExplain(listSchema, [listIn(input, field)].flat(), `the input's field "${field}"`);
    return { own: entries.filter((entry) => !wholeFieldIn(entry)), given: fields.map(listOf) };
  };
  const [scope, acceptance] = [split("scope"), split("acceptance")];
  const scopes = [scope.own, scope.given.flat()].filter((globs) => globs.length > 0);
  if (scopes.length === 0) throw new UsageError("the input's scope is empty; give a glob");
  return {
    // Exceptions alone mean everything but those.
    scopes: scopes.map((globs) =>
      globs.every((glob) => glob.startsWith("!")) ? ["**", ...globs] : globs,
    ),
    forbidden: settings.forbidden ?? [],
    acceptance: [...new Set([...acceptance.own, ...acceptance.given.flat()])],
    goal: isObject(input) && used.size > 0 ? without(input, used) : input,
  };
}

function without(input: Record<string, unknown>, fields: Set<string>): unknown {
  const rest = Object.entries(input).filter(([key]) => !fields.has(key));
  return rest.length === 1 ? rest[0]![1] : Object.fromEntries(rest);
}
