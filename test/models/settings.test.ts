import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { attachmentTokens } from "../../src/models/attachment-tokens.ts";
import { toModel } from "../../src/models/callable.ts";
import { Pace } from "../../src/models/pace.ts";
import { modelSpecSchema } from "../../src/models/providers.ts";
import { model } from "../helpers/fixtures.ts";
import { ask } from "./ask.ts";

const LOCAL = { provider: "openai-compatible", baseUrl: "http://127.0.0.1:9/v1" };
const modelOf = (spec, settings) => toModel(spec, { deadlineMs: 60_000, ...settings });
const MILLION = { inputTokens: 1e6, outputTokens: 1e6 };

describe("a price", () => {
  test.each([
    [{ provider: "openai", name: "gpt-4o-mini" }, 0.75],
    [{ ...LOCAL, name: "gpt-4o-mini" }, 0.75],
    [{ ...LOCAL, name: "openai/gpt-4o-mini" }, 0.75],
    [{ provider: "groq", name: "llama-3.3-70b-versatile" }, 1.38],
    [
      { ...LOCAL, baseUrl: "https://api.groq.com/openai/v1", name: "llama-3.3-70b-versatile" },
      1.38,
    ],
    [{ ...LOCAL, name: "gpt-4o-mini", price: { input: 1, output: 2 } }, 3],
  ])("of %j is %d dollars for a million tokens each way", async (spec, dollars) => {
    expect(await modelOf(spec).costOf(MILLION)).toBeCloseTo(dollars, 9);
  });

  test.each(["gpt-oss-20b", "mistral-7b", "deepseek-r1", "claude-3-opus-distill", "gpt-9-none"])(
    "of %s on a local server is unknown",
    async (name) => {
      const callable = modelOf({ ...LOCAL, name });
      expect([await callable.costOf(MILLION), await callable.rates()]).toEqual([
        undefined,
        undefined,
      ]);
    },
  );

  test("counts cached tokens as such, and is unknown without both totals", async () => {
    const usage = {
      inputTokens: 1e5,
      cachedInputTokens: 5e4,
      cacheWriteTokens: 2e4,
      outputTokens: 0,
    };
    const claude = modelOf({ ...LOCAL, name: "claude-haiku-4-5" });
    expect(await claude.costOf(usage)).toBeCloseTo(0.03 + 0.005 + 0.025, 9);
    const own = modelOf({ ...LOCAL, name: "m", price: { input: 10, cachedInput: 1, output: 0 } });
    expect(await own.costOf(usage)).toBeCloseTo(0.55, 9);
    expect(await own.costOf({ inputTokens: 5 })).toBeUndefined();
  });

  test("never comes to more than the rates that are reserved", async () => {
    const models = [
      { provider: "anthropic", name: "claude-sonnet-4-5" },
      { provider: "google", name: "gemini-2.5-pro" },
      { provider: "deepseek", name: "deepseek-chat" },
    ].map((spec) => modelOf(spec));
    const fields = "inputTokens outputTokens cachedInputTokens cacheWriteTokens reasoningTokens";
    const usages = fc.record(Object.fromEntries(fields.split(" ").map((f) => [f, fc.nat(4e5)])));
    const property = fc.asyncProperty(fc.constantFrom(...models), usages, async (each, usage) => {
      const { input, output } = await each.rates();
      const reserved = (input * usage.inputTokens + output * usage.outputTokens) / 1e6;
      expect(await each.costOf(usage)).toBeLessThanOrEqual(reserved + 1e-9);
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe("a pace", () => {
  test("spaces requests evenly, and gives an aborted one's turn to the next", async () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const [pace, began, times] = [new Pace(1000), performance.now(), []];
    const callers = Array.from({ length: 4 }, () => new AbortController());
    for (const [at, { signal }] of callers.entries())
      void pace.turn(signal).then(() => (times[at] = performance.now() - began));
    callers[1].abort();
    await vi.advanceTimersByTimeAsync(5000);
    expect(times).toEqual([0, 0, 1000, 2000]);
  });

  test("is shared by tasks, and sends no call that would start too late", async () => {
    const server = await model(() => "{}");
    const spec = { ...server.model, requestsPerMinute: 0.1 };
    expect((await ask(spec)).text).toBe("{}");
    expect((await ask(spec)).code).toBe("not_started");
    expect(server.requests).toHaveLength(1);
  });
});

describe("a provider's package", () => {
  test("that is missing is named, with how to install it", () => {
    const callable = modelOf({ provider: "cohere", name: "m" });
    expect(() => callable.checkKey()).toThrow("npm install @ai-sdk/cohere");
  });

  test("is never a path", () => {
    for (const provider of ["./evil.js", "/tmp/evil", "@a/../b", "node:fs"])
      expect(modelSpecSchema.safeParse({ provider, name: "m" }).success).toBe(false);
  });

  test("is found beside the task, even if it can only be imported", async () => {
    const resolveFrom = mkdtempSync(join(tmpdir(), "provider-"));
    onTestFinished(() => rmSync(resolveFrom, { recursive: true }));
    const folder = join(resolveFrom, "node_modules/@acme/llm");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), '{"exports": {"import": "./index.mjs"}}');
    writeFileSync(
      join(folder, "index.mjs"),
      `export const createAcme = () => (modelId) => ({ provider: "acme", modelId,
        doGenerate: async () => ({ content: [{ type: "text", text: modelId }], finishReason: "stop" }) });`,
    );
    const callable = modelOf({ provider: "@acme/llm", name: "large" }, { resolveFrom });
    expect((await ask(callable)).text).toBe("large");
  });
});

test("a key in a header stands in for the provider's usual one, which is not sent", async () => {
  vi.stubEnv("OPENAI_API_KEY", "usual").stubEnv("PROXY_KEY", "proxy");
  const server = await model(["{}"]);
  const spec = { ...server.model, provider: "openai", headersEnv: { "api-key": "PROXY_KEY" } };
  await ask(spec);
  expect(server.requests[0].headers["api-key"]).toBe("proxy");
  expect(server.requests[0].headers).not.toHaveProperty("authorization");
  expect(modelOf(spec).keyVariables).toEqual(["PROXY_KEY"]);
  vi.stubEnv("PROXY_KEY", "");
  expect(() => modelOf(spec).checkKey()).toThrow("the variable PROXY_KEY is not set");
});

test("providerOptions reach a compatible server", async () => {
  const server = await model(["{}"]);
  const providerOptions = {
    compatible: { top_k: 4 },
    openaiCompatible: { reasoningEffort: "low" },
  };
  await ask(server.model, { providerOptions });
  expect(server.requests[0].body).toMatchObject({ top_k: 4, reasoning_effort: "low" });
});

test("a program that has replaced fetch sees each request", async () => {
  const server = await model(["{}"]);
  const spy = vi.spyOn(globalThis, "fetch");
  onTestFinished(() => spy.mockRestore());
  expect((await ask(server.model)).text).toBe("{}");
  expect(spy).toHaveBeenCalledOnce();
});

test("an attachment is estimated by what it is, and not by its base64", () => {
  const page = "<< /Type /Page >>";
  const pdf = Buffer.concat([
    Buffer.from(`%PDF-1.7 << /Type /Pages >> ${page} << /Type /ObjStm >> stream\n`),
    deflateSync(page.repeat(2)),
    Buffer.alloc(3e6),
  ]);
  expect(attachmentTokens({ type: "file", data: pdf.toString("base64") })).toBe(12_000);
  expect(attachmentTokens({ type: "image", image: "A".repeat(7e6) })).toBe(5000);
  expect(attachmentTokens({ type: "file", data: `data:,${"a".repeat(300)}` })).toBe(100);
});
