// The CPU time that one streamed call takes in this process, beside the AI SDK's provider, and how it grows with the reply.
// usage: npm run build && node bench/model-call.js
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { toModel } from "../dist/models/callable.js";

/** The model's name is the number of pieces in its reply. */
async function serve() {
  const event = (choice) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`;
  const server = createServer(async (request, response) => {
    const { model: pieces, stream } = await json(request);
    const ending = { finish_reason: "stop" };
    const message = { role: "assistant", content: "word".repeat(pieces) };
    response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
    response.end(
      stream
        ? `${event({ delta: { content: "word" } }).repeat(pieces)}${event({ delta: {}, ...ending })}data: [DONE]\n\n`
        : JSON.stringify({ choices: [{ index: 0, message, ...ending }] }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  process.on("disconnect", () => process.exit()).send(server.address().port);
}

async function microseconds(call, times) {
  for (let left = times; left > 0; left -= 1) await call();
  const before = process.cpuUsage();
  for (let left = times; left > 0; left -= 1) await call();
  const { user, system } = process.cpuUsage(before);
  return Math.round((user + system) / times);
}

async function measure() {
  const server = fork(import.meta.filename, ["serve"]);
  const baseUrl = `http://127.0.0.1:${(await once(server, "message"))[0]}/v1`;
  const ours = (pieces) => {
    const spec = { provider: "openai-compatible", name: `${pieces}`, baseUrl };
    const model = toModel(spec, { deadlineMs: 60_000 });
    const request = { messages: [{ role: "user", content: "Hi" }], tools: [], key: "k" };
    return async () => {
      const each = { ...request, signal: new AbortController().signal, watch: () => false };
      const { text, message } = await model.ask(each, { timeLeft: () => 60_000 });
      if (text?.length !== pieces * 4) throw new Error(message);
    };
  };
  const theirs = createOpenAICompatible({ name: "bench", baseURL: baseUrl })("20");
  const options = { prompt: [{ role: "user", content: [{ type: "text", text: "Hi" }] }] };
  const drained = async () => (await theirs.doStream(options)).stream.pipeTo(new WritableStream());
  console.log("Microseconds of CPU time for a call");
  console.table({
    "mendloop, 20 pieces": await microseconds(ours(20), 500),
    "AI SDK doGenerate": await microseconds(() => theirs.doGenerate(options), 500),
    "AI SDK doStream, 20 pieces": await microseconds(drained, 500),
    "mendloop, 10,000 pieces": await microseconds(ours(10_000), 5),
    "mendloop, 100,000 pieces": await microseconds(ours(100_000), 2),
  });
  server.disconnect();
}

await (process.argv[2] === "serve" ? serve() : measure());
