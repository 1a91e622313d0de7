// An experiment is two batches: first attempts, then the forks of those that failed.
import type { BatchItem } from "../../batch/feed.ts";
import type { Item } from "../../batch/files/items.ts";
import { readResults } from "../../batch/files/results.ts";
import type { ItemResult } from "../../contract/batch.ts";
import { succeeded } from "../../contract/status.ts";
import { blaming } from "../../support/errors.ts";
import { quote } from "../../support/text.ts";
import { readsByName } from "../../task/prompt-templates.ts";
import type { Observed, Trial } from "./analyse.ts";
import { isCorrect } from "./correctness.ts";
import { armOrder, type Design, variantName } from "./design.ts";

type Items = () => AsyncIterable<Item>;
type Results = Map<string, ItemResult>;

const keyOf = (...parts: (string | number)[]) => JSON.stringify(parts);

export async function loadResults(path: string): Promise<Results> {
  const results: Results = new Map();
  for await (const result of readResults({ path, name: path }))
    results.set(String(result.item), result);
  return results;
}

/** Model by model, as a local server is slow to swap them. */
async function* everyTrial(
  { models }: Design,
  items: Items,
): AsyncGenerator<Item & { model: string }> {
  for (const model of models) for await (const item of items()) yield { ...item, model };
}

export async function* firstAttempts(design: Design, items: Items): AsyncGenerator<BatchItem> {
  for await (const { model, id, input } of everyTrial(design, items)) {
    yield { id: keyOf(model, id), input, task: variantName(design, model) };
  }
}

/** A policy stop or a missed deadline would end every arm alike, so only a format error is forked. */
export function earnsRepair(first: ItemResult | undefined): first is ItemResult {
  return first?.status === "repair_exhausted" && first.reason === "attempts";
}

export async function* forks(
  design: Design,
  items: Items,
  firsts: Results,
): AsyncGenerator<BatchItem> {
  for await (const { model, id, input } of everyTrial(design, items)) {
    const first = firsts.get(keyOf(model, id));
    if (!earnsRepair(first)) continue;
    const draftOrigin = {
      finishReason: first.steps.at(-1)?.finishReason,
      elapsedMs: first.elapsedMs,
    };
    for (const arm of armOrder(design, keyOf(model, id))) {
      yield {
        id: keyOf(model, id, arm),
        input,
        task: variantName(design, model, arm),
        draft: first.reply ?? "",
        draftErrors: [first.lastError!],
        draftOrigin,
      };
    }
  }
}

function scoreOf({ task }: Design, input: unknown, value: unknown): boolean | undefined {
  const shown = readsByName(task.definition, "expected");
  const { shape, json } = task.schemaFor(input);
  return isCorrect(input, value, { scalar: shape.scalar, json }, shown);
}

/** Throws a `UsageError` for the first item whose expected answer could not be scored. */
export async function checkExpectations(design: Design, items: Items): Promise<void> {
  for await (const { id, input } of items())
    blaming(`item ${quote(id)}`, () => scoreOf(design, input, undefined));
}

export async function trialsOf(
  design: Design,
  items: Items,
  firsts: Results,
  repairs: Results,
): Promise<Record<string, Trial[]>> {
  const trials = new Map(design.models.map((model) => [model, [] as Trial[]]));
  for await (const { model, id, input } of everyTrial(design, items)) {
    const observe = (outcome: ItemResult): Observed => ({
      outcome,
      correct: scoreOf(design, input, succeeded(outcome) ? outcome.value : undefined),
    });
    const arms = design.arms.flatMap((arm) => {
      const repair = repairs.get(keyOf(model, id, arm));
      return repair ? [[arm, observe(repair)] as const] : [];
    });
    trials
      .get(model)!
      .push({ first: observe(firsts.get(keyOf(model, id))!), arms: Object.fromEntries(arms) });
  }
  return Object.fromEntries(trials);
}
