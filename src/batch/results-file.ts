import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import type { ItemResult } from "../contract/batch.ts";
import { mayHaveDispatched } from "../contract/status.ts";
import { itemSpend, minus, NOTHING_SPENT, plus, type Spend } from "../contract/tokens.ts";
import { codeOf, messageOf, UsageError } from "../support/errors.ts";
import { type Lock, takeLock } from "../support/lock.ts";
import {
  type Manifest,
  mendLastLine,
  readResults,
  unrelatedFile,
  writeManifest,
} from "./files/results.ts";
import { type Identity, manifestFor } from "./identity.ts";
import type { Kept } from "./options.ts";

/** An item that may have sent a job is never run again, as the job might run twice. */
export const canRetry = (result: ItemResult) =>
  result.status === "failed" && !mayHaveDispatched(result);
export const wasStarved = (result: ItemResult) =>
  result.starved === true && !mayHaveDispatched(result);

/** The file at `--out`, which only its own batch may add to. */
export class ResultsFile {
  readonly path: string;
  readonly identity: Identity;
  manifest: Manifest;
  readonly items = new Set<string>();
  readonly counts: Record<ItemResult["status"], number> = {
    accepted_draft: 0,
    dispatched: 0,
    repair_exhausted: 0,
    failed: 0,
  };
  retriable = 0;
  starved = 0;
  /** Results whose calls were answered at an unknown price. */
  unpriced = 0;
  /** What broke in the last item that failed. */
  lastFailure?: string;
  private spentInFile = NOTHING_SPENT;
  /** The highest number of a segment that a line came from. */
  private lastSegment = 0;
  private readonly lock: Lock;
  private descriptor?: number;

  private constructor(path: string, identity: Identity, lock: Lock) {
    this.path = path;
    this.identity = identity;
    this.manifest = manifestFor(path, identity);
    this.lock = lock;
  }

  /** With `retryFailed`, a file that holds only failures may pass to a task that has been put right. */
  static async open(path: string, identity: Identity, retryFailed = false): Promise<ResultsFile> {
    const lock = await takeLock(path, 5000).catch((error: unknown) => {
      const held = codeOf(error) === "ELOCKED" ? "another batch is writing to it: " : "";
      throw new UsageError(`${path}: ${held}${messageOf(error)}`);
    });
    try {
      const file = new ResultsFile(path, identity, lock);
      await file.load();
      if (file.manifest.task !== identity.task) await file.changeTask(retryFailed);
      return file;
    } catch (error) {
      await lock.release();
      throw error;
    }
  }

  get batchId(): string {
    const { id, round } = this.manifest;
    return round === 1 ? id : `${id}.retry${round - 1}`;
  }

  /** The number in the id of the next round or retry, which no earlier one has had. */
  get nextRetry(): number {
    return this.manifest.round + (this.manifest.retries ?? 0);
  }

  get notRun(): number {
    return this.identity.total - this.items.size;
  }

  get spent(): Spend {
    const { tokensReplaced: tokens, costReplaced: cost = 0 } = this.manifest;
    return plus(this.spentInFile, { tokens, cost });
  }

  /** A manifest of version 1 counts no segments, but its lines name them. */
  get kept(): Kept {
    const { settled, definitions = {} } = this.manifest;
    const { segments = { begun: this.lastSegment, read: settled ? this.lastSegment : 0 } } =
      this.manifest;
    return { items: this.items, spent: this.spent, segments, definitions };
  }

  async *lines(): AsyncGenerator<ItemResult> {
    if (existsSync(this.path)) yield* readResults({ path: this.path, name: this.path }, true);
  }

  add(result: ItemResult): void {
    this.requireLock();
    writeFileSync((this.descriptor ??= openSync(this.path, "a")), `${JSON.stringify(result)}\n`);
    this.count(result);
  }

  /** The lines reach the disk first, as the manifest may say that they need not be fetched again. */
  update(changes: Partial<Manifest>): void {
    this.requireLock();
    fsyncSync((this.descriptor ??= openSync(this.path, "a")));
    this.manifest = { ...this.manifest, segments: this.kept.segments, ...changes, version: 2 };
    writeManifest(this.path, this.manifest);
  }

  /** Replaces the lines at once. What those that are gone cost still counts, as does `alsoSpent`. */
  async rewrite(
    lines: AsyncIterable<ItemResult> | ItemResult[],
    changes: Partial<Manifest> = {},
    alsoSpent = NOTHING_SPENT,
  ): Promise<void> {
    const spent = plus(this.spent, alsoSpent);
    this.update({});
    const next = openSync(`${this.path}.new`, "w", statSync(this.path).mode);
    for await (const line of lines) writeFileSync(next, `${JSON.stringify(line)}\n`);
    fsyncSync(next);
    closeSync(next);
    this.requireLock();
    renameSync(`${this.path}.new`, this.path);
    this.closeDescriptor();
    await this.load();
    this.recordSpent(spent, changes);
  }

  /** Makes the manifest account for whatever part of `spent` no line shows. */
  recordSpent(spent: Spend, changes: Partial<Manifest> = {}): void {
    const { tokens: tokensReplaced, cost } = minus(spent, this.spentInFile);
    // The same sums in another order may differ in their last digits.
    this.update({
      tokensReplaced,
      costReplaced: Number(cost.toFixed(12)) || undefined,
      ...changes,
    });
  }

  async close(): Promise<void> {
    this.closeDescriptor();
    await this.lock.release();
  }

  private closeDescriptor(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private requireLock(): void {
    if (!this.lock.held())
      throw new Error(
        `${this.path}: another command has taken this batch over, so this one has stopped`,
      );
  }

  /** After a go that was cut short, the server may hold results and jobs that the file does not show. */
  private async changeTask(retryFailed: boolean): Promise<void> {
    const replaceable = this.manifest.settled && this.retriable === this.items.size;
    if (!replaceable || !retryFailed) {
      const fix = replaceable
        ? "they all failed, so --retry-failed will replace them"
        : "use that one, or choose another --out";
      throw new UsageError(
        `${this.path}: it holds the results of another task definition (flags included); ${fix}`,
      );
    }
    const round = this.nextRetry + 1;
    await this.rewrite([], { task: this.identity.task, round, segments: { begun: 0, read: 0 } });
  }

  private async load(): Promise<void> {
    this.items.clear();
    for (const status of Object.keys(this.counts)) this.counts[status as ItemResult["status"]] = 0;
    this.retriable = this.starved = this.unpriced = 0;
    this.spentInFile = NOTHING_SPENT;
    this.lastFailure = undefined;
    for await (const result of this.lines()) {
      if (!result.operation?.startsWith(`${this.manifest.id}.`)) throw unrelatedFile(this.path);
      this.count(result);
      const number = result.operation.slice(this.batchId.length + 1);
      if (result.operation.startsWith(`${this.batchId}.`))
        this.lastSegment = Math.max(this.lastSegment, Number.parseInt(number) || 0);
    }
    if (existsSync(this.path)) mendLastLine(this.path);
  }

  private count(result: ItemResult): void {
    this.items.add(String(result.item));
    this.counts[result.status] += 1;
    this.spentInFile = plus(this.spentInFile, itemSpend(result));
    if (result.steps.some(({ inputTokens, cost }) => inputTokens && cost === undefined))
      this.unpriced += 1;
    if (result.status === "failed") this.lastFailure = result.message;
    if (canRetry(result)) this.retriable += 1;
    if (wasStarved(result)) this.starved += 1;
  }
}
