import lazy from "../support/lazy-packages.cts";

/** The one kind of remote `$ref` that needs no fetching: Ajv's packages carry these as JSON files. */
export function metaSchemaAt(uri: string): unknown {
  // This address once meant the latest draft, and draft 7 was the last that it served.
  if (/^https?:\/\/json-schema\.org\/schema$/.test(uri))
    return { $ref: "http://json-schema.org/draft-07/schema#" };
  const path = /^https?:\/\/json-schema\.org\/(draft.*)$/.exec(uri)?.[1];
  return path && lazy.metaSchema(path);
}
