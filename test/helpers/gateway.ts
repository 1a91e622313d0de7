export const KEY = "a-key-for-tests";

export const CITY = {
  type: "object",
  properties: { name: { type: "string" }, population: { type: "integer" } },
  required: ["name", "population"],
  additionalProperties: false,
};
export const RIGHT = '{"name":"Oslo","population":700000}';
export const WRONG = '{"name":"Oslo","population":"many"}';

export const ASK = { model: "small", messages: [{ role: "user", content: "Describe Oslo." }] };
export const FOR_CITY = {
  ...ASK,
  response_format: { type: "json_schema", json_schema: { name: "city", schema: CITY } },
};

/** Posts a chat request. The body comes back as `text`, and parsed as `json`. */
export async function chat(url, body, { headers, ...init } = {}) {
  const response = await fetch(`${url}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${KEY}`, "content-type": "application/json", ...headers },
    body: typeof body === "string" || body instanceof ReadableStream ? body : JSON.stringify(body),
    duplex: "half",
    ...init,
  });
  const text = await response.text();
  const isJson = response.headers.get("content-type").includes("json");
  return {
    status: response.status,
    headers: response.headers,
    text,
    json: isJson && JSON.parse(text),
  };
}
