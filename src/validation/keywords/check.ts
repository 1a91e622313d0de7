// What a keyword compiles to, and how the faults of several checks are put together.
import { MAX_ERRORS } from "../../contract/sizes.ts";

export type SchemaObject = Record<string, unknown>;

/** One keyword that a value broke. explain.ts puts it into words. */
export interface Fault {
  keyword: string;
  schema: SchemaObject;
  /** From the value that was checked, so that a fault can be reused wherever that value stands. */
  path: readonly string[];
  /** For a union that no branch fits: what each branch found. */
  branches?: Faults[];
}

export type Faults = readonly Fault[];

/** `evaluated`, where given, collects the keys and indexes that some keyword has spoken for. */
export type Check = (value: unknown, evaluated?: Set<string>) => Faults;

export interface Compiler {
  subschema: (schema: unknown) => Check;
  matcher: (pattern: string) => (text: string) => boolean;
}

/** Compiles one keyword of `schema`. drafts.ts has made sure that `argument` is of its kind. */
export type Keyword<Argument = never> = (
  argument: Argument,
  schema: SchemaObject,
  compiler: Compiler,
) => Check;

export const NO_FAULTS: Faults = [];

/** One more than the feedback shows, so that it can say that there are others. */
export const MAX_FAULTS = MAX_ERRORS + 1;

export const passes = (faults: Faults) => faults.length === 0;

export function broke(keyword: string, schema: SchemaObject, ...path: string[]): Faults {
  return [{ keyword, schema, path }];
}

/** Two ways to one definition bring the very same fault, which is kept once. */
export function joined(faults: Faults, more: Faults): Faults {
  if (passes(more) || faults.length >= MAX_FAULTS) return faults;
  return passes(faults) ? more : [...new Set([...faults, ...more])].slice(0, MAX_FAULTS);
}

/** Adds the faults of a value's member to those of the value. */
export function joinedAt(faults: Faults, key: string | number, inMember: Faults): Faults {
  if (passes(inMember) || faults.length >= MAX_FAULTS) return faults;
  const moved = inMember.map((fault) => ({ ...fault, path: [String(key), ...fault.path] }));
  return [...faults, ...moved].slice(0, MAX_FAULTS);
}

export function everyCheck(checks: Check[]): Check {
  if (checks.length === 1) return checks[0]!;
  return (value, evaluated) => {
    let faults = NO_FAULTS;
    for (const check of checks) faults = joined(faults, check(value, evaluated));
    return faults;
  };
}

/** A check that breaks `keyword` wherever `holds` is false. */
export function asserting(
  keyword: string,
  schema: SchemaObject,
  holds: (value: unknown) => boolean,
): Check {
  const faults = broke(keyword, schema);
  return (value) => (holds(value) ? NO_FAULTS : faults);
}

export function addAll(evaluated: Set<string> | undefined, keys: Iterable<string> = []): void {
  if (evaluated) for (const key of keys) evaluated.add(key);
}
