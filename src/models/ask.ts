// What every call to a model has in common, whichever client makes it.
import { fault, type Fault, NOT_STARTED } from "../contract/faults.ts";
import type { ModelReply } from "../contract/messages.ts";
import { duration } from "../support/text.ts";
import { classifyError } from "./classify.ts";
import { featuresOf, leaveOut, Refusals } from "./features.ts";
import { normalFinishReason } from "./finish-reasons.ts";
import type { Answered, AskOptions, CallContext, Client, ModelRequest } from "./model.ts";
import type { Pace } from "./pace.ts";
import { liftTextCalls } from "./text-calls.ts";

interface Asked {
  name: string;
  deadlineMs: number;
  pace?: Pace;
}

export function asker(
  client: Client,
  { name, deadlineMs, pace }: Asked,
): (request: ModelRequest, options: AskOptions) => Promise<Answered> {
  const refusals = new Refusals();
  const reported = new Set<string>();

  return async (wanted, options) => {
    const timeLeft = () => options.timeLeft();
    const late = pace && (await waitForTurn(pace, wanted.signal, timeLeft()));
    if (late) return late;
    if (timeLeft() <= 0) return NOT_STARTED;

    const without = refusals.of(wanted, options.without);
    const request = leaveOut(wanted, without);
    const warnings: string[] = [];
    const context: CallContext = {
      deadlineMs,
      timeLeft,
      without,
      sent: featuresOf(request),
      dropped(setting, why) {
        if (reported.has(setting)) return;
        reported.add(setting);
        warnings.push(`The setting ${setting} was not passed to ${name}${why ? `: ${why}` : "."}`);
      },
    };
    let given: Answered;
    try {
      given = await client(request, context);
    } catch (error) {
      given = classifyError(error);
    }
    const answered: Answered =
      "kind" in given ? refusals.learnFrom(given, wanted, context.sent) : finished(given, request);
    return {
      ...answered,
      ...(without.length > 0 && { without }),
      ...(warnings.length > 0 && { warnings }),
    };
  };
}

async function waitForTurn(pace: Pace, signal: AbortSignal, timeLeftMs: number) {
  const { waitMs } = pace;
  if (waitMs >= timeLeftMs) {
    const message = `Under requestsPerMinute the call would wait ${duration(waitMs)}, which is past the deadline.`;
    return fault("not_started", message, Math.ceil(waitMs));
  }
  await pace.turn(signal);
  return signal.aborted ? NOT_STARTED : undefined;
}

function finished(reply: ModelReply, { tools }: ModelRequest): ModelReply | (Fault & Answered) {
  const finishReason = normalFinishReason(reply.finishReason);
  if (finishReason === "error") {
    const message = `The provider broke off its reply, with the finish reason ${reply.finishReason}.`;
    return { ...fault("interrupted", message), usage: reply.usage };
  }
  const normal = { ...reply, finishReason };
  return tools.length > 0 ? liftTextCalls(normal) : normal;
}
