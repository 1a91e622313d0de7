import { randomBytes } from "node:crypto";
import {
  closeSync,
  existsSync,
  openSync,
  readSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import type { ItemResult } from "../contract/batch.ts";
import { mayHaveDispatched } from "../contract/status.ts";
import { itemTokens } from "../contract/tokens.ts";
import { codeOf, messageOf, UsageError } from "../support/errors.ts";
import { takeLock } from "../support/lock.ts";
import { type Manifest, readManifest, readResults, writeManifest } from "./files/results.ts";

type Identity = Pick<Manifest, "total" | "task" | "items"> & { name: string; id?: string };

/** An item that may have sent a job is never run again, as the job might run twice. */
const canRetry = (result: ItemResult) => result.status === "failed" && !mayHaveDispatched(result);
const wasStarved = (result: ItemResult) => result.starved === true && !mayHaveDispatched(result);

/** The file at `--out`, which only its own batch may add to. */
export class ResultsFile {
  readonly items = new Set<string>();
  readonly counts: Record<ItemResult["status"], number> = {
    accepted_draft: 0,
    dispatched: 0,
    repair_exhausted: 0,
    failed: 0,
  };
  tokens = 0;
  retriable = 0;
  starved = 0;
  /** What broke in the last item that failed. */
  lastFailure?: string;
  private readonly path: string;
  private readonly unlock: () => Promise<void>;
  private manifest: Manifest;
  private descriptor?: number;

  private constructor(path: string, manifest: Manifest, unlock: () => Promise<void>) {
    this.path = path;
    this.manifest = manifest;
    this.unlock = unlock;
  }

  /** With `retryFailed`, a file that holds only failures may pass to a task that has been put right. */
  static async open(path: string, identity: Identity, retryFailed = false): Promise<ResultsFile> {
    const unlock = await takeLock(path, 5000).catch((error: unknown) => {
      throw new UsageError(
        `${path}: ${codeOf(error) === "ELOCKED" ? "another batch is writing to it" : messageOf(error)}`,
      );
    });
    try {
      const file = new ResultsFile(path, manifestFor(path, identity), unlock);
      await file.load();
      if (file.manifest.task !== identity.task) await file.changeTask(identity.task, retryFailed);
      return file;
    } catch (error) {
      await unlock();
      throw error;
    }
  }

  get total(): number {
    return this.manifest.total;
  }

  get batchId(): string {
    const { id, round } = this.manifest;
    return round === 1 ? id : `${id}.retry${round - 1}`;
  }

  add(result: ItemResult): void {
    writeFileSync(this.descriptor!, `${JSON.stringify(result)}\n`);
    this.count(result);
  }

  /** Removes the starved results, and the failed if asked, so that a new round runs their items. */
  async beginRound(retryFailed = false): Promise<void> {
    const next = openSync(`${this.path}.new`, "w", statSync(this.path).mode);
    let { tokensReplaced } = this.manifest;
    for await (const result of readResults({ path: this.path, name: this.path })) {
      if (wasStarved(result) || (retryFailed && canRetry(result)))
        tokensReplaced += itemTokens(result);
      else writeFileSync(next, `${JSON.stringify(result)}\n`);
    }
    closeSync(next);
    this.manifest = { ...this.manifest, round: this.manifest.round + 1, tokensReplaced };
    writeManifest(this.path, this.manifest);
    renameSync(`${this.path}.new`, this.path);
    closeSync(this.descriptor!);
    await this.load();
  }

  /** Records whether the file has all that its batch has done. */
  markSettled(settled: boolean): void {
    this.manifest = { ...this.manifest, settled };
    writeManifest(this.path, this.manifest);
  }

  async close(): Promise<void> {
    closeSync(this.descriptor!);
    await this.unlock().catch(() => {});
  }

  /** After a go that was cut short, the server may hold results and jobs that the file does not show. */
  private async changeTask(task: string, retryFailed: boolean): Promise<void> {
    const replaceable = this.manifest.settled && this.retriable === this.items.size;
    if (!replaceable || !retryFailed) {
      closeSync(this.descriptor!);
      const fix = replaceable
        ? "they all failed, so --retry-failed will replace them"
        : "use that one, or choose another --out";
      throw new UsageError(
        `${this.path}: it holds the results of another task definition (flags included); ${fix}`,
      );
    }
    this.manifest = { ...this.manifest, task };
    await this.beginRound(true);
  }

  private async load(): Promise<void> {
    this.items.clear();
    for (const status of Object.keys(this.counts)) this.counts[status as ItemResult["status"]] = 0;
    this.tokens = this.manifest.tokensReplaced;
    this.retriable = this.starved = 0;
    this.lastFailure = undefined;
    if (existsSync(this.path)) {
      for await (const result of readResults({ path: this.path, name: this.path }, true)) {
        if (!result.operation?.startsWith(`${this.manifest.id}.`)) throw unrelated(this.path);
        this.count(result);
      }
      mendLastLine(this.path);
    }
    writeManifest(this.path, this.manifest);
    this.descriptor = openSync(this.path, "a");
  }

  private count(result: ItemResult): void {
    this.items.add(String(result.item));
    this.counts[result.status] += 1;
    this.tokens += itemTokens(result);
    if (result.status === "failed") this.lastFailure = result.message;
    if (canRetry(result)) this.retriable += 1;
    if (wasStarved(result)) this.starved += 1;
  }
}

const unrelated = (path: string) =>
  new UsageError(`${path}: the file exists and is not this batch's results; choose another --out`);

function manifestFor(path: string, { name, id, ...identity }: Identity): Manifest {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile())
    throw new UsageError(`${path}: this is not a regular file; choose another --out`);
  // Read even if it is of no use, so that a stranger of the same name is refused.
  const beside = readManifest(path);
  const earlier = stats && beside;
  const sameItems = earlier?.items === identity.items;
  const sameId = id === undefined || earlier?.id === id;
  const empty = !stats || stats.size === 0;
  if (earlier && sameItems && sameId && (earlier.task === identity.task || !empty))
    return { ...earlier, total: identity.total };
  if (empty) {
    return {
      version: 1,
      id: id ?? `${name}-batch-${randomBytes(6).toString("hex")}`,
      round: 1,
      tokensReplaced: 0,
      ...identity,
    };
  }
  if (!earlier) throw unrelated(path);
  const why = sameItems ? `the batch "${earlier.id}"` : "other items";
  throw new UsageError(`${path}: it holds the results of ${why}; choose another --out`);
}

/** A kill can cut a line short. Its result is still on the server, and will be fetched again. */
function mendLastLine(path: string): void {
  const descriptor = openSync(path, "r");
  const { size } = statSync(path);
  const tail = Buffer.alloc(Math.min(size, 4 * 1024 * 1024));
  readSync(descriptor, tail, 0, tail.length, size - tail.length);
  closeSync(descriptor);
  const last = tail.subarray(tail.lastIndexOf("\n") + 1);
  if (last.toString().trim() === "") return;
  try {
    JSON.parse(last.toString());
  } catch {
    if (!'{"item":'.startsWith(last.toString().slice(0, 8))) throw unrelated(path);
    return truncateSync(path, size - last.length);
  }
  writeFileSync(path, "\n", { flag: "a" });
}
