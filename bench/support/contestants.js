import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createClient, defineTask, succeeded } from "mendloop";
import { startWorker } from "mendloop/worker";
import { PEERS } from "../peers/index.js";
import { textbook } from "../textbook/index.js";
import { evalJob, modelServer, promptOf } from "./helpers.js";
import { scratchFolder } from "./measure.js";

const home = join(scratchFolder(), "home");
await createClient({ home });
/** The embedded server, as mendloop starts it by default. */
export const EMBEDDED = `127.0.0.1:${JSON.parse(readFileSync(join(home, "server.json"), "utf8")).port}`;

/** With a `taskQueue`, the client knows only the queue of a worker, as an orchestrator does. */
export async function mendloopClient({ baseUrl, schema, deadlineMs, policy, taskQueue }) {
  const model = { provider: "openai-compatible", name: "mock", baseUrl };
  const task = defineTask(
    evalJob({
      model,
      schema,
      prompt: "{{input}}",
      limits: { deadline: deadlineMs },
      ...(!policy && { policy: [] }),
    }),
  );
  if (taskQueue) await startWorker({ home, tasks: [task], taskQueue });
  const serve = taskQueue ? { taskQueue } : { tasks: [task] };
  return { task, client: await createClient({ home, ...serve }) };
}

export async function mendloop(settings) {
  const { task, client } = await mendloopClient(settings);
  return async (input) => {
    const outcome = await client.run(task, { input });
    return succeeded(outcome) ? { value: outcome.value } : { error: outcome.reason };
  };
}

/** Everyone, ready to run one task. */
export async function everyone(settings) {
  const peers = Object.entries(PEERS).map(([name, peer]) => [name, peer.prepare(settings)]);
  return {
    mendloop: await mendloop(settings),
    textbook: await textbook(EMBEDDED, settings),
    ...Object.fromEntries(peers),
  };
}

/**
 * One model for all. `ticket(script)` gives a prompt, whose nth request gets `script(n, request)`.
 * A contestant that offers a tool gets the same text as that tool's arguments.
 */
export async function simulatedModel(changes) {
  const tickets = [];
  const answer = (request) => {
    const ticket = tickets[/ticket-(\d+)/.exec(promptOf(request))[1]];
    const scripted = ticket.script(ticket.requests++, request);
    const { reply, ...rest } = typeof scripted === "string" ? { reply: scripted } : scripted;
    const name = request.body.tools?.[0].function.name;
    return name && reply
      ? { ...rest, toolCalls: [{ name, arguments: reply }] }
      : { ...rest, reply };
  };
  const { baseUrl } = await modelServer(answer, { keepBodies: false });
  return {
    settings: { baseUrl, schema: evalJob().schema, deadlineMs: 10_000, ...changes },
    ticket: (script) => `ticket-${tickets.push({ script, requests: 0 }) - 1}`,
    requestsOf: (prompt) => tickets[prompt.slice("ticket-".length)].requests,
  };
}

/** A fast wrong answer is no result. */
export function mustBeValid({ value, error }) {
  if (!value) throw new Error(`a contestant gave no value: ${error}`);
}
