import { once } from "node:events";
import { createServer } from "node:http";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { modelServer } from "../helpers/servers.ts";
import { ask } from "./ask.ts";

const MODELS = {
  "openai-compatible": ({ model }) => model,
  openai: ({ baseUrl }) => ({ provider: "openai", name: "gpt-4.1", baseUrl }),
  anthropic: ({ baseUrl }) => ({ provider: "anthropic", name: "claude-sonnet-4-5", baseUrl }),
  "a model object": ({ baseUrl }) => createOpenAICompatible({ name: "own", baseURL: baseUrl })("m"),
};
const TEXT = '{"city": "Zürich 🏔"}';
const USAGE = { inputTokens: 100, outputTokens: 20 };

beforeAll(() => vi.stubEnv("OPENAI_API_KEY", "key").stubEnv("ANTHROPIC_API_KEY", "key"));

const delta = (fields, finish_reason) => ({ choices: [{ delta: fields, finish_reason }] });

async function reading({ onTestFinished }, answer, changes) {
  const server = await modelServer([answer]);
  onTestFinished(server.close);
  return ask(server.model, changes);
}

describe.concurrent("a compatible server's stream", () => {
  test("reads the same wherever its bytes are split", async ({ onTestFinished }) => {
    const events = [delta({ content: TEXT }), delta({}, "stop")];
    const bytes = Buffer.from(
      `\n: hello\r\n${events.map((e) => `data: ${JSON.stringify(e)}\r\n\r\n`).join("")}`,
    );
    const server = createServer(async (_request, response) => {
      for (const byte of bytes) await new Promise((sent) => response.write(Buffer.of(byte), sent));
      response.end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const baseUrl = `http://127.0.0.1:${server.address().port}`;
    expect((await ask({ provider: "openai-compatible", name: "m", baseUrl })).text).toBe(TEXT);
  });

  test("keeps apart two calls that have the same index", async (context) => {
    const call = (id) => ({ index: 0, id, function: { name: "f", arguments: "{}" } });
    const events = [delta({ tool_calls: [call("a"), call("b")] }, "tool_calls")];
    expect((await reading(context, { events })).toolCalls.map(({ id }) => id)).toEqual(["a", "b"]);
  });

  test.for(["stall", "reset"])("is whole if a %s follows its finish", async (cut, context) => {
    const events = [delta({ content: TEXT }, "stop")];
    expect((await reading(context, { events, cut, every: 50 })).text).toBe(TEXT);
  });

  test.for([{ reasoning_content: "Hm." }, { content: "<think>Hm." }, { content: "\n" }])(
    "may pause after %j",
    async (first, context) => {
      const events = [delta(first), delta({ content: TEXT }, "stop")];
      const answered = await reading(context, { events, every: 2400 }, { deadlineMs: 8000 });
      expect(answered.text).toContain(TEXT);
    },
  );
});

describe.concurrent.each(Object.keys(MODELS))("a stream from %s", (provider) => {
  async function streamed({ onTestFinished }, answer, changes) {
    const server = await modelServer([answer]);
    onTestFinished(server.close);
    return { answered: await ask(MODELS[provider](server), changes), requests: server.requests };
  }

  test("shows each piece to the watch, and ends with its usage", async (context) => {
    const pieces = [];
    const watch = (piece) => void pieces.push(piece);
    const { answered } = await streamed(context, { reply: TEXT, chunk: 3 }, { watch });
    expect(answered).toMatchObject({ text: TEXT, finishReason: "stop", usage: USAGE });
    expect([pieces.join(""), pieces.length]).toEqual([TEXT, 7]);
  });

  test("is closed when the watch says so, with no usage made up", async (context) => {
    let seen = 0;
    const watch = () => (seen += 1) === 4;
    const { answered, requests } = await streamed(context, { reply: "[", loop: "1," }, { watch });
    expect(answered).toMatchObject({ text: "[1,1,1,", finishReason: "runaway" });
    expect(answered.usage).toBeUndefined();
    await vi.waitFor(() => expect(requests[0].aborted).toBe(true), 5000);
  });

  test.for(["end", "reset"])("is no answer if it has an early %s", async (cut, context) => {
    expect((await streamed(context, { reply: TEXT, cut })).answered.code).toBe("connection_lost");
  });

  test("is stalled by silence in mid-answer, keep-alives or not", async (context) => {
    const answer = { reply: "{", cut: "stall", keepAlive: 200 };
    const { answered, requests } = await streamed(context, answer, { deadlineMs: 8000 });
    expect(answered.code).toBe("stalled");
    await vi.waitFor(() => expect(requests[0].aborted).toBe(true), 5000);
  });

  test("is not stalled while the model thinks", async (context) => {
    const answer = { reply: TEXT, thinkFor: 2400 };
    expect((await streamed(context, answer, { deadlineMs: 8000 })).answered.text).toBe(TEXT);
  });

  test("may be plain JSON after all, at one request", async (context) => {
    const { answered, requests } = await streamed(context, { reply: TEXT, ignoreStream: true });
    expect(answered).toMatchObject({ text: TEXT, usage: USAGE });
    expect(requests).toHaveLength(1);
  });
});
