// Checks mendloop's assumptions on a real Ollama or llama.cpp server, which should be otherwise idle.
// usage: npm run build && node bench/real-model/servers.js ollama|llama.cpp BASE_URL MODEL PID
// PID is the server's process, on Linux. For Ollama, give the model a context of 512 tokens, so that trimming is quick.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { toModel } from "../../dist/models/callable.js";

const [kind, baseUrl, name, pid] = process.argv.slice(2);
const deadlineMs = 300_000;
const model = toModel({ provider: "openai-compatible", name, baseUrl }, { deadlineMs });
const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const sentences = (count) => "The quick brown fox jumps over the lazy dog. ".repeat(count);

function ask(messages, changes) {
  const { signal } = new AbortController();
  const request = { messages, tools: [], key: "check", attempt: 1, signal, temperature: 0 };
  const options = { timeLeft: () => deadlineMs };
  return model.ask({ ...request, maxOutputTokens: 2, watch: () => false, ...changes }, options);
}

function check(claim, holds, seen) {
  console.log(`${holds ? "ok    " : "FAILED"} ${claim}: ${seen}`);
  if (!holds) process.exitCode = 1;
}

/** Hundredths of a second of CPU time that the server and its children use in the next two seconds. */
async function busyness() {
  const ticks = () =>
    readdirSync("/proc")
      .filter((entry) => /^\d+$/.test(entry))
      .reduce((sum, entry) => {
        try {
          const fields = readFileSync(`/proc/${entry}/stat`, "utf8").split(") ")[1].split(" ");
          return entry === pid || fields[1] === pid ? sum + +fields[11] + +fields[12] : sum;
        } catch {
          return sum;
        }
      }, 0);
  const before = ticks();
  await sleep(2000);
  return ticks() - before;
}

async function stoppingTheStream() {
  const numbers = { type: "array", items: { type: "integer" }, minItems: 400 };
  const schema = { type: "object", properties: { numbers }, required: ["numbers"] };
  let measuring, during;
  const watch = () => {
    measuring ??= busyness().then((ticks) => (during = ticks));
    return during !== undefined;
  };
  const { finishReason } = await ask([user("Count.")], { schema, watch, maxOutputTokens: 2000 });
  await sleep(1000);
  const after = await busyness();
  check(
    "stopping the stream stops the generation",
    finishReason === "runaway" && after < during / 10,
    `${finishReason}; ${during * 10} ms of CPU in 2 s before, ${after * 10} ms after`,
  );
}

async function grammars() {
  for (const quote of ['He said "no".', "one\ntwo", "C:\\café", null]) {
    const properties = { quote: { enum: [quote, `${quote}!`] }, entry: { type: "null" } };
    const schema = { type: "object", properties, required: ["quote", "entry"] };
    const { text, message } = await ask([user("Answer in JSON.")], { schema, maxOutputTokens: 60 });
    const holds = properties.quote.enum.some((value) =>
      text?.replaceAll(/\s/g, "").includes(JSON.stringify(value).replaceAll(/\s/g, "")),
    );
    check(
      `an enum with ${JSON.stringify(quote)} is a grammar`,
      holds,
      JSON.stringify(text ?? message),
    );
  }
}

async function trimming() {
  const turns = (count) =>
    Array.from({ length: count }, (_, at) => [
      user(`${at}. ${sentences(2)}`),
      assistant("ok"),
    ]).flat();
  const chats = [
    ["a prompt that fits", [user(sentences(45))], false],
    ["the same prompt, cached", [user(sentences(45))], false],
    ["a prompt that is a little too long", [user(sentences(52))], true],
    ["a prompt that is far too long", [user(sentences(200))], true],
    ["a long message before a short one", [user(sentences(52)), assistant("ok"), user("Hi")], true],
    ["many messages that fit", [...turns(13), user("Hi")], false],
    ["many messages, of which the oldest do not fit", [...turns(16), user("Hi")], true],
  ];
  for (const [what, messages, overflows] of chats) {
    const { code, usage } = await ask(messages);
    const seen = `${code ?? "answered"}, ${usage?.inputTokens ?? "no"} input tokens counted`;
    check(what, code === (overflows ? "context_overflow" : undefined), seen);
  }
}

await stoppingTheStream();
await grammars();
if (kind === "ollama") await trimming();
