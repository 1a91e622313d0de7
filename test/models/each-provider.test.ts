import { beforeAll, describe, expect, test, vi } from "vitest";
import { isCutOff } from "../../src/models/finish-reasons.ts";
import { model } from "../helpers/fixtures.ts";
import { ask } from "./ask.ts";
import { KEYS, PROVIDERS, providerServer } from "./provider-rules.ts";

beforeAll(() => Object.entries(KEYS).forEach(([name, key]) => vi.stubEnv(name, key)));

const object = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});
const many = (count, member) =>
  object(Object.fromEntries(Array.from({ length: count }, (_, at) => [`f${at}`, member])));
const SCHEMAS = [
  object({ n: { type: "integer", minimum: 1 }, s: { type: "string", maxLength: 9 } }),
  object({ a: { type: "string" }, b: { type: ["integer", null] } }, ["a"]),
  object({ quote: { enum: ['He said "no".', "two\nlines", null] }, entry: { type: "null" } }),
  object({ mixed: { type: ["string", "null"], enum: ["a", null] }, level: { enum: [1, 2] } }),
  object({ free: { type: "object" }, next: { $ref: "#" } }),
  many(17, { type: ["string", "null"] }),
];
const TOOL = {
  name: "lookup",
  description: "Finds an order.",
  parameters: object({ id: { type: "string", pattern: "^A-", description: "Its number." } }),
};
const CALL = { toolCalls: [{ name: "lookup", arguments: { id: "A-1" } }] };
const PNG = Buffer.from("\x89PNG\r\n\x1a\n and pixels", "latin1").toString("base64");
const PDF = btoa("%PDF-1.4 and pages");
const from = (...content) => ({ messages: [{ role: "user", content }] });

describe.each(PROVIDERS)("%s", (provider) => {
  describe.each([
    ["streamed", {}],
    ["unstreamed", { watch: undefined }],
  ])("%s", (_how, streaming) => {
    test("takes any schema, for a reply or for a tool", async () => {
      const server = await providerServer(provider, { reply: "{}" });
      for (const schema of SCHEMAS) {
        const tools = [{ ...TOOL, parameters: schema }];
        for (const changes of [{ schema }, { tools }, { schema, tools }]) {
          const answered = await ask(server.model, { ...streaming, ...changes });
          expect(answered.message).toBeUndefined();
          expect(answered).toMatchObject({
            text: "{}",
            finishReason: "stop",
            usage: { inputTokens: 100, outputTokens: 20 },
          });
        }
      }
    });

    test("is made to call a tool, which keeps its description and its constraints", async () => {
      const server = await providerServer(provider, CALL);
      const changes = { ...streaming, tools: [TOOL], toolChoice: { name: "lookup" } };
      const [call] = (await ask(server.model, { ...changes, maxOutputTokens: 50 })).toolCalls;
      const args = typeof call.arguments === "string" ? JSON.parse(call.arguments) : call.arguments;
      expect([call.name, args, typeof call.id]).toEqual(["lookup", { id: "A-1" }, "string"]);
      expect(server.requests[0].raw).toMatch(/Finds an order\..*Its number\..*\^A-/);
      expect(server.requests[0].raw).toMatch(
        /(tool_choice|allowedFunctionNames).{0,50}(lookup|required)/,
      );
    });

    test("never passes off an unknown finish reason as a clean stop", async () => {
      const server = await providerServer(provider, { reply: "8", finishReason: "novel_reason" });
      const { finishReason } = await ask(server.model, streaming);
      expect([finishReason, isCutOff(finishReason)]).toEqual(["novel_reason", true]);
    });
  });

  test("takes a history with a tool's turn", async () => {
    const server = await providerServer(provider, { reply: "Sent." });
    const named = { toolCallId: "call_7", toolName: "lookup" };
    const output = { type: "json", value: { state: "shipped" } };
    const messages = [
      { role: "system", content: "Be brief." },
      { role: "user", content: [{ type: "text", text: "Where is A-1?" }] },
      { role: "assistant", content: [{ type: "tool-call", ...named, input: { id: "A-1" } }] },
      { role: "tool", content: [{ type: "tool-result", ...named, output }] },
    ];
    expect((await ask(server.model, { messages, tools: [TOOL] })).text).toBe("Sent.");
    expect(server.requests[0].raw).toMatch(/Where is A-1.*lookup.*A-1.*shipped/);
  });

  test("may answer plain JSON to a request for a stream", async () => {
    const server = await providerServer(provider, { ...CALL, ignoreStream: true });
    expect((await ask(server.model, { tools: [TOOL] })).toolCalls).toHaveLength(1);
    expect(server.requests).toHaveLength(1);
  });

  test("gives no answer from a stream that ends early", async () => {
    const server = await providerServer(provider, { ...CALL, cut: "end" });
    expect((await ask(server.model, { tools: [TOOL] })).code).toBe("connection_lost");
  });

  test("gets its headers and its query, and another origin gets no key", async () => {
    vi.stubEnv("TEAM_TOKEN", "team-secret");
    const elsewhere = await model(["Moved."]);
    const first = await model(({ url }) => ({
      http: 307,
      headers: { location: elsewhere.origin + url },
    }));
    const spec = {
      provider,
      name: "m",
      baseUrl: `${first.baseUrl}?tenant=a%2Fb`,
      headers: { "X-Title": "evals" },
      headersEnv: { "X-Team": "TEAM_TOKEN" },
    };
    expect((await ask(spec)).text).toBe("Moved.");
    expect(first.requests[0].url).toMatch(/^\/v1\/[^?]+\?(alt=sse&)?tenant=a%2Fb$/);
    expect(first.requests[0].headers).toMatchObject({
      "x-title": "evals",
      "x-team": "team-secret",
    });
    expect(Object.values(elsewhere.requests[0].headers).join()).not.toMatch(/-key|team-secret/);
  });

  test("is sent nothing where a picture is a path", async () => {
    const server = await providerServer(provider, { reply: "A cat." });
    for (const image of ["./cat.png", "/etc/hostname", "file:///etc/hostname", "C:\\cat.png"]) {
      const part = { type: "image", image, mediaType: "image/png" };
      expect((await ask(server.model, from(part))).code).toBe("bad_request");
    }
    expect(server.requests).toEqual([]);
  });
});

