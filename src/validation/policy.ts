import type { Forbidden } from "../contract/calls.ts";
import { clipIssue, issue } from "../contract/issue.ts";
import { UsageError } from "../support/errors.ts";
import { quote } from "../support/text.ts";
import { compileJsonSchema, type JsonSchema } from "./json-schema.ts";
import { keysOf, memberOf, toPointer } from "./pointer.ts";
import { meantBy } from "./spelling.ts";

/** A rule on one field. Where the field is absent the rule is silent, and the schema speaks. */
export interface PolicyRule {
  code: string;
  /** A JSON Pointer, in which `*` stands for every element or key. Default: the whole value. */
  path?: string;
  /** The values allowed, as a JSON Schema or a predicate. */
  allow: JsonSchema | ((value: unknown) => boolean);
  /** Ends the outcome's `nextAction`. */
  hint?: string;
}

export interface Violation {
  code: string;
  message?: string;
  path?: string;
  hint?: string;
}

/** It sees each value before the schema has, so the value may have any shape. */
export type PolicyFunction<Input = unknown> = (
  value: unknown,
  context: { input: Input },
) => Violation | undefined | void | Promise<Violation | undefined | void>;

export type Policy = (value: unknown, input: unknown) => Promise<Forbidden | undefined>;

export function toPolicy(policy: PolicyRule[] | PolicyFunction = []): Policy {
  const checks = typeof policy === "function" ? [policy] : policy.map(toFunction);
  return async (value, input) => {
    for (const check of checks) {
      const violation = await check(value, { input });
      if (violation) return forbidden(violation);
    }
    return undefined;
  };
}

/** Throws if a rule's path just misses one of the schema's keys, as it would then never apply. */
export function checkRulePaths(rules: PolicyRule[], keys: ReadonlySet<string>): void {
  for (const { path = "" } of rules) {
    const [first] = keysOf(path);
    if (first === undefined || keys.has(first)) continue;
    const meant = meantBy(first, keys);
    if (meant)
      throw new UsageError(
        `the schema has no field "${first}"; did you mean ${toPointer([meant])}?`,
      );
  }
}

export function forbidden({ code, message, path, hint }: Violation): Forbidden {
  const error = issue(code, message ?? `The policy ${code} forbids this value.`, path);
  return { kind: "forbidden", error: clipIssue(error), hint };
}

function toFunction({ code, path = "", allow, hint }: PolicyRule): PolicyFunction {
  const errorsIn =
    typeof allow === "function" ? undefined : compileJsonSchema(allow, { strict: true });
  const keys = keysOf(path);
  return (whole) => {
    for (const [at, value] of select(whole, keys, [])) {
      const [error] = errorsIn?.(value) ?? [];
      if (typeof allow === "function" ? allow(value) : !error) continue;
      const message = `Forbidden by policy: ${error?.message ?? `${quote(value)} is not allowed.`}`;
      return { code, message, path: toPointer(at), hint };
    }
    return undefined;
  };
}

function* select(
  value: unknown,
  [key, ...rest]: string[],
  at: string[],
): Generator<[string[], unknown]> {
  if (value === undefined) return;
  if (key === undefined) return yield [at, value];
  const members = key === "*" && typeof value === "object" ? Object.keys(value ?? {}) : [key];
  for (const member of members) yield* select(memberOf(value, member), rest, [...at, member]);
}
