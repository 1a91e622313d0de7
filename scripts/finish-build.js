// Writes the JSON Schemas that the package ships, bundles `mendloop/local`, and makes the command executable.
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { outcomeSchema } from "../dist/contract/outcome.js";
import { requestSchema } from "../dist/contract/request.js";
import { taskFileSchema } from "../dist/task/definition-schema.js";
import { bundleLocal } from "./bundle-local.js";

const schemas = { request: requestSchema, outcome: outcomeSchema, task: taskFileSchema };

mkdirSync("dist/schemas", { recursive: true });
for (const [name, schema] of Object.entries(schemas)) {
  const json = { title: `mendloop ${name}`, ...z.toJSONSchema(schema, { io: "input" }) };
  writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(json, null, 2)}\n`);
}
await bundleLocal();
chmodSync("dist/cli/main.js", 0o755);
