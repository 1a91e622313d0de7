// Finds keywords that check nothing although their author evidently meant them to.
import type { JsonSchema } from "../contract/messages.ts";
import { blaming, UsageError } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import type { Inspector } from "./compile.ts";
import { checksSomething, type Draft, isBefore, KEYWORDS } from "./drafts.ts";
import { compileJsonSchema } from "./json-schema.ts";
import type { SchemaObject } from "./keywords/check.ts";
import { formatNamed, formatNames } from "./keywords/formats.ts";
import { checksNothing, strayKeys, unwrapped } from "./mistaken-schema.ts";
import { meantBy } from "./spelling.ts";

/** Words that a comparison of spellings would misjudge, with the keyword that each means, if any. */
const KNOWN_WORDS = new Map([
  ["min", "minimum"],
  ["max", "maximum"],
  ["ref", "$ref"],
  ["regex", "pattern"],
  ["note", undefined],
]);

function slipsOfPart(schema: SchemaObject, draft: Draft): string[] {
  const slips = strayKeys(schema).flatMap((key) => slipOfKey(key, schema, draft) ?? []);
  const { format } = schema;
  const meant =
    typeof format === "string" && !formatNamed(format) && meantBy(format, formatNames());
  // pydantic writes a UUID's version into its format.
  if (meant && !/^uuid\d$/.test(format))
    slips.push(`the unknown format "${format}" checks nothing; did you mean "${meant}"?`);
  return slips;
}

function slipOfKey(key: string, schema: SchemaObject, draft: Draft): string | undefined {
  const entry = KEYWORDS.get(key);
  if (entry) {
    const isBesideRef = isBefore(draft, 2019) && "$ref" in schema && key !== "$ref";
    if (!isBesideRef && !isBefore(draft, entry.since ?? 0)) return undefined;
    return `"${key}" checks nothing ${isBesideRef ? "beside $ref " : ""}in draft ${draft}; remove $schema or name a later draft`;
  }
  const meant = KNOWN_WORDS.has(key)
    ? KNOWN_WORDS.get(key)
    : meantBy(key, [...KEYWORDS.keys(), "nullable"]);
  return meant && `the unknown keyword "${key}" checks nothing; did you mean "${meant}"?`;
}

export function slipsIn(schema: JsonSchema): string[] {
  const slips = new Set<string>();
  compileJsonSchema(schema, (part, draft) => {
    for (const slip of slipsOfPart(part, draft)) slips.add(slip);
  });
  return [...slips];
}

const refuseSlips: Inspector = (schema, draft) => {
  const [slip] = slipsOfPart(schema, draft);
  if (slip) throw new UsageError(slip);
};

/** For a schema that its user typed, and can correct. `source` opens the error's message. */
export function refuseSlipsIn(typed: JsonSchema, source: string): void {
  blaming(source, () => {
    const schema = unwrapped(typed);
    compileJsonSchema(schema, refuseSlips);
    const [stray] = isObject(schema) && !checksSomething(schema) ? strayKeys(schema) : [];
    if (stray !== undefined) throw checksNothing(stray);
  });
}

/** For a policy, in which a keyword that is ignored allows what it was meant to forbid. */
export const refuseUnknownKeywords: Inspector = (schema, draft) => {
  refuseSlips(schema, draft);
  const unknown = strayKeys(schema).find((key) => !KEYWORDS.has(key));
  if (unknown !== undefined)
    throw new UsageError(`the unknown keyword "${unknown}" checks nothing`);
};
