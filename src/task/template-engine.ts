// Liquid, cut down so that rendering is a bounded, pure function of the template and the input.

import { createRequire } from "node:module";
import type * as LiquidJs from "liquidjs";
import { dottedMember, looseMember } from "./fields.ts";
import { OPENS_OUTPUT, OPENS_TAG } from "./template-syntax.ts";

/** Lists of what is allowed, so that no later Liquid can bring in files, a clock or chance. */
const TAGS = "if unless case for break continue assign raw comment".split(" ");
const FILTERS =
  `append capitalize default divided_by downcase escape first join json last lstrip minus
  plus prepend remove replace reverse round rstrip size slice sort split strip strip_newlines times
  truncate truncatewords uniq upcase`.split(/\s+/);

const MAX_CHARS = 10_000_000;
/** Steps are counted instead of time, so that a busy machine gives the same result. */
const MAX_STEPS = 500_000;
/** A long text or list may be compared or copied, so reading one counts as more steps. */
const LENGTH_PER_STEP = 200;

interface Engine {
  liquid: LiquidJs.Liquid;
  render(parsed: LiquidJs.Template[], input: unknown): string;
}

let engine: Engine | undefined;

/** Loaded at first use, and by `require` because defining a task is synchronous. */
export function templateEngine(): Engine {
  return (engine ??= createEngine(createRequire(import.meta.url)("liquidjs") as typeof LiquidJs));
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
      if (Array.isArray(value) || typeof value === "string")
        this.spend(value.length / LENGTH_PER_STEP);
      return value;
    }

    private spend(steps: number): void {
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

function createLiquid({ Liquid, toValue }: typeof LiquidJs): LiquidJs.Liquid {
  const liquid = new Liquid({
    outputDelimiterLeft: OPENS_OUTPUT,
    tagDelimiterLeft: OPENS_TAG,
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    // An empty cell of a table is an empty string, and should count as absent.
    jsTruthy: true,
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
  for (const name of Object.keys(liquid.filters))
    if (!FILTERS.includes(name)) liquid.unregisterFilter(name);

  // Liquid's own would write "[object Object]".
  const join = liquid.filters.join as (...args: unknown[]) => string;
  liquid.registerFilter("join", function (list: unknown, separator: unknown) {
    return join.call(this, [list].flat().map(textOf), separator);
  });
  return liquid;
}
