// How long `checkReply` takes on large values, in CPU time, and how that grows with their size.
// usage: node bench/checking.js [FOLDER OF ANOTHER BUILD TO COMPARE WITH]
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as current from "mendloop";
import { z } from "zod";

const ROUNDS = 7;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const rowOf = (id) => ({ id, name: `row-${id}`, score: (id % 100) / 100, tags: ["a", "b"] });
const rowsOf = (count) => ({ rows: times(count, rowOf) });
const object = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const listOf = (items, more) => object({ rows: { type: "array", items, ...more } });
const fields = {
  id: { type: "integer", minimum: 0 },
  name: { type: "string", maxLength: 40 },
  score: { type: "number", minimum: 0, maximum: 1 },
  tags: { type: "array", items: { enum: ["a", "b"] } },
};
const row = object(fields);
const tagged = (kind) => object({ kind: { const: kind }, id: fields.id, name: fields.name });

/** Each has a task's fields, and a value of about 0.8 MB at a count of 12,000. */
const WORKLOADS = {
  rows: { schema: listOf(row) },
  "rows behind $ref, with a pattern": {
    schema: {
      ...listOf({ $ref: "#/$defs/row" }),
      $defs: { row: object({ ...fields, name: { type: "string", pattern: "^row-\\d+$" } }) },
    },
  },
  "unique rows": { schema: listOf(row, { uniqueItems: true }) },
  "unique numbers": {
    schema: listOf({ type: "integer" }, { uniqueItems: true }),
    build: (count) => ({ rows: times(count * 10, (index) => index) }),
  },
  "a tagged union": {
    schema: listOf({ oneOf: ["a", "b", "c"].map(tagged) }),
    build: (count) => ({
      rows: times(count, (id) => ({
        kind: "abc"[id % 3],
        id,
        name: `the row with the number ${id}`,
      })),
    }),
  },
  "rows under a policy": {
    schema: listOf(row),
    policy: [{ code: "high", path: "/rows/*/score", allow: { maximum: 1 } }],
  },
  "rows under zod": {
    schema: z.object({
      rows: z.array(
        z.object({ id: z.int(), name: z.string(), score: z.number(), tags: z.array(z.string()) }),
      ),
    }),
  },
};

/** The median of several rounds, each of which checks the same number of rows in all. */
async function cpuMs({ checkReply, defineTask }, { build = rowsOf, ...definition }, count) {
  const task = defineTask({ name: "bench", model: () => "", prompt: "Go.", ...definition });
  const reply = JSON.stringify(build(count));
  const repeats = 12_000 / count;
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round += 1) {
    const before = process.cpuUsage();
    for (let done = 0; done < repeats; done += 1) {
      const checked = await checkReply(task, reply);
      if (!checked.ok) throw new Error(checked.error.message);
    }
    const { user, system } = process.cpuUsage(before);
    rounds.push((user + system) / 1000 / repeats);
  }
  return rounds.slice(1).toSorted((a, b) => a - b)[ROUNDS >> 1];
}

const [folder] = process.argv.slice(2);
const other = folder && (await import(pathToFileURL(resolve(folder, "dist/index.js")).href));
const rounded = (number) => Number(number.toFixed(1));
const table = {};
for (const [name, workload] of Object.entries(WORKLOADS)) {
  const large = await cpuMs(current, workload, 12_000);
  const small = await cpuMs(current, workload, 1200);
  const before = other && (await cpuMs(other, workload, 12_000));
  table[name] = {
    "a tenth, ms": rounded(small),
    "whole, ms": rounded(large),
    growth: rounded(large / small),
    ...(other && { "other build, ms": rounded(before), "times faster": rounded(before / large) }),
  };
}
console.table(table);
