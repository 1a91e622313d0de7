// A task's `grounded` rules: strings of the value that must occur in a field of the input.
import type { Problem } from "../contract/issue.ts";
import type { Grounding } from "../contract/outcome.ts";
import { UsageError } from "../support/errors.ts";
import { isCompound, type Json } from "../support/json.ts";
import { Source } from "../validation/passages.ts";
import { keysOf, pointerOf, select } from "../validation/pointer.ts";
import { ungrounded } from "../validation/quotes.ts";
import { isElementKey, keysNamedBy, partsOf, subschemasAt } from "../validation/subschemas.ts";
import type { TaskDefinition } from "./definition.ts";
import { fieldOf } from "./fields.ts";
import { quotableInput } from "./prompt-templates.ts";

export interface GroundedRule {
  /** A JSON Pointer, in which `*` stands for every element. Where nothing is there, the rule is silent. */
  path: string;
  /** The field of the input to look in. Default: the whole input. */
  in?: string;
}

/** It takes a value of any shape, so that one repair can mend its quotes and its schema errors. */
export function checkGrounded(
  definition: TaskDefinition,
  value: Json,
  input: unknown,
): { errors: Problem[]; grounding?: Grounding } {
  const { grounded: rules = [] } = definition;
  if (rules.length === 0) return { errors: [] };
  let shown: { name: string; source: Source }[] | undefined;
  const fieldWith = (text: string) => {
    shown ??= leavesOf(quotableInput(definition, input), "").map((leaf) => ({
      name: keysOf(leaf.path)[0] ?? "",
      source: new Source(leaf.text),
    }));
    return text.trim() ? shown.find(({ source }) => source.contains(text))?.name : undefined;
  };
  const quotations = rules.flatMap((rule) => {
    const sources = textsFor(rule, input).map((text) => new Source(text));
    return select(value, keysOf(rule.path)).flatMap((place) =>
      leavesOf(place.value, pointerOf(place)).map((leaf) => ({
        ...leaf,
        sources,
        sourceName: rule.in ?? "the input",
        foundElsewhere: () => fieldWith(leaf.text),
      })),
    );
  });
  const errors = ungrounded(quotations, "not_in_source");
  const total = quotations.length;
  return { errors, grounding: { verified: total - errors.length, total } };
}

/** Throws a `UsageError` if the input lacks the field. A list or an object gives each of its texts. */
export function textsFor(rule: GroundedRule, input: unknown): string[] {
  if (input === undefined) throw new UsageError("grounded needs an input to look in");
  const field = rule.in === undefined ? input : fieldOf(input, rule.in.replace(/^input\./, ""));
  return leavesOf(field, "").map(({ text }) => text);
}

/** A path that leads to a list or an object means all that is in it, so that nothing goes unchecked. */
function leavesOf(value: unknown, path: string): { text: string; path: string }[] {
  if (typeof value === "string" || typeof value === "number") return [{ text: `${value}`, path }];
  if (!isCompound(value)) return [];
  return select(value, ["*"]).flatMap((place) => leavesOf(place.value, path + pointerOf(place)));
}

/** A rule is silent where its field is absent, so a misspelt path would check nothing. */
export function checkGroundedPaths(rules: GroundedRule[], schema: unknown): void {
  for (const { path } of rules) {
    const keys = keysOf(path);
    const depth = keys.findIndex((_, at) => !subschemasAt(schema, keys.slice(0, at + 1)).length);
    if (depth === -1) continue;
    const parts = partsOf(schema, subschemasAt(schema, keys.slice(0, depth)));
    const known = keysNamedBy(parts);
    const typed = (type: string) => parts.some((part) => part.type === type);
    const why =
      typed("array") && !isElementKey(keys[depth]!)
        ? "that is a list, so put /* after its name"
        : typed("string")
          ? "that is text, which has no parts"
          : known.size > 0 && !known.has(keys[depth]!)
            ? `the fields there are ${[...known].join(", ")}`
            : undefined;
    if (why) throw new UsageError(`the schema has no ${path}; ${why}`);
  }
}
