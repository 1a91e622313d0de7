// Tells a prompt's placeholders and tags from its other braces, which JSON examples and LaTeX have.

import { UsageError } from "../support/errors.ts";
import { clip } from "../support/text.ts";

/** Liquid is given these in place of `{{` and `{%`, so that it passes over all other braces. */
export const OPENS_OUTPUT = "\0{";
export const OPENS_TAG = "\0%";

export const KEEP_BRACES = "or put {% raw %}...{% endraw %} round braces that the model should see";

const NAME = String.raw`[\p{L}_][\p{L}\p{M}\p{N}_-]*`;
const PHRASE = String.raw`[\p{L}_][\p{L}\p{M}\p{N}_ .?-]{0,100}`;
/** Words that Liquid would print as values of its own. */
const LITERAL = "(?:true|false|nil|null|empty|blank)";
/** As in `{q!r}` and `{price:.2f}`. */
const PYTHON_FORMAT = String.raw`(?:![rs]|:[<>]\d+|:,?\.\d[fe%])`;
const MARKUP = new RegExp(
  [
    String.raw`(?<verbatim>\{%-?\s*(?<block>raw|comment)\s*-?%\}[^]*?\{%-?\s*end\k<block>\s*-?%\})`,
    String.raw`(?<tag>\{%-?\s*[a-z]+\b[^]{0,1000}?%\})`,
    // Whatever follows `input.` is a field's name, as a column's header may have spaces and signs.
    String.raw`\{\{\s*input\.(?<field>[^{}|[]+?)\s*(?<!-)\}\}`,
    String.raw`(?<output>\{\{(?!\s*${LITERAL}\s*\}\})(?=-?\s*(?:input\b(?!\s*:)|${NAME}(?:\.[^\s{}|[:,]+)?\s*(?:[|[]|-?\}\}))))`,
    String.raw`\{\{\s*(?<foreign>[#/$.>]\s?${PHRASE}|${PHRASE})\s*\}\}`,
    // After a command, a brace, `^` or `_`, single braces are LaTeX's.
    String.raw`\{(?<!(?:\\[A-Za-z]{1,30}|[{}^_])\{) ?(?<single>${PHRASE}|input\[[^{}]{1,100}\])${PYTHON_FORMAT}? ?\}`,
  ].join("|"),
  "gu",
);

interface Translation {
  /** Absent if the text has no placeholder and no tag. */
  liquid?: string;
  /** The names that stand in single braces, which nothing fills. */
  singleBraced: string[];
}

export function toLiquid(text: string): Translation {
  const singleBraced: string[] = [];
  const liquid = text.replaceAll(MARKUP, (whole, ...rest: unknown[]) => {
    const groups = rest.at(-1) as Record<string, string | undefined>;
    const { verbatim, tag, field, output, foreign, single } = groups;
    if (verbatim) return whole.replaceAll(/^\{%|\{%(?=-?\s*\w+\s*-?%\}$)/g, OPENS_TAG);
    if (tag) return OPENS_TAG + whole.slice(2);
    if (field) return `${OPENS_OUTPUT}input[${JSON.stringify(field)}]}}`;
    if (output) return OPENS_OUTPUT;
    if (foreign) throw namesNothing(foreign.trim());
    singleBraced.push(single!.trim());
    return whole;
  });
  return { liquid: liquid === text ? undefined : liquid, singleBraced };
}

/** A message of Liquid's, with the braces that the user wrote. */
export function asWritten(message: string): string {
  return message.replaceAll(/(?:\0|\\u0000)(?=[{%])/g, "{");
}

export function namesNothing(name: string): UsageError {
  const field = name.replace(/^[$.]/, "");
  const fix = /^[#/>]/.test(name) ? "use {% if %} or {% for %}" : `write ${placeholderFor(field)}`;
  return new UsageError(`{{${clip(name, 80)}}} names nothing; ${fix}, ${KEEP_BRACES}`);
}

export function placeholderFor(name: string): string {
  return /^input\b/i.test(name) ? `{{input${name.slice("input".length)}}}` : `{{input.${name}}}`;
}
