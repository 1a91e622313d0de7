// Reads every item before any is paid for.
import { createHash } from "node:crypto";
import type { ItemId, ItemResult } from "../../contract/batch.ts";
import { parseRequest } from "../../contract/request.ts";
import { requireSendable } from "../../models/attachments.ts";
import { digestOf } from "../../support/digest.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { isObject } from "../../support/json.ts";
import type { Source } from "../../support/text-file.ts";
import { quote } from "../../support/text.ts";
import { isSteady, promptInTime } from "../../task/prompt-digest.ts";
import { type AnyTask, isTemplated } from "../../task/task.ts";
import { type ItemSource, readItems } from "./items.ts";

/** A prompt function may wait on a disk or a database. */
const PROMPTS_AT_ONCE = 16;

export interface Survey {
  source: ItemSource;
  total: number;
  /** Changes when any item does, but not when the file is only saved differently. */
  fingerprint: string;
  /** Whether a result came from another prompt than the task now gives for its input. */
  promptHasChanged(result: ItemResult): Promise<boolean>;
}

/** Names the first item that could not run. */
export async function surveyItems(source: ItemSource, task?: AnyTask): Promise<Survey> {
  const lines = new Map<string, number>();
  const fingerprint = new Fingerprint();
  const requests = task && new Requests(task);
  for await (const { id, input, line } of readItems(source)) {
    const where = `${source.name}:${line}`;
    const earlier = lines.get(String(id));
    if (earlier)
      throw new UsageError(
        `${where}: the id ${quote(id)} is also on line ${earlier}; give each item its own`,
      );
    lines.set(String(id), line);
    parseRequest({ task: task?.name ?? "task", input }, where);
    fingerprint.add(id, input);
    await requests?.add(input, where);
  }
  if (lines.size === 0) throw new UsageError(`${source.name}: there are no items in it`);
  await requests?.finish(source);
  return {
    source,
    total: lines.size,
    fingerprint: fingerprint.digest(),
    promptHasChanged: async (result) => requests?.promptHasChanged(result, source) ?? false,
  };
}

export class Fingerprint {
  private readonly hash = createHash("sha256");

  add(id: ItemId, input: unknown): void {
    this.hash.update(JSON.stringify([id, input]));
  }

  digest(): string {
    return this.hash.digest("hex");
  }
}

/** Gives an input's schema and prompt, or throws naming `where`. The prompt is absent if it is too slow. */
export async function checkInput(task: AnyTask, input: unknown, where: string) {
  try {
    const schema = task.schemaFor(input).json;
    const prompt = await promptInTime(task, input);
    // A model function may make its own sense of a file.
    if (prompt && typeof task.definition.model !== "function") requireSendable(prompt);
    return { schema, prompt };
  } catch (error) {
    throw new UsageError(`${where}: ${messageOf(error)}`);
  }
}

/** What a task would ask for each item. */
class Requests {
  private readonly task: AnyTask;
  /** For prompt functions, the digest of each prompt by that of its input. */
  private readonly prompts = new Map<string, string>();
  /** Each holds two at most, which is enough to tell whether all are the same. */
  private readonly distinct = { inputs: new Set<string>(), requests: new Set<string>() };
  /** Whether the prompt reads the same each time. It is found out at the first mismatch. */
  private steady?: boolean;
  private pending: Promise<void>[] = [];

  constructor(task: AnyTask) {
    this.task = task;
  }

  async add(input: unknown, where: string): Promise<void> {
    const noted = this.note(input, where);
    noted.catch(() => {});
    if (this.pending.push(noted) === PROMPTS_AT_ONCE || isTemplated(this.task)) await this.settle();
  }

  async finish({ name }: Source): Promise<void> {
    await this.settle();
    const { inputs, requests } = this.distinct;
    // A model function is given the input too.
    if (inputs.size === 1 || requests.size > 1 || typeof this.task.definition.model === "function")
      return;
    throw new UsageError(
      `${name}: its items differ, but the task would send the same request for each; use the item in the prompt, as in {{input}} or {{input.question}}`,
    );
  }

  async promptHasChanged(
    { inputDigest = "", promptDigest }: ItemResult,
    source: Source,
  ): Promise<boolean> {
    if (!promptDigest || (this.prompts.get(inputDigest) ?? promptDigest) === promptDigest)
      return false;
    for await (const { input } of this.steady === undefined ? readItems(source) : []) {
      if (digestOf(input) === inputDigest) return (this.steady = await isSteady(this.task, input));
    }
    return this.steady ?? false;
  }

  private async settle(): Promise<void> {
    for (const noted of this.pending.splice(0)) await noted;
  }

  private async note(input: unknown, where: string): Promise<void> {
    const { inputs, requests } = this.distinct;
    const inputDigest = isTemplated(this.task) ? undefined : digestOf(input);
    // Rows that differ only in their id are samples of one question.
    if (inputs.size < 2)
      inputs.add(
        digestOf(
          isObject(input) ? Object.entries(input).filter(([key]) => !/^id$/i.test(key)) : input,
        ),
      );
    const { schema, prompt } = await checkInput(this.task, input, where);
    if (requests.size < 2) requests.add(prompt ? digestOf([schema, prompt]) : where);
    if (inputDigest && prompt) this.prompts.set(inputDigest, digestOf(prompt));
  }
}
