import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

const OFFICIAL =
  /^https?:\/\/json-schema\.org\/(?:draft-0([467])\/schema|draft\/(2019-09|2020-12)\/(schema|meta\/[a-z-]+))$/;

/** The one kind of remote `$ref` that needs no fetching: Ajv's packages carry these as JSON files. */
export function metaSchemaAt(uri: string): unknown {
  // This address once meant the latest draft, and draft 7 was the last that it served.
  if (/^https?:\/\/json-schema\.org\/schema$/.test(uri))
    return { $ref: "http://json-schema.org/draft-07/schema#" };
  const [, number, date, part] = OFFICIAL.exec(uri) ?? [];
  if (number === "4") return require("ajv-draft-04/dist/refs/json-schema-draft-04.json");
  if (number) return require(`ajv/dist/refs/json-schema-draft-0${number}.json`);
  return date && require(`ajv/dist/refs/json-schema-${date}/${part}.json`);
}
