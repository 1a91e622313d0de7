// The three jobs of the real-model benchmarks: their rows, and how right a value is.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isCorrect } from "../../dist/analysis/experiment/correctness.js";

export const linesOf = (path) =>
  readFileSync(path, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const taskFile = (set) => fileURLToPath(new URL(`tasks/${set}.yaml`, import.meta.url));

/** Each score is from 0 to 1. A stop has no value, and scores 0. */
export const SETS = {
  entities: {
    file: "entities.jsonl",
    /** F1 of the entities' texts. */
    score(row, { entities }) {
      const [wanted, given] = [row.entities, entities].map(
        (all) => new Set(all.map(({ text }) => text)),
      );
      const hits = [...given].filter((text) => wanted.has(text)).length;
      return (2 * hits) / (wanted.size + given.size);
    },
  },
  "judge-pairs": {
    file: "judge-pairs.jsonl",
    // Two cores read about 50 tokens of a prompt a second.
    keeps: (row) => (row.instruction + row.answer_a + row.answer_b).length <= 900,
    score: (row, { better }) => Number(better === row.label),
  },
  "tool-calls": {
    file: "tool-call-tasks.jsonl",
    score: (row, value) => Number(isCorrect(row, value, {})),
  },
};

/** The defaults were chosen on the first 40 rows of each set, so the benchmarks count from its end. */
export function heldOutRows(data, set) {
  const { file, keeps = () => true } = SETS[set];
  return linesOf(join(data, file)).filter(keeps).slice(40).toReversed();
}
