import { evalJob } from "../support/helpers.js";

export const GATEWAY_KEY = "faults";

/** Asks a gateway for a job, whole or as events. It throws unless the answer holds an outcome. */
export async function askGateway(url, id, stream) {
  const response = await fetch(`${url}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${GATEWAY_KEY}`, "idempotency-key": id },
    body: JSON.stringify({
      model: "mock",
      messages: [{ role: "user", content: id }],
      response_format: { type: "json_schema", json_schema: { schema: evalJob().schema } },
      stream,
    }),
  });
  const text = await response.text();
  const [first, ...rest] = text.match(/\{.*/g).map((json) => JSON.parse(json));
  const { mendloop: outcome } = rest.at(-1) ?? first;
  if (!outcome) throw new Error(text);
  const { message, delta } = first.choices?.[0] ?? {};
  return { outcome, answer: { status: response.status, content: (message ?? delta)?.content } };
}
