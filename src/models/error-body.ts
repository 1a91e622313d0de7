// Reads the many shapes in which providers write an error.
import { isObject, parsedOrText } from "../support/json.ts";
import { STATUS_OF_TYPE } from "./quirks.ts";

export interface ErrorBody {
  /** Whether the body says that it is an error, which matters inside a 200. */
  isError: boolean;
  /** What the provider said, for a person. */
  words: string;
  /** Every field, apart from those that repeat the request. */
  facts: string;
  status?: number;
  retryAfterMs?: number;
  /** Groq answers 400 to output that is not valid, and gives it here. */
  failedGeneration?: string;
}

/** Only the start of an error is read, so that its size does not matter. */
const MOST_CHARS = 8000;
const ECHOES = new Set(["input", "flagged_input", "body"]);
const WAIT = /"retryDelay":"([\d.]+)(s)"|(?:try again|retry) (?:in|after) ([\d.]+) ?(ms|s)/i;

export function readErrorBody(given: unknown): ErrorBody {
  const [body] = [typeof given === "string" ? parsedOrText(given) : given].flat();
  const wrapped = errorIn(body);
  const error = wrapped ?? body ?? "";
  const facts = JSON.stringify(error, (key, value: unknown) =>
    ECHOES.has(key) ? "" : value,
  ).slice(0, MOST_CHARS);
  const fields = isObject(error) ? error : {};
  const [amount, unit] = WAIT.exec(facts)?.slice(1).filter(Boolean) ?? [];
  return {
    isError: wrapped !== undefined,
    words: (isObject(error) ? (wordsOf(fields) ?? facts) : `${error as string}`)
      .trim()
      .slice(0, MOST_CHARS),
    facts,
    status:
      [fields.code, fields.status, fields.status_code, fields.statusCode]
        .map(Number)
        .find((code) => code >= 400 && code < 600) ??
      STATUS_OF_TYPE.find(([type]) => type.test(facts))?.[1],
    retryAfterMs: Math.ceil(Number(amount) * (unit === "ms" ? 1 : 1000)) || undefined,
    failedGeneration:
      typeof fields.failed_generation === "string" ? fields.failed_generation : undefined,
  };
}

/** The error in a response or in one event of a stream, if it has one. */
export function errorIn(body: unknown): unknown {
  if (!isObject(body)) return undefined;
  const { error, choices, response, x_groq: groq, object, type } = body;
  const inner = (Array.isArray(choices) ? choices[0] : undefined) ?? response;
  return (
    error ||
    (isObject(inner) && inner.error) ||
    (isObject(groq) && groq.error) ||
    (object === "error" || type === "error" ? body : undefined)
  );
}

function wordsOf({ message, detail, param, metadata }: Record<string, unknown>) {
  const said = [message, detail].find((each) => typeof each === "string");
  if (!said) return undefined;
  // OpenRouter keeps the words of the provider behind it in `raw`.
  const upstream = isObject(metadata) && metadata.raw && readErrorBody(metadata.raw).words;
  const field = typeof param === "string" && !said.includes(param) && `(${param})`;
  return [upstream ? `${said}: ${upstream as string}` : said, field].filter(Boolean).join(" ");
}
