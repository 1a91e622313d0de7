import { z } from "zod";
import type { Forbidden } from "../contract/calls.ts";
import { clipIssue, issue } from "../contract/issue.ts";
import type { JsonSchema } from "../contract/messages.ts";
import { UsageError } from "../support/errors.ts";
import { quote } from "../support/text.ts";
import { checksSomething } from "./drafts.ts";
import { toValidator } from "./json-schema.ts";
import { keysOf, pointerOf, select } from "./pointer.ts";
import { refuseUnknownKeywords } from "./slips.ts";
import { UnfinishedCheck } from "./time-limit.ts";

/** A rule on one field. Where the field is absent the rule is silent, and the schema speaks. */
export interface PolicyRule {
  code: string;
  /** A JSON Pointer, in which `*` stands for every element or key. Default: the whole value. */
  path?: string;
  /** The values allowed, as a JSON Schema or a predicate. */
  allow: JsonSchema | ((value: unknown) => boolean | Promise<boolean>);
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

/** The policy gave no verdict, and the shape of the value is no excuse. */
export class BrokenPolicy extends Error {}

const violationSchema = z.object({
  code: z.string().min(1),
  message: z.string().nullish(),
  path: z.string().nullish(),
  hint: z.string().nullish(),
});

export function toPolicy(policy: PolicyRule[] | PolicyFunction = []): Policy {
  const checks = typeof policy === "function" ? [policy] : policy.map(toFunction);
  return (value, input) =>
    firstFound(checks, async (check) => {
      const violation = await check(value, { input });
      return violation === undefined || violation === null ? undefined : forbidden(violation);
    });
}

/** A throw waits until the rest have been looked at, so that it cannot hide a violation among them. */
async function firstFound<Item, Found>(
  items: Item[],
  look: (item: Item) => Promise<Found | undefined>,
): Promise<Found | undefined> {
  const thrown: unknown[] = [];
  for (const item of items) {
    try {
      const found = await look(item);
      if (found) return found;
    } catch (error) {
      if (error instanceof BrokenPolicy) throw error;
      thrown.push(error);
    }
  }
  if (thrown.length > 0) throw thrown[0];
  return undefined;
}

export function forbidden(violation: Violation): Forbidden {
  const { data } = violationSchema.safeParse(violation);
  if (!data)
    throw new BrokenPolicy(
      `A policy returns {code, message?, path?, hint?} to forbid a value, and nothing to allow it; got ${quote(violation)}.`,
    );
  const { code, message, path, hint } = data;
  const error = issue(code, message ?? `The policy ${code} forbids this value.`, path ?? "");
  return { kind: "forbidden", error: clipIssue(error), hint: hint ?? undefined };
}

/** Of the values at a rule's path, the first that it does not allow, and why. */
type Objection = { index: number; reason: string } | undefined;

function toFunction({ code, path = "", allow, hint }: PolicyRule): PolicyFunction {
  const objectionTo =
    typeof allow === "function" ? byPredicate(allow, code) : bySchema(allow, code);
  const keys = keysOf(path);
  return async (whole) => {
    const places = select(whole, keys);
    const objection = await objectionTo(places.map(({ value }) => value));
    if (!objection) return undefined;
    const message = `Forbidden by policy: ${objection.reason}`;
    return { code, message, path: pointerOf(places[objection.index]!), hint };
  };
}

function byPredicate(allow: (value: unknown) => unknown, code: string) {
  return (values: unknown[]): Promise<Objection> =>
    firstFound([...values.entries()], async ([index, value]) => {
      const allowed = await allow(value);
      if (typeof allowed !== "boolean")
        throw new BrokenPolicy(
          `The policy ${code}: allow returns true or false; got ${quote(allowed)}.`,
        );
      return allowed ? undefined : { index, reason: `${quote(value)} is not allowed.` };
    });
}

function bySchema(allow: JsonSchema, code: string) {
  const { firstInvalid } = toValidator(allow, refuseUnknownKeywords);
  if (typeof allow === "object" && !checksSomething(allow))
    throw new UsageError(
      `the rule ${code} allows every value; say in "allow" which ones it should`,
    );
  return (values: unknown[]): Objection => {
    try {
      const invalid = firstInvalid(values);
      return invalid && { index: invalid.index, reason: invalid.errors[0]!.message };
    } catch (error) {
      if (!(error instanceof UnfinishedCheck)) throw error;
      throw new BrokenPolicy(`The policy ${code} could not be checked, as ${error.message}.`);
    }
  };
}
