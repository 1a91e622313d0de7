import { issue } from "../contract/issue.ts";
import type { JsonSchema } from "../contract/messages.ts";
import type { Issue } from "../contract/outcome.ts";
import { messageOf, UsageError } from "../support/errors.ts";
import { isCompound } from "../support/json.ts";
import { compile, type Inspector } from "./compile.ts";
import { isSchema } from "./drafts.ts";
import { explainFaults } from "./explain.ts";
import { refuseLibrarySchema, requirePlainData } from "./mistaken-schema.ts";
import { createPatterns, type Patterns } from "./patterns.ts";
import { indexReferences } from "./references.ts";
import { UnfinishedCheck } from "./time-limit.ts";

/** Both throw an `UnfinishedCheck` where they can give no verdict in time. */
export interface Validator {
  errorsIn: (value: unknown) => Issue[];
  /** The first of `values` that is invalid. They share one time limit. */
  firstInvalid: (values: unknown[]) => { index: number; errors: Issue[] } | undefined;
}

/** Starting the watchdog costs more than checking this many values and characters. */
const SMALL = 500;

/** Compiles a schema of draft 04 to 2020-12. It never coerces, and never fetches a `$ref`. */
export function toValidator(schema: JsonSchema, inspect?: Inspector): Validator {
  const { matcher, bounded } = createPatterns();
  let usesPatterns = false;
  const { references, faultsIn } = load(schema, matcher, (part, draft) => {
    usesPatterns ||= "pattern" in part || "patternProperties" in part;
    refuseLibrarySchema(part);
    inspect?.(part, draft);
  });

  const firstInvalid: Validator["firstInvalid"] = (values) => {
    const search = () => {
      for (const [index, value] of values.entries()) {
        const faults = faultsIn(value);
        if (faults.length > 0) return { index, errors: explainFaults(faults, value, references) };
      }
      return undefined;
    };
    try {
      if (values.length === 0) return undefined;
      return usesPatterns || roomAfter(values, SMALL) < 0 ? bounded(search) : search();
    } catch (error) {
      throw error instanceof RangeError ? new UnfinishedCheck("it ran out of stack") : error;
    }
  };
  return { firstInvalid, errorsIn: (value) => firstInvalid([value])?.errors ?? [] };
}

/** A function from a value to its errors. A check that could not finish is one of them. */
export function compileJsonSchema(
  schema: JsonSchema,
  inspect?: Inspector,
): (value: unknown) => Issue[] {
  const { errorsIn } = toValidator(schema, inspect);
  return (value) => {
    try {
      return errorsIn(value);
    } catch (error) {
      return [unfinishedIssue(error)];
    }
  };
}

/** Rethrows any error but an `UnfinishedCheck`. */
export function unfinishedIssue(error: unknown): Issue {
  if (!(error instanceof UnfinishedCheck)) throw error;
  return issue(
    "check_unfinished",
    `The value could not be checked against the schema, as ${error.message}. Make sure that each string fits its pattern, and keep the value short.`,
  );
}

function load(schema: JsonSchema, matcher: Patterns["matcher"], inspect: Inspector) {
  try {
    requirePlainData(schema);
    const document: unknown = JSON.parse(JSON.stringify(schema));
    if (!isSchema(document)) throw new Error("expected a JSON Schema");
    const references = indexReferences(document);
    return { references, faultsIn: compile(document, { references, matcher, inspect }) };
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

/** What is left of `room` after a value's parts and characters. It stops counting below zero. */
function roomAfter(value: unknown, room: number): number {
  if (!isCompound(value)) return room - (typeof value === "string" ? 1 + value.length : 1);
  let left = room - 1;
  for (const member of Array.isArray(value) ? value : Object.entries(value).flat()) {
    if (left < 0) break;
    left = roomAfter(member, left);
  }
  return left;
}