test.each(PROVIDERS.filter((provider) => provider !== "deepseek"))(
  "%s is given a picture with its type found, and an address that nobody fetches",
  async (provider) => {
    const [server, pictures] = [
      await providerServer(provider, { reply: "Cats." }),
      await model([]),
    ];
    const address = `${pictures.origin}/cat.png`;
    const parts = [PNG, address].map((image) => ({ type: "image", image }));
    expect((await ask(server.model, from(...parts))).text).toBe("Cats.");
    for (const piece of [PNG, "image/png", address])
      expect(server.requests[0].raw).toContain(piece);
    expect(pictures.requests).toEqual([]);
  },
);

test.each(["openai", "azure", "anthropic", "google", "openai-compatible"])(
  "%s is given a PDF as data or as an address, and a text file as text",
  async (provider) => {
    const server = await providerServer(provider, { reply: "Read." });
    const address = `${server.origin}/paper.pdf`;
    const parts = [PDF, address, "data:,two%20words"].map((data) => ({ type: "file", data }));
    expect((await ask(server.model, from(...parts))).text).toBe("Read.");
    for (const piece of [PDF, address, "two words"])
      expect(server.requests[0].raw).toContain(piece);
  },
);

test.each(["openai", "azure", "anthropic", "openai-compatible"])(
  "%s holds a tool's arguments to its schema",
  async (provider) => {
    const server = await providerServer(provider, CALL);
    await ask(server.model, { tools: [TOOL] });
    expect(server.requests[0].raw).toContain('"strict":true');
  },
);

test("a tool's schema that cannot be reduced goes as it is", async () => {
  const server = await providerServer("openai-compatible", CALL);
  const parameters = { type: "object", allOf: [TOOL.parameters] };
  await ask(server.model, { tools: [{ ...TOOL, parameters }] });
  expect(server.requests[0].body.tools[0].function).toEqual({ ...TOOL, parameters });
});

test("a compatible server is offered only the tool that it must call", async () => {
  const server = await providerServer("openai-compatible", CALL);
  const tools = [{ ...TOOL, name: "other" }, TOOL];
  await ask(server.model, { tools, toolChoice: { name: "lookup" } });
  const only = { tool_choice: "required", tools: [{ function: { name: "lookup" } }] };
  expect(server.requests[0].body).toMatchObject(only);
});

test("Gemini's thinking is counted as output", async () => {
  const server = await providerServer("google", { reply: "{}", usage: [20, 6, 3000] });
  const usage = { inputTokens: 20, outputTokens: 3006, reasoningTokens: 3000 };
  expect((await ask(server.model)).usage).toMatchObject(usage);
});

test.each([() => false, undefined])("Anthropic's json tool is the reply's text", async (watch) => {
  const answer = { toolCalls: [{ name: "json", arguments: { n: 1 } }], finishReason: "tool_use" };
  const spec = { ...(await providerServer("anthropic", answer)).model, name: "claude-sonnet-4-0" };
  const answered = await ask(spec, { schema: SCHEMAS[0], tools: [TOOL], watch });
  expect(answered).toMatchObject({ text: '{"n":1}', toolCalls: [], finishReason: "stop" });
});
