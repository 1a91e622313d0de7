import { LRUCache } from "lru-cache";
import { UsageError } from "../support/errors.ts";
import { missingField } from "./fields.ts";
import { templateEngine } from "./template-engine.ts";
import { asWritten, KEEP_BRACES, namesNothing, toLiquid } from "./template-syntax.ts";

export interface Template {
  /** The name of each field of the input that it reads, with `undefined` for the whole input. */
  reads: (string | undefined)[];
  /** The names that stand in single braces, which nothing fills. */
  singleBraced: string[];
  /** Throws a `UsageError` if the input lacks a field. The input's own text is never evaluated. */
  render(input: unknown): string;
}

const cache = new LRUCache<string, Template>({ max: 500, memoMethod: compile });

/** Throws a `UsageError` if the text is misshapen, or names anything but the input. */
export function templateOf(text: string): Template {
  return cache.memo(text);
}

function compile(text: string): Template {
  const { liquid: source, singleBraced } = toLiquid(text);
  if (source === undefined) return { reads: [], singleBraced, render: () => text };
  const engine = templateEngine();
  const parsed = parse(source);
  const variables = engine.liquid.globalVariableSegmentsSync(parsed, { partials: false });
  const stray = variables.find(([root]) => root !== "input");
  if (stray) throw namesNothing(stray.flat().join("."));
  return {
    reads: variables.map(([, field]) => (typeof field === "string" ? field : undefined)),
    singleBraced,
    render(input) {
      try {
        return engine.render(parsed, input ?? "");
      } catch (error) {
        const { message, originalError } = error as RenderError;
        const field = /^input\.(.*)/s.exec(originalError?.variableName ?? "")?.[1];
        throw field === undefined ? new UsageError(asWritten(message)) : missingField(input, field);
      }
    },
  };
}

interface RenderError extends Error {
  originalError?: { variableName?: string };
}

function parse(source: string) {
  try {
    return templateEngine().liquid.parse(source);
  } catch (error) {
    const problem = asWritten((error as Error).message).replaceAll(/\s+/g, " ");
    throw new UsageError(`${problem}; correct it, ${KEEP_BRACES}`);
  }
}
