// Liquid, cut down so that rendering is a bounded, pure function of the template and the input.

import type * as LiquidJs from "liquidjs";
import { MAX_REQUEST_BYTES } from "../contract/sizes.ts";
import { dottedMember, looseMember } from "./fields.ts";
import loadLiquid from "./lazy-liquid.cts";
import { OPENS_OUTPUT, OPENS_TAG } from "./template-syntax.ts";

/** Lists of what is allowed, so that no later Liquid can bring in files, a clock or chance. */
const TAGS = "if unless for break continue assign raw comment".split(" ");
const FILTERS =
  `append capitalize default divided_by downcase escape first join json last lstrip minus
  plus prepend remove replace reverse round rstrip size slice sort split strip strip_newlines times
  truncate truncatewords uniq upcase`.split(/\s+/);

const MAX_CHARS = 2 * MAX_REQUEST_BYTES;
/** Steps are counted instead of time, so that a busy machine gives the same result. */
const MAX_STEPS = 500_000;
/** Reading, comparing or filtering a long value counts as more steps. */
const LENGTH_PER_STEP = 50;

interface CountingContext extends LiquidJs.Context {
  spend(steps: number): void;
}

interface Engine {
  liquid: LiquidJs.Liquid;
  render(parsed: LiquidJs.Template[], input: unknown): string;
}

let engine: Engine | undefined;

/** Loaded at first use. */
export function templateEngine(): Engine {
  return (engine ??= createEngine(loadLiquid() as typeof LiquidJs));
}

const textOf = (value: unknown) =>
  typeof value === "string" ? value : (JSON.stringify(value) ?? "");

function createEngine(library: typeof LiquidJs): Engine {
  const liquid = createLiquid(library);

  class InputContext extends library.Context {
    private steps = 0;
    override renderLimit = { check: () => this.spend(1) } as LiquidJs.Context["renderLimit"];

    override readProperty(owner: object, key: string | number): unknown {
      const step = (value: unknown, name: string): unknown =>
        Array.isArray(value) || typeof value === "string" || value instanceof library.Drop
          ? super.readProperty(value as object, /^-?\d+$/.test(name) ? Number(name) : name)
          : looseMember(value, name);
      const value = dottedMember(owner, String(key), step);
      // A loop copies its list, even if it stops at once.
      if (Array.isArray(value)) this.spend(value.length / LENGTH_PER_STEP / 20);
      return value;
    }

    spend(steps: number): void {
      this.steps += steps;
      if (this.steps > MAX_STEPS) throw new Error(`the template takes over ${MAX_STEPS} steps`);
    }
  }

  return {
    liquid,
    render(parsed, input) {
      const context = new InputContext({ input }, liquid.options, { sync: true }, { liquid });
      const text = liquid.renderSync(parsed, context) as string;
      if (text.length > MAX_CHARS) throw new Error(`the text is over ${MAX_CHARS} characters long`);
      return text;
    },
  };
}

function spendOn(operands: unknown[], context: LiquidJs.Context): void {
  const length = operands.reduce<number>((sum, operand) => sum + textOf(operand).length, 0);
  (context as CountingContext).spend(length / LENGTH_PER_STEP);
}

type Operation = (...operands: unknown[]) => boolean;

/** Liquid passes an operator the context after its operands. */
const counted =
  (operator: Operation): Operation =>
  (...args) => {
    spendOn(args.slice(0, -1), args.at(-1) as LiquidJs.Context);
    return operator(...args);
  };

function createLiquid({ Liquid, defaultOperators, toValue }: typeof LiquidJs): LiquidJs.Liquid {
  const operators = Object.entries(defaultOperators as Record<string, Operation>);
  const liquid = new Liquid({
    outputDelimiterLeft: OPENS_OUTPUT,
    tagDelimiterLeft: OPENS_TAG,
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    // An empty cell of a table is an empty string, and should count as absent.
    jsTruthy: true,
    operators: Object.fromEntries(operators.map(([name, operator]) => [name, counted(operator)])),
    memoryLimit: MAX_CHARS,
    // Without one, Liquid asks Intl, which is slow to start.
    locale: "en-US",
    outputEscape(this: { context: LiquidJs.Context }, value: unknown) {
      const text = textOf(toValue(value));
      this.context.memoryLimit.use(text.length);
      return text;
    },
  });
  for (const name of Object.keys(liquid.tags)) if (!TAGS.includes(name)) delete liquid.tags[name];
  for (const [name, filter] of Object.entries(liquid.filters)) {
    liquid.unregisterFilter(name);
    if (!FILTERS.includes(name)) continue;
    liquid.registerFilter(name, function (value: unknown, ...args: unknown[]) {
      spendOn([value], this.context);
      // Liquid's own `join` would write "[object Object]".
      const given = name === "join" ? [value].flat().map(textOf) : value;
      return (filter as (...operands: unknown[]) => unknown).call(this, given, ...args);
    });
  }
  return liquid;
}
