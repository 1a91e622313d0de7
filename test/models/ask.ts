import { toModel } from "../../src/models/callable.ts";

/** One call to a model, with a `watch` that stops nothing unless `changes` has another. */
export function ask(model, { without, deadlineMs = 60_000, providerOptions, ...changes } = {}) {
  const endsAt = Date.now() + deadlineMs;
  const request = {
    messages: [{ role: "user", content: "Hello." }],
    tools: [],
    key: "run/turn-1",
    attempt: 1,
    signal: new AbortController().signal,
    watch: () => false,
    ...changes,
  };
  const callable = model.ask ? model : toModel(model, { deadlineMs, providerOptions });
  return callable.ask(request, { timeLeft: () => endsAt - Date.now(), without });
}
