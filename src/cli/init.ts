import { existsSync } from "node:fs";
import { copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, UsageError } from "../support/errors.ts";
import { shellWord } from "../support/text.ts";
import { EXIT } from "./exit.ts";
import { print } from "./output.ts";

const STARTER = new URL("../../examples/judge/", import.meta.url);
const FILES = ["task.yaml", "items.csv"];

/** Copies the judge example into a folder. It never replaces a file. */
export default async function init(folder = "."): Promise<number> {
  const paths = FILES.map((name) => join(folder, name));
  const taken = paths.find((path) => existsSync(path));
  if (taken) throw new UsageError(`${taken} already exists; name a new folder`);
  try {
    await mkdir(folder, { recursive: true });
    for (const name of FILES) await copyFile(new URL(name, STARTER), join(folder, name));
  } catch (error) {
    throw new UsageError(`${folder}: ${messageOf(error)}`);
  }
  const [task, items] = paths.map((path) => shellWord(path.replace(/^-/, "./-")));
  await print(
    [
      `Wrote ${paths.join(" and ")}. The task asks qwen3:8b on a local Ollama; edit its "model" for another. Then run:`,
      `  npx mendloop batch ${task} ${items} --out results.jsonl`,
      "  npx mendloop report results.jsonl --score /verdict",
    ].join("\n"),
  );
  return EXIT.ok;
}
