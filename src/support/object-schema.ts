/** The JSON Schema of an object with these properties, all of them required by default. */
export function objectOf(properties: Record<string, unknown>, required = Object.keys(properties)) {
  return { type: "object", properties, required };
}
