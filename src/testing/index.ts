// The `mendloop/testing` entry.
export { elapse } from "./fake-clock.ts";
export { type ScriptedAnswer, type ScriptedModel, scriptedModel } from "./scripted-model.ts";
export { createTestClient, type TestClientOptions } from "./test-client.ts";
