import type { Call, Prepared, Transcript, Valid } from "../contract/calls.ts";
import type { Limits } from "../contract/limits.ts";
import type { Grounding, Issue, LedgerEntry, Progress, Step } from "../contract/outcome.ts";
import type { Pinned } from "../contract/pinned.ts";
import type { RunRequest } from "../contract/request.ts";
import { defined } from "../support/json.ts";
import { duration } from "../support/text.ts";
import { idempotencyKey } from "./keys.ts";
import { ModelChoice } from "./model-choice.ts";
import type { Ports } from "./ports.ts";
import { newStep, usageOf } from "./steps.ts";
import { Stop } from "./stop.ts";

const FIRST_BACKOFF_MS = 400;
const LONGEST_BACKOFF_MS = 20_000;

export interface RunSetup {
  operation: string;
  request: RunRequest;
  pinned: Pinned;
  /** In milliseconds since the epoch, on the ports' clock. */
  startedAt: number;
  ports: Ports;
  /** Told of each step as its call goes out, and once it is decided. */
  onCall?: (run: Run) => void;
  onStep?: (run: Run, step: Step) => void;
}

/** What the `progress` query gives: the run so far, as of its latest event. */
export type LiveProgress = Progress & {
  /** In milliseconds since the epoch. */
  deadlineAt: number;
  timeLeftMs: number;
};

/** The state of one run, with the two things that every call goes through: clock and retries. */
export class Run {
  readonly request: RunRequest;
  readonly pinned: Pinned;
  readonly limits: Limits;
  readonly ports: Ports;
  readonly deadlineAt: number;
  readonly steps: Step[] = [];
  /** Reservations by the digest of their job. */
  readonly ledger = new Map<string, LedgerEntry>();
  readonly transcript: Transcript = { evidence: [], sent: [] };
  readonly models: ModelChoice;
  attempts = 0;
  turns = 0;
  evidenceActions = 0;
  retries = 0;
  prepared?: Prepared;
  /** The answer that passed every check. */
  answer?: Valid;
  grounding?: Grounding;
  /** Set if a shared budget, and not its own, is what stopped it. */
  starved?: true;
  /** The start of the newest reply, and of the newest that was rejected. */
  newestReply?: string;
  lastReply?: string;
  /** How the newest reply was asked for, if it was a repair. */
  newestRepair?: Step["repair"];
  private readonly setup: RunSetup;
  private readonly startedAt: number;
  private lastError: Issue | null = null;

  constructor(setup: RunSetup) {
    this.setup = setup;
    this.request = setup.request;
    this.pinned = setup.pinned;
    this.limits = setup.pinned.limits;
    this.ports = setup.ports;
    this.models = new ModelChoice(setup.pinned.task?.models);
    this.startedAt = setup.startedAt - (setup.request.draftOrigin?.elapsedMs ?? 0);
    this.deadlineAt = this.startedAt + this.limits.deadline;
  }

  get retriesLeft(): number {
    return this.limits.maxTransportRetries - this.retries;
  }

  get timeLeft(): number {
    return this.deadlineAt - this.ports.clock.now();
  }

  /** Ends the run if it is cancelled or out of time. At exactly the deadline it is too late. */
  checkClock(): void {
    if (this.ports.clock.cancelled()) throw new Stop("cancelled", "The run was cancelled.");
    if (this.timeLeft <= 0) throw new Stop("deadline");
  }

  /** The fields that every call carries. `name` tells the call from the run's others. */
  callFields(name: string): Call {
    const { operation } = this.setup;
    const key = idempotencyKey(operation, name);
    const inlineBytes = this.ports.inlineBytes?.();
    return { task: this.request.task, operation, key, expiresAt: this.deadlineAt, inlineBytes };
  }

  /**
   * Makes one call and records it as a step. The step exists before the call does, so a call that
   * is lost still counts. `settle` sees even a late result, to keep its usage or receipt; the
   * caller sees only a result that came in time.
   */
  async perform<Result>(
    begun: Pick<Step, "kind"> & Partial<Step>,
    call: () => Promise<Result>,
    settle: (result: Result, step: Step) => void,
  ): Promise<Result> {
    const { clock } = this.ports;
    this.checkClock();
    const step = newStep({ attempt: this.attempts, atMs: clock.now() - this.startedAt, ...begun });
    this.steps.push(step);
    const called = call();
    this.setup.onCall?.(this);
    const result = await clock.until(this.deadlineAt, called);
    if (result !== undefined) settle(result, step);
    step.ms = clock.now() - this.startedAt - step.atMs;
    step.dropped = result === undefined || clock.cancelled() || this.timeLeft <= 0;
    this.setup.onStep?.(this, step);
    this.checkClock();
    if (result === undefined) throw new Stop("deadline");
    return result;
  }

  /** Spends one transport retry and waits for it, or ends the run as `otherwise`. */
  async backOff(
    { message, retryAfterMs = 0 }: { message: string; retryAfterMs?: number },
    otherwise: "transport" | "scheduler",
  ): Promise<void> {
    const { clock } = this.ports;
    if (this.retriesLeft <= 0) throw new Stop(otherwise, message);
    const wait = this.nextWait(retryAfterMs, clock.random());
    if (wait >= this.timeLeft) {
      throw new Stop(
        otherwise,
        `${message} (a retry in ${duration(wait)} would miss the deadline)`,
      );
    }
    this.retries += 1;
    await clock.until(this.deadlineAt, clock.sleep(wait));
  }

  /** The wait before the next retry, with this much of its jitter. */
  nextWait(retryAfterMs: number, jitter = 1): number {
    const half = Math.min(FIRST_BACKOFF_MS * 2 ** this.retries, LONGEST_BACKOFF_MS) / 2;
    return Math.ceil(Math.max(retryAfterMs, half) + half * jitter);
  }

  noteError(error: Issue): void {
    this.lastError = error;
    this.lastReply = this.newestReply;
  }

  live(now: number): LiveProgress {
    const { deadlineAt } = this;
    return { ...this.progress(), deadlineAt, timeLeftMs: Math.max(deadlineAt - now, 0) };
  }

  /** A copy of the state, which nothing that happens later can change. */
  progress(): Progress {
    const usage = usageOf(this.steps);
    return {
      version: 1,
      operation: this.setup.operation,
      task: this.request.task,
      attempts: this.attempts,
      lastError: this.lastError,
      dispatches: Array.from(this.ledger.values(), (entry) => ({ ...entry })),
      // A run of format 1 must replay to the very outcome that it had, with no cost.
      usage: this.pinned.task ? usage : (defined({ ...usage, cost: undefined }) as typeof usage),
      elapsedMs: this.ports.clock.now() - this.startedAt,
      limits: this.limits,
      ...(this.grounding && { grounding: this.grounding }),
      ...(this.prepared?.promptDigest && { promptDigest: this.prepared.promptDigest }),
      steps: this.steps.map((step) => ({ ...step })),
    };
  }
}
