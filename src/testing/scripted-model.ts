import type { ModelReply } from "../contract/messages.ts";
import type { ModelFunction, ModelRequest } from "../models/model.ts";
import { elapse } from "./fake-clock.ts";

/** One answer of a scripted model. A string is a reply's text. */
export type ScriptedAnswer =
  | string
  | (ModelReply & {
      /** How long it takes, as `4s` or milliseconds. Default 0. */
      after?: number | string;
      /** Fail with this HTTP status instead of replying. */
      http?: number;
      /** The headers and message of that failure. */
      headers?: Record<string, string>;
      message?: string;
      /** Never answer. */
      hang?: boolean;
    });

export type ScriptedModel = ModelFunction & {
  /** Every request so far. */
  readonly requests: ModelRequest[];
};

/** A model that gives these answers in order. A request beyond them fails the run as `task_error`. */
export function scriptedModel(script: readonly ScriptedAnswer[]): ScriptedModel {
  const requests: ModelRequest[] = [];
  const model: ModelFunction = async (request) => {
    const answer = script[requests.push(request) - 1];
    if (answer === undefined)
      throw new Error(`the script has no answer for request ${requests.length}`);
    if (typeof answer === "string") return answer;
    const { after = 0, http, headers, message = "scripted failure", hang, ...reply } = answer;
    await elapse(hang ? Infinity : after);
    if (http !== undefined) throw Object.assign(new Error(message), { status: http, headers });
    return { text: null, ...reply };
  };
  return Object.assign(model, { requests });
}
