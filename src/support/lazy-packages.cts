// Packages that load at first use, in code that cannot wait for an import. This file is CommonJS
// because bundlers follow a plain `require`, and not one from `createRequire`.

const META_SCHEMAS: Record<string, (() => unknown) | undefined> = {
  "draft-04/schema": () => require("ajv-draft-04/dist/refs/json-schema-draft-04.json"),
  "draft-06/schema": () => require("ajv/dist/refs/json-schema-draft-06.json"),
  "draft-07/schema": () => require("ajv/dist/refs/json-schema-draft-07.json"),
  "draft/2019-09/schema": () => require("ajv/dist/refs/json-schema-2019-09/schema.json"),
  "draft/2019-09/meta/applicator": () =>
    require("ajv/dist/refs/json-schema-2019-09/meta/applicator.json"),
  "draft/2019-09/meta/content": () =>
    require("ajv/dist/refs/json-schema-2019-09/meta/content.json"),
  "draft/2019-09/meta/core": () => require("ajv/dist/refs/json-schema-2019-09/meta/core.json"),
  "draft/2019-09/meta/format": () => require("ajv/dist/refs/json-schema-2019-09/meta/format.json"),
  "draft/2019-09/meta/meta-data": () =>
    require("ajv/dist/refs/json-schema-2019-09/meta/meta-data.json"),
  "draft/2019-09/meta/validation": () =>
    require("ajv/dist/refs/json-schema-2019-09/meta/validation.json"),
  "draft/2020-12/schema": () => require("ajv/dist/refs/json-schema-2020-12/schema.json"),
  "draft/2020-12/meta/applicator": () =>
    require("ajv/dist/refs/json-schema-2020-12/meta/applicator.json"),
  "draft/2020-12/meta/content": () =>
    require("ajv/dist/refs/json-schema-2020-12/meta/content.json"),
  "draft/2020-12/meta/core": () => require("ajv/dist/refs/json-schema-2020-12/meta/core.json"),
  "draft/2020-12/meta/format-annotation": () =>
    require("ajv/dist/refs/json-schema-2020-12/meta/format-annotation.json"),
  "draft/2020-12/meta/meta-data": () =>
    require("ajv/dist/refs/json-schema-2020-12/meta/meta-data.json"),
  "draft/2020-12/meta/unevaluated": () =>
    require("ajv/dist/refs/json-schema-2020-12/meta/unevaluated.json"),
  "draft/2020-12/meta/validation": () =>
    require("ajv/dist/refs/json-schema-2020-12/meta/validation.json"),
};

export = {
  re2: () => require("re2js") as unknown,
  valibotConverter: () => require("@valibot/to-json-schema") as unknown,
  zod3Converter: () => require("zod-to-json-schema") as unknown,
  /** By its path under json-schema.org. */
  metaSchema: (path: string) => META_SCHEMAS[path]?.(),
};
