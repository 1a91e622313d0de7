// What the gateway adds to a durable run, and whether it holds many slow requests at once.
// usage: node bench/gateway.js [overhead] [slow]
import { Agent, request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { createClient, defineTask, succeeded } from "mendloop";
import { evalJob, launchCli, modelServer, promptOf, VALID } from "./support/helpers.js";
import { fixed, interleaved, scratchFolder, show, spreadOf, timed } from "./support/measure.js";

const KEY = "bench";
const MOST_ADDED_MS = 5;
const ROUNDS = Number(process.env.ROUNDS ?? 300);
const SLOW_REQUESTS = 500;

const home = join(scratchFolder(), "home");
const { schema } = evalJob();
const agent = new Agent({ keepAlive: true });

/** A gateway in a process of its own, as users run it. */
async function withGateway({ baseUrl }, work) {
  const env = { MENDLOOP_HOME: home, MENDLOOP_SERVE_KEY: KEY, TEMPORAL_ADDRESS: undefined };
  const command = launchCli(["serve", "--base-url", baseUrl, "--port=0", "--deadline=10m"], {
    env,
  });
  try {
    const [, url] = await command.said(/Base URL: (\S+)\n/);
    return await work((content) => post(`${url}/chat/completions`, content));
  } finally {
    await command.kill("SIGTERM");
  }
}

async function post(url, content) {
  const options = { method: "POST", agent, headers: { authorization: `Bearer ${KEY}` } };
  const body = JSON.stringify({
    model: "mock",
    messages: [{ role: "user", content }],
    response_format: { type: "json_schema", json_schema: { name: "job", schema } },
  });
  const response = await new Promise((resolve, reject) =>
    request(url, options, resolve).on("error", reject).end(body),
  );
  const { mendloop, error } = await json(response);
  if (error) throw new Error(`${response.statusCode} ${error.code}: ${error.message}`);
  return mendloop;
}

async function overhead() {
  const server = await modelServer(() => VALID, { keepBodies: false });
  const task = defineTask({ name: "direct", model: server.model, schema, prompt: "{{input}}" });
  const client = await createClient({ home, tasks: [task] });
  const direct = async () => {
    if (!succeeded(await client.run(task, { input: "Go." })))
      throw new Error("a run gave no value");
  };
  const times = await withGateway(server, (ask) =>
    interleaved({ direct, gateway: () => ask("Go.") }, ROUNDS, ROUNDS / 3),
  ).finally(() => client.close());
  const [run, gateway] = [times.direct, times.gateway].map((each) => spreadOf(each).p50);
  show("One valid answer from an instant model, on the embedded server, median", [
    ["client.run, ms", "through the gateway, ms", "added, ms"],
    [fixed(run), fixed(gateway), fixed(gateway - run)],
  ]);
  return gateway - run <= MOST_ADDED_MS;
}

/** The model answers nobody until it has heard from all, and then takes ten seconds more. */
async function slow() {
  const heard = new Set();
  let release;
  const allHeard = new Promise((resolve) => (release = resolve));
  const server = await modelServer((call) => {
    if (heard.add(promptOf(call)).size === SLOW_REQUESTS) release({ reply: VALID, after: 10_000 });
    return allHeard;
  });
  let ends;
  const ms = await withGateway(server, (ask) =>
    timed(async () => {
      const asking = Array.from({ length: SLOW_REQUESTS }, (_, index) => ask(`Job ${index}.`));
      ends = await Promise.allSettled(asking);
    }),
  );
  const valid = ends.filter(({ value }) => value && succeeded(value)).length;
  show(`${SLOW_REQUESTS} slow requests at once`, [
    ["valid answers", "requests to the model", "seconds"],
    [valid, server.requests.length, fixed(ms / 1000)],
  ]);
  return valid === SLOW_REQUESTS && server.requests.length === SLOW_REQUESTS;
}

const MEASURES = { overhead, slow };
const met = [];
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MEASURES))
  met.push(await MEASURES[name]());
process.exit(met.every(Boolean) ? 0 : 1);
