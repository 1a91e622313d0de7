// Doing without the parts of a request that a server refuses, and remembering which they are.
import { LRUCache } from "lru-cache";
import type { Fault } from "../contract/faults.ts";
import type { Feature } from "../contract/messages.ts";
import { digestOf } from "../support/digest.ts";
import type { ModelRequest } from "./model.ts";
import { FAULTS_THE_SCHEMA, FAULTS_THE_TOOLS, FEATURE_WORDS, LACKS_FEATURE } from "./quirks.ts";

/** A server may be upgraded under a worker. */
const REMEMBERED_MS = 60 * 60_000;

/** What one model has refused. */
export class Refusals {
  #known?: LRUCache<string, true>;

  /** The features to leave out of this request: those that are remembered, and those of `earlier`. */
  of(request: ModelRequest, earlier: Feature[] = []): Feature[] {
    if (!this.#known && earlier.length === 0) return [];
    const remembered = (feature: Feature) =>
      Object.values(scopesOf(feature, request)).some((scope) => scope && this.#known?.has(scope));
    const possible: Feature[] = [...featuresOf(request), "chatApi", "responsesApi"];
    if (request.tools.length > 0) possible.push("strictTools");
    return possible.filter((feature) => earlier.includes(feature) || remembered(feature));
  }

  /** The fault as `feature_refused`, if it objects to one of the features that were `sent`. */
  learnFrom(fault: Fault, request: ModelRequest, sent: Feature[]): Fault {
    const refused = refusedIn(fault, sent);
    if (!refused) return fault;
    const { always, besideTools, thisSchema } = scopesOf(refused, request);
    const { message } = fault;
    const lacking = LACKS_FEATURE.test(message) && !FAULTS_THE_SCHEMA.test(message);
    const scope =
      (lacking ? undefined : thisSchema) ??
      (FAULTS_THE_TOOLS.test(message) ? besideTools : undefined) ??
      always;
    (this.#known ??= new LRUCache({ max: 256, ttl: REMEMBERED_MS })).set(scope, true);
    return { ...fault, code: "feature_refused", refused };
  }
}

/** The names under which a refusal of this feature, in this request, may be remembered. */
function scopesOf(feature: Feature, { schema, tools }: ModelRequest) {
  const subject = feature === "schema" ? schema : feature === "strictTools" ? tools : undefined;
  return {
    always: feature,
    besideTools: tools.length > 0 ? `${feature} beside tools` : undefined,
    thisSchema: subject === undefined ? undefined : `${feature} ${digestOf(subject)}`,
  };
}

function refusedIn({ code, message }: Fault, sent: Feature[]): Feature | undefined {
  const noSuchPath =
    /^HTTP (40[45]|501)/.test(message) && !/model.*not (exist|found)/i.test(message);
  if (noSuchPath && sent.includes("responsesApi")) return "responsesApi";
  const lacking = LACKS_FEATURE.test(message);
  const objects =
    code === "bad_request" || (lacking && (code === "model_missing" || code === "server_error"));
  if (!objects) return undefined;
  return FEATURE_WORDS.find(
    ([feature, words]) =>
      sent.includes(feature) &&
      words.test(message) &&
      // Errors of every kind mention a stream in passing.
      (feature !== "stream" || lacking || /stream_options|include_usage|'stream'/.test(message)),
  )?.[0];
}

export function isForced({ toolChoice }: Pick<ModelRequest, "toolChoice">): boolean {
  return toolChoice === "required" || typeof toolChoice === "object";
}

/** The features that any client sends as the request has them. */
export function featuresOf(request: ModelRequest): Feature[] {
  const { schema, bindsCall, tools, toolChoice, watch } = request;
  const features: Feature[] = [];
  if (schema !== undefined || bindsCall) features.push("schema");
  if (tools.length > 0 && toolChoice && toolChoice !== "auto") features.push("toolChoice");
  if (watch) features.push("stream");
  return features;
}

/** One key never carries two bodies, so the key says what was left out. */
export function leaveOut(request: ModelRequest, without: Feature[]): ModelRequest {
  if (without.length === 0) return request;
  const plainer = { ...request, key: `${request.key}~no-${without.join("-")}` };
  if (without.includes("schema"))
    Object.assign(plainer, { schema: undefined, bindsCall: undefined });
  if (without.includes("stream")) plainer.watch = undefined;
  if (without.includes("toolChoice")) {
    // Offering only what may be called comes nearest to forcing it.
    const { toolChoice: choice, tools } = request;
    plainer.toolChoice = undefined;
    plainer.tools = tools.filter(({ name }) =>
      typeof choice === "object" ? name === choice.name : choice !== "none",
    );
  }
  return plainer;
}
